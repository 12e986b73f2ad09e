"""The engine: a decoder that takes its prompt in any chunks, layer by layer.

Arrays have the axis to be summed first and the tokens last. `fl(...)` rounds to the format.
"""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from floatlab.floats.arithmetic import Arithmetic
from floatlab.floats.arrays import Array, to_host
from floatlab.model.session import Session
from floatlab.model.weights import (
    ATTENTION_EVERY,
    CHOSEN_EXPERTS,
    HEAD_SIZE,
    KEY_HEADS,
    LAYERS,
    NGRAM,
    NGRAM_ROWS,
    VALUE_HEADS,
    VOCABULARY,
    WIDTH,
    Weights,
)

EPSILON = 2.0**-14  # keeps a norm from dividing by zero


class Output(NamedTuple):
    logits: Array  # (tokens, vocabulary)
    hidden: Array  # (layers, tokens, width): the vectors after each layer
    routes: Array  # (layers, tokens, chosen experts)


class Engine:
    def __init__(self, weights: Weights, ops: Arithmetic, session: Session | None = None) -> None:
        self.weights, self.ops, self.session = weights, ops, session or Session(ops)

    def save(self) -> Session:
        return copy.deepcopy(self.session)

    def restore(self, saved: Session) -> None:
        self.session = copy.deepcopy(saved)

    @np.errstate(all="ignore")
    def feed(self, tokens: Sequence[int]) -> Output:
        ops, fl, xp, w = self.ops, self.ops.round, self.ops.xp, self.weights
        self.session.check_room_for(tokens)
        x = self.embed(tokens)  # (width, tokens)
        buffer = xp.empty_like(x)  # the experts' input, reused by every layer
        hidden, routes = [], []
        for layer in range(LAYERS):
            attends = (layer + 1) % ATTENTION_EVERY == 0
            normed = rms_norm(ops, x)
            mixed = self.attend(layer, normed) if attends else self.recur(layer, normed)
            x = fl(x + linear(ops, w["mixer_out"][layer], mixed))

            buffer[...] = rms_norm(ops, x)
            chosen, shares = route(ops, linear(ops, w["router"][layer], buffer))
            experts = self.experts(layer, chosen)
            x = fl(x + mix_experts(ops, experts, buffer, shares))
            hidden.append(x.T)
            routes.append(chosen.T)
        self.session.position += len(tokens)
        logits = linear(ops, w["head"], rms_norm(ops, x))
        return Output(logits.T, xp.stack(hidden), xp.stack(routes))

    def verify(self, token: int, draft: list[int]) -> list[int]:
        """Check guessed tokens in one pass. Gives the right ones, and the token after those."""
        before = self.save()
        best: list[int] = to_host(self.feed([token, *draft]).logits).argmax(axis=1).tolist()
        right = next((t for t, guess in enumerate(draft) if guess != best[t]), len(draft))
        if right < len(draft):
            self.restore(before)
            self.feed([token, *draft[:right]])
        return best[: right + 1]

    def embed(self, tokens: Sequence[int]) -> Array:
        own = self.weights["embedding"][self.ops.xp.asarray(tokens)]
        return self.ops.round(own + self.look_up_ngrams(tokens)).T

    def look_up_ngrams(self, tokens: Sequence[int]) -> Array:
        """For each token, a vector chosen by a hash of the last few."""
        rows = []
        for token in tokens:
            self.session.history = [*self.session.history, int(token)][-NGRAM:]
            row = 0
            for recent in self.session.history:
                row = (row * VOCABULARY + recent + 1) % NGRAM_ROWS
            rows.append(row)
        return self.weights["ngram"][self.ops.xp.asarray(rows)]

    def recur(self, layer: int, x: Array) -> Array:
        """The gated delta rule: fade the memory, erase what it holds for this key, write anew."""
        ops, fl, xp = self.ops, self.ops.round, self.ops.xp
        projected = linear(ops, self.weights["recurrent_in"][layer - layer // ATTENTION_EVERY], x)
        heads = split_heads(projected[: -2 * VALUE_HEADS])  # (head size, heads, tokens)
        unit = normalise(ops, heads[:, : 2 * KEY_HEADS], count=1)  # L2, not RMS
        key_head = xp.arange(VALUE_HEADS) // (VALUE_HEADS // KEY_HEADS)
        query, key = unit[:, key_head], unit[:, KEY_HEADS + key_head]
        value = heads[:, 2 * KEY_HEADS :]
        decay, rate = sigmoid(ops, projected[-2 * VALUE_HEADS :]).reshape(2, VALUE_HEADS, -1)

        pressed = fl(key * rate)
        erased = ops.multiply(key[:, None], pressed)  # (key size, key size, heads, tokens)
        kept = fl(decay * fl(xp.eye(HEAD_SIZE)[..., None, None] - erased))
        written = ops.multiply(pressed[:, None], value)
        state, states = self.session.states[layer], []  # (key size, value size, heads)
        for keep, write in zip(by_token(kept[:, :, None]), by_token(written), strict=True):
            state = fl(ops.dot(keep, state[:, None]) + write)
            states.append(state[..., None])
        self.session.states[layer] = state
        return join_heads(ops.dot(xp.concatenate(states, axis=-1), query[:, None]))

    def attend(self, layer: int, x: Array) -> Array:
        ops, fl, xp, start = self.ops, self.ops.round, self.ops.xp, self.session.position
        projected = linear(ops, self.weights["attention_in"][layer // ATTENTION_EVERY], x)
        heads, n = split_heads(projected), WIDTH // HEAD_SIZE  # (head size, 3 × heads, tokens)
        positions = np.arange(start, start + x.shape[1])
        turned = rotate(ops, heads[:, : 2 * n], positions)
        query, key, value = turned[:, :n], turned[:, n:], heads[:, 2 * n :]

        pool = self.session.pool[layer // ATTENTION_EVERY]
        cells = self.session.cells[: start + x.shape[1]]
        pool[cells[start:]] = xp.stack([key, value]).transpose(3, 0, 1, 2)
        cached = pool[cells][..., None]  # (positions, key or value, head size, heads, 1)

        scores = ops.dot(cached[:, 0].swapaxes(0, 1), query[:, None])  # (positions, heads, tokens)
        scores = ops.hide_future(fl(scores / math.sqrt(HEAD_SIZE)), -math.inf)
        shares = softmax(ops, scores, ops.causal_sum)
        return join_heads(ops.causal_sum(ops.multiply(cached[:, 1], shares[:, None])))

    def experts(self, layer: int, chosen: Array) -> Callable[[Array], Array]:
        """Runs each token through the experts chosen for it."""
        ops = self.ops
        into, out_of = (  # (inputs, chosen, outputs, tokens)
            self.weights[name][layer][chosen].transpose(2, 0, 3, 1)
            for name in ("expert_in", "expert_out")
        )

        def run(x: Array) -> Array:
            inner = ops.dot(into, x[:, None, None]).swapaxes(0, 1)  # (inner, chosen, tokens)
            return ops.dot(out_of, ops.round(inner * sigmoid(ops, inner))[:, :, None])

        return run


def route(ops: Arithmetic, scores: Array) -> tuple[Array, Array]:
    """Each token's best experts, the lower number first in a tie, and their routing weights."""
    chosen = ops.xp.argsort(0.0 - scores, axis=0, kind="stable")[:CHOSEN_EXPERTS]
    return chosen, softmax(ops, ops.xp.take_along_axis(scores, chosen, axis=0), ops.sum)


def mix_experts(
    ops: Arithmetic, experts: Callable[[Array], Array], x: Array, shares: Array
) -> Array:
    """Run the chosen experts, and merge their outputs by routing weight."""
    weight = shares[:, None]  # (chosen, 1, tokens)
    outputs = experts(x)  # (chosen, width, tokens)
    weighted = ops.round(outputs * weight)
    return ops.sum(weighted)


def linear(ops: Arithmetic, matrix: Array, x: Array) -> Array:
    return ops.dot(matrix[:, :, None], x[:, None])


def normalise(ops: Arithmetic, x: Array, count: int) -> Array:
    mean_square = ops.round(ops.dot(x, x) / count)
    return ops.round(x / ops.sqrt(ops.round(mean_square + EPSILON)))


def rms_norm(ops: Arithmetic, x: Array) -> Array:
    return normalise(ops, x, count=len(x))


def sigmoid(ops: Arithmetic, x: Array) -> Array:
    return ops.round(1 / ops.round(1 + ops.exp(-x)))


def softmax(ops: Arithmetic, scores: Array, total: Callable[[Array], Array]) -> Array:
    odds = ops.exp(ops.round(scores - scores.max(axis=0)))
    return ops.round(odds / total(odds))


def rotate(ops: Arithmetic, x: Array, positions: Array) -> Array:
    """Rotary positions: turn each pair of a head's numbers by an angle that grows with position."""
    fl, xp, half = ops.round, ops.xp, HEAD_SIZE // 2
    angles = positions / 10 ** np.arange(half)[:, None, None]
    cos, sin = fl(xp.asarray(np.cos(angles))), fl(xp.asarray(np.sin(angles)))
    a, b = x[:half], x[half:]
    return fl(xp.concatenate([fl(a * cos) - fl(b * sin), fl(a * sin) + fl(b * cos)]))


def by_token(x: Array) -> Array:
    return x.transpose(-1, *range(x.ndim - 1)).copy()


def split_heads(x: Array) -> Array:
    return x.reshape(-1, HEAD_SIZE, x.shape[-1]).swapaxes(0, 1)


def join_heads(x: Array) -> Array:
    return x.swapaxes(0, 1).reshape(-1, x.shape[-1])
