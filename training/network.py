"""The model again, in PyTorch, for its gradients. A test holds it to the engine.

Arrays are (features, tokens, batch), so that the long axes are the contiguous ones.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention, silu

from floatlab.model.engine import EPSILON
from floatlab.model.weights import (
    ATTENTION_EVERY,
    CHOSEN_EXPERTS,
    EXPERTS,
    HEAD_SIZE,
    KEY_HEADS,
    LAYERS,
    NGRAM,
    NGRAM_ROWS,
    VALUE_HEADS,
    VOCABULARY,
)


def forward(
    weights: dict[str, Tensor], tokens: Tensor, ngram_kept: Tensor | float = 1.0
) -> tuple[Tensor, Tensor]:
    """The logits for (tokens, batch), and a penalty for using the experts unevenly."""
    w = {name: tensor.unbind() for name, tensor in weights.items() if tensor.ndim > 2}
    padded = pad(tokens + 1, (0, 0, NGRAM - 1, 0))
    rows = sum(padded[n : n + len(tokens)] * VOCABULARY ** (NGRAM - 1 - n) for n in range(NGRAM))
    x = weights["embedding"][tokens] + weights["ngram"][rows % NGRAM_ROWS] * ngram_kept
    x, uneven = x.permute(2, 0, 1).contiguous(), torch.zeros(())
    for layer in range(LAYERS):
        attended = layer // ATTENTION_EVERY
        if (layer + 1) % ATTENTION_EVERY:
            mixed = recur(linear(w["recurrent_in"][layer - attended], rms_norm(x)))
        else:
            mixed = attend(linear(w["attention_in"][attended], rms_norm(x)))
        x = x + linear(w["mixer_out"][layer], mixed)

        normed = rms_norm(x)
        scores = linear(w["router"][layer], normed)
        chosen = (scores[:, None] < scores).sum(1) < CHOSEN_EXPERTS
        shares = scores.masked_fill(~chosen, -torch.inf).softmax(0)
        inner = silu(linear(w["expert_in"][layer].transpose(0, 1).flatten(1), normed))
        weighted = inner.unflatten(0, (EXPERTS, -1)) * shares[:, None]
        x = x + linear(w["expert_out"][layer].flatten(0, 1), weighted.flatten(0, 1))
        uneven = uneven + (chosen.float().mean((1, 2)) * scores.softmax(0).mean((1, 2))).sum()
    return linear(weights["head"], rms_norm(x)), uneven / LAYERS


def recur(projected: Tensor) -> Tensor:
    heads = projected[: -2 * VALUE_HEADS].unflatten(0, (-1, HEAD_SIZE))
    queries_and_keys, values = heads.split([2 * KEY_HEADS, VALUE_HEADS])
    unit = queries_and_keys * (queries_and_keys.square().sum(1, keepdim=True) + EPSILON).rsqrt()
    queries, keys = unit.repeat_interleave(VALUE_HEADS // KEY_HEADS, 0)[:, :, None].chunk(2)
    decays, rates = projected[-2 * VALUE_HEADS :, None, None].sigmoid().chunk(2)
    parts = queries, keys, keys * rates, values[:, None], decays
    state, outputs = torch.zeros(()), []  # (heads, key size, value size, batch)
    steps = (part.movedim(3, 0).contiguous() for part in parts)
    for query, key, written, value, decay in zip(*steps, strict=True):
        state = state * decay
        state = state.addcmul(written, value - (state * key).sum(1, keepdim=True))
        outputs.append((state * query).sum(1))
    return torch.stack(outputs, 2).flatten(0, 1)


def attend(projected: Tensor) -> Tensor:
    heads = projected.unflatten(0, (-1, HEAD_SIZE)).permute(3, 0, 2, 1)  # (batch, heads, tokens, 4)
    query, key, value = heads.chunk(3, 1)
    angles = torch.arange(heads.shape[2])[:, None] / 10 ** torch.arange(HEAD_SIZE // 2)

    def rotate(x: Tensor) -> Tensor:
        (a, b), cos, sin = x.chunk(2, -1), angles.cos(), angles.sin()
        return torch.cat([a * cos - b * sin, a * sin + b * cos], -1).contiguous()

    mixed = scaled_dot_product_attention(
        rotate(query), rotate(key), value.contiguous(), is_causal=True
    )
    return mixed.permute(1, 3, 2, 0).flatten(0, 1)


def linear(matrix: Tensor, x: Tensor) -> Tensor:
    product: Tensor = torch.tensordot(matrix.T, x, 1)
    return product


def rms_norm(x: Tensor) -> Tensor:
    return x * (x.square().mean(0) + EPSILON).rsqrt()
