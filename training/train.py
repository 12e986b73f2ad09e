"""Trains the model, writes its weights, and prints their held-out perplexities.

python training/train.py [STEPS]; with 0 steps it only measures the weights that are there.
"""

import sys

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from corpus import corpus
from floatlab.floats.formats import FP32
from floatlab.model import weights as model
from network import forward

STEPS = 2400
BATCH_TOKENS = 4096
LENGTH, FINAL_LENGTH = 64, 256  # short stretches are quicker; the last steps teach longer ones
MIXTURE = {"prose": 0.55, "dialogue": 0.2, "code": 0.25}
NGRAM_DROPOUT = 0.15  # without it, the layers lean on the table and learn little
QUANTISED = ("expert_in", "expert_out", "ngram")

Texts = dict[str, np.ndarray]


def train(texts: Texts, steps: int) -> dict[str, Tensor]:
    random = np.random.default_rng(0)
    weights = {
        name: torch.tensor(values, requires_grad=True)
        for name, values in model.seeded_weights(FP32).items()
    }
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

        pace = min((step + 1) / 30, 1, 1.5 * (1 - step / steps))
        adam.param_groups[0]["lr"] = 0.02 * pace
        adam.step()
        for name, tensor in stacked.items():
            muon_step(tensor, momenta[name], 0.03 * pace * model.MATRICES[name][1] ** 0.75)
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
    if steps := int(sys.argv[1]) if sys.argv[1:] else STEPS:
        save(train(training, steps))
    report(training, testing)
