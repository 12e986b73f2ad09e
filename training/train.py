"""Trains the model, writes its weights, and prints their held-out perplexities.

python training/train.py; with --measure it only measures the weights that are there.
"""

import sys
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from corpus import corpus
from floatlab.floats.formats import FP32
from floatlab.model import weights as model
from network import forward

BATCH_TOKENS = 4096
LENGTH, FINAL_LENGTH = 64, 256  # short stretches are quicker; the last steps teach longer ones
MIXTURE = {"prose": 0.55, "dialogue": 0.2, "code": 0.25}
NGRAM_DROPOUT = 0.15  # without it, the layers lean on the table and learn little
QUANTISED = ("expert_in", "expert_out", "ngram")

Texts = dict[str, np.ndarray]


class Stage(NamedTuple):
    steps: int
    pace: float
    seed: int
    spread: float | None = None  # how far a layer's experts may end up from their mean


LEARN = Stage(2400, pace=1, seed=0)
# If experts are unlike, one rounding that swaps two of them moves a BF16 logit as much as a bug.
SETTLE = Stage(400, pace=0.5, seed=1, spread=0.3)


def train(texts: Texts, start: model.Weights, stage: Stage) -> dict[str, Tensor]:
    steps, random = stage.steps, np.random.default_rng(stage.seed)
    weights = {name: torch.tensor(values, requires_grad=True) for name, values in start.items()}
    stacked = {name: tensor for name, tensor in weights.items() if tensor.ndim > 2}
    momenta = {name: torch.zeros_like(tensor) for name, tensor in stacked.items()}
    rest = [tensor for name, tensor in weights.items() if name not in stacked]
    adam = torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0.01)
    for step in range(steps):
        tokens = batch(texts, LENGTH if step < 0.95 * steps else FINAL_LENGTH, random)
        kept = torch.tensor(random.random((tokens.shape[1], 1)) > NGRAM_DROPOUT)
        logits, uneven = forward(weights, tokens[:-1], kept)
        loss = cross_entropy(logits.transpose(0, 1), tokens[1:])
        (loss + 0.05 * uneven).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)

        pace = stage.pace * min((step + 1) / 30, 1, 1.5 * (1 - step / steps))
        adam.param_groups[0]["lr"] = 0.02 * pace
        adam.step()
        for name, tensor in stacked.items():
            muon_step(tensor, momenta[name], 0.03 * pace * model.MATRICES[name][1] ** 0.75)
        if stage.spread:
            for name in ("expert_in", "expert_out"):
                draw_together(weights[name], max(stage.spread, 2 - 6 * step / steps))
        for tensor in weights.values():
            tensor.grad = None
        if step % 100 == 0:
            print(f"step {step}: loss {loss.item():.3f}", file=sys.stderr)
    return weights


def batch(texts: Texts, length: int, random: np.random.Generator) -> Tensor:
    kinds = random.choice(list(MIXTURE), BATCH_TOKENS // length, p=list(MIXTURE.values()))
    starts = [(texts[kind], random.integers(len(texts[kind]) - length)) for kind in kinds]
    return torch.tensor(np.stack([text[at : at + length + 1] for text, at in starts], axis=1))


@torch.no_grad()
def muon_step(matrices: Tensor, momentum: Tensor, rate: float) -> None:
    """Muon: step along each matrix's momentum with all its singular values made 1."""
    assert matrices.grad is not None
    momentum.mul_(0.9).add_(matrices.grad)
    left, _sizes, right = torch.linalg.svd(matrices.grad + 0.9 * momentum, full_matrices=False)
    matrices.mul_(1 - 0.05 * rate).sub_(left @ right, alpha=rate)


@torch.no_grad()
def draw_together(experts: Tensor, spread: float) -> None:
    """Move each layer's experts to within `spread` of their mean, keeping their size."""

    def size(layers: Tensor) -> Tensor:
        return layers.square().mean((1, 2, 3), keepdim=True).sqrt()

    mean = experts.mean(1, keepdim=True)
    closer = mean + (experts - mean) * (spread * size(mean) / size(experts - mean)).clamp(max=1)
    experts.copy_(closer * size(experts) / size(closer))


def save(weights: dict[str, Tensor]) -> None:
    stored = {}
    for name, tensor in weights.items():
        values = tensor.detach().numpy()
        if name in QUANTISED:
            scale = (abs(values).max(axis=-1, keepdims=True) / 127).astype(np.float16)
            stored[name] = np.rint(values / scale).clip(-127, 127).astype(np.int8)
            stored[f"{name}_scale"] = scale
        else:
            stored[name] = values.astype(np.float16)
    np.savez(model.FILE, allow_pickle=False, **stored)
    model.trained_weights.cache_clear()


def report(texts: Texts, held_out: Texts) -> None:
    """The bigram model has the advantage of being fitted to each kind of text alone."""
    weights = {name: torch.tensor(values) for name, values in model.trained_weights(FP32).items()}
    print("| Text | Trained on | Held out | Bigram | This model |\n|---|---|---|---|---|")
    for kind, text in held_out.items():
        tokens = torch.tensor(text[: len(text) // 257 * 257].reshape(-1, 257).T)
        loss = cross_entropy(forward(weights, tokens[:-1])[0].transpose(0, 1), tokens[1:])
        counts = np.full((model.VOCABULARY, model.VOCABULARY), 0.1)
        np.add.at(counts, (texts[kind][:-1], texts[kind][1:]), 1)
        odds = (counts / counts.sum(axis=1, keepdims=True))[tokens[:-1], tokens[1:]]
        bigram = np.exp(-np.log(odds).mean())
        sizes = f"{len(texts[kind]):,} | {len(text):,}"
        print(f"| {kind} | {sizes} | {bigram:.1f} | {loss.exp():.1f} |")


if __name__ == "__main__":
    torch.set_num_threads(1)  # more would change the order of the sums, and so the weights
    torch.set_flush_denormal(True)  # faded memories would be slow
    training, testing = corpus()
    if "--measure" not in sys.argv:
        save(train(training, model.seeded_weights(FP32), LEARN))
        save(train(training, model.trained_weights(FP32), SETTLE))
    report(training, testing)
