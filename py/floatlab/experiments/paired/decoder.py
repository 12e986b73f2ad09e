"""A small transformer with random weights, which exists only to be timed."""

import functools
import hashlib
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from floatlab.floats import seeded
from floatlab.floats.arrays import Array, Namespace, to_host
from floatlab.timing import DECODE_STEPS

_LAYERS, _WIDTH, _HEADS, _FEED_FORWARD, _VOCABULARY, _WINDOW, _SEED = 2, 32, 4, 128, 31, 64, 17
_PROMPT = 12  # tokens

Cache = dict[int, tuple[Array, Array]]  # by layer: the keys and values of the tokens so far


class Layer(NamedTuple):
    query: Array
    key: Array
    value: Array
    mix: Array
    up: Array
    down: Array


class Decoder:
    """Constructing one stands for loading a model: it makes the weights on the device."""

    def __init__(self, xp: Namespace = np) -> None:
        streams = itertools.count(1)

        def matrix(rows: int, columns: int) -> Array:
            drawn = seeded.bell(rows * columns, _SEED, next(streams)) / math.sqrt(rows)
            return xp.asarray(drawn.reshape(rows, columns))

        shapes = [*[(_WIDTH, _WIDTH)] * 4, (_WIDTH, _FEED_FORWARD), (_FEED_FORWARD, _WIDTH)]
        self.xp = xp
        self.embedding, self.places = matrix(_VOCABULARY, _WIDTH), matrix(_WINDOW, _WIDTH)
        self.layers = [Layer(*itertools.starmap(matrix, shapes)) for _layer in range(_LAYERS)]
        self.head = matrix(_WIDTH, _VOCABULARY)
        self.future = xp.asarray(np.triu(np.full((_WINDOW, _WINDOW), -np.inf), 1))
        # The tokens are given, not chosen, so that both rivals do the same job.
        self.tokens = xp.asarray(seeded.integers(_PROMPT + DECODE_STEPS, _VOCABULARY, _SEED))

    def digest(self) -> str:
        arrays = (
            self.embedding,
            self.places,
            *itertools.chain(*self.layers),
            self.head,
            self.tokens,
        )
        return hashlib.sha256(b"".join(to_host(each).tobytes() for each in arrays)).hexdigest()

    def uncached(self) -> Iterator[Array]:
        """Logits after the prompt, and after each further token. Every step starts from nothing."""
        for end in range(_PROMPT, _PROMPT + DECODE_STEPS + 1):
            yield self.logits(0, end, {})

    def cached(self, stale: bool = False) -> Iterator[Array]:
        """The same logits, with one new token's work a step."""
        cache: Cache = {}
        yield self.logits(0, _PROMPT, cache)
        for place in range(_PROMPT, _PROMPT + DECODE_STEPS):
            yield self.logits(place, place + 1, cache, stale)

    def logits(self, start: int, end: int, cache: Cache, stale: bool = False) -> Array:
        """The logits after tokens `start` to `end`. With `stale`, the cache is not updated."""
        xp = self.xp
        x = self.embedding[self.tokens[start:end]] + self.places[start:end]  # tokens, width
        for index, layer in enumerate(self.layers):
            seen = self.normalised(x)
            if not stale:
                keys, values = _by_head(seen @ layer.key), _by_head(seen @ layer.value)
                if index in cache:
                    keys = xp.concatenate([cache[index][0], keys], axis=1)
                    values = xp.concatenate([cache[index][1], values], axis=1)
                cache[index] = keys, values
            keys, values = cache[index]  # heads, tokens so far, width of a head
            scores = _by_head(seen @ layer.query) @ keys.swapaxes(1, 2) / math.sqrt(_WIDTH / _HEADS)
            scores = scores + self.future[start:end, : keys.shape[1]]
            odds = xp.exp(scores - scores.max(axis=-1, keepdims=True))
            gathered = odds / odds.sum(axis=-1, keepdims=True) @ values
            x = x + gathered.swapaxes(0, 1).reshape(-1, _WIDTH) @ layer.mix
            x = x + xp.maximum(self.normalised(x) @ layer.up, 0) @ layer.down
        return self.normalised(x[-1]) @ self.head

    def normalised(self, x: Array) -> Array:
        return x / self.xp.sqrt((x * x).sum(axis=-1, keepdims=True) / _WIDTH + 1e-6)


def _by_head(x: Array) -> Array:
    return x.reshape(-1, _HEADS, _WIDTH // _HEADS).swapaxes(0, 1)


@functools.cache
def model_sha256() -> str:
    """The hash of the decoder's weights and tokens, as a timing record stores it."""
    return Decoder().digest()
