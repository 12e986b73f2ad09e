"""The reference: the same model written plainly, sharing only the arithmetic with the engine.

It takes a whole prompt, keeps no session or cache, and runs every expert on every token.
Arrays have the tokens first, and sums run over the last axis.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from floatlab.floats.arithmetic import Arithmetic
from floatlab.floats.arrays import Array


class Reference:
    def __init__(self, weights: Mapping[str, Array], ops: Arithmetic) -> None:
        self.w, self.ops, self.fl, self.xp = weights, ops, ops.round, ops.xp

    @np.errstate(all="ignore")
    def run(self, prompt: Sequence[int]) -> tuple[Array, Array, Array]:
        """The logits, the vectors after each layer, and the experts chosen in each."""
        w, fl, xp = self.w, self.fl, self.xp
        rows = [
            sum((token + 1) * 96**age for age, token in enumerate(prompt[t::-1][:3])) % 8191
            for t in range(len(prompt))
        ]
        x = fl(w["embedding"][xp.asarray(prompt)] + w["ngram"][xp.asarray(rows)])
        recurrent, attention = iter(w["recurrent_in"]), iter(w["attention_in"])
        hidden, routes = [], []
        for layer in range(48):
            if layer % 4 < 3:
                mixed = self.delta_rule(self.times(self.norm(x, 16), next(recurrent)))
            else:
                mixed = self.attention(self.times(self.norm(x, 16), next(attention)))
            x = fl(x + self.times(mixed, w["mixer_out"][layer]))
            merged, best = self.expert_layer(self.norm(x, 16), layer)
            x = fl(x + merged)
            hidden.append(x)
            routes.append(best)
        return self.times(self.norm(x, 16), w["head"]), xp.stack(hidden), xp.stack(routes)

    def delta_rule(self, p: Array) -> Array:
        """p: (tokens, 40), which is 2 query heads, 2 key heads, 4 value heads and 8 gates."""
        fl, xp = self.fl, self.xp
        qk = xp.repeat(self.norm(p[:, :16].reshape(-1, 4, 4), 1), 2, axis=1)
        q, k, v = qk[:, :4, None], qk[:, 4:], p[:, 16:32].reshape(-1, 4, 4)
        gates = self.logistic(p[:, 32:])[..., None, None]
        alpha, beta_k = gates[:, :4], fl(gates[:, 4:] * k[:, :, None])
        # memory = alpha * memory @ (I - beta k k') + beta v k'
        transition = fl(alpha * fl(xp.eye(4) - fl(beta_k.swapaxes(2, 3) * k[:, :, None])))
        news = fl(v[..., None] * beta_k)
        memories = [xp.zeros((4, 4, 4))]  # (head, value, key)
        for t in range(len(p)):
            carried = self.inner(memories[-1][:, :, None], transition[t, :, None])
            memories.append(fl(carried + news[t]))
        return self.inner(xp.stack(memories[1:]), q).reshape(-1, 16)

    def attention(self, p: Array) -> Array:
        """p: (tokens, 48), which is 4 heads each of queries, keys and values."""
        q, k, v = (p[:, start : start + 16].reshape(-1, 4, 4) for start in (0, 16, 32))
        q, k = self.rotary(q), self.rotary(k)
        scores = self.fl(self.inner(q[:, :, None], k.transpose(1, 0, 2)) / 2)  # (query, head, key)
        rows = [
            self.inner(self.odds(scores[t, :, None, : t + 1]), v[: t + 1].transpose(1, 2, 0))
            for t in range(len(p))
        ]
        return self.xp.stack(rows).reshape(-1, 16)

    def rotary(self, x: Array) -> Array:
        fl, xp = self.fl, self.xp
        angles = [[t, t / 10] * 2 for t in range(len(x))]
        cos = fl(xp.asarray([[[math.cos(angle) for angle in row]] for row in angles]))
        sin = fl(xp.asarray([[[math.sin(angle) for angle in row]] for row in angles]))
        quarter_turn = xp.concatenate([-x[..., 2:], x[..., :2]], axis=-1)
        return fl(fl(x * cos) + fl(quarter_turn * sin))

    def expert_layer(self, x: Array, layer: int) -> tuple[Array, Array]:
        w, xp = self.w, self.xp
        inner = self.times(x[:, None], w["expert_in"][layer])  # (tokens, expert, 16)
        outputs = self.times(self.fl(inner * self.logistic(inner)), w["expert_out"][layer])
        scores, tokens = self.times(x, w["router"][layer]), xp.arange(len(x))[:, None]
        first = scores.argmax(axis=1)
        second = xp.where(xp.arange(4) == first[:, None], -math.inf, scores).argmax(axis=1)
        best = xp.stack([first, second], axis=1)
        shares = self.odds(scores[tokens, best])
        return self.inner(outputs[tokens, best].transpose(0, 2, 1), shares[:, None]), best

    def total(self, x: Array) -> Array:
        return self.ops.sum(x.T).T

    def inner(self, a: Array, b: Array) -> Array:
        return self.total(self.fl(a * b))

    def times(self, x: Array, matrix: Array) -> Array:
        return self.inner(x[..., None, :], matrix.swapaxes(-1, -2))

    def norm(self, x: Array, divisor: int) -> Array:
        size = self.ops.sqrt(self.fl(self.fl(self.inner(x, x) / divisor) + 1 / 16384))
        return self.fl(x / size[..., None])

    def logistic(self, x: Array) -> Array:
        return self.fl(1 / self.fl(self.ops.exp(-x) + 1))

    def odds(self, scores: Array) -> Array:
        raised = self.ops.exp(self.fl(scores - scores.max(axis=-1, keepdims=True)))
        return self.fl(raised / self.total(raised)[..., None])
