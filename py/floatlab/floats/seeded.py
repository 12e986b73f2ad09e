"""Random numbers that are the same on every platform and NumPy version.

They come from SplitMix64 and exact arithmetic alone: no logarithm, no library generator.
"""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Array, Namespace
from floatlab.i18n import _

_LARGEST_SEED = 2**64 - 1
_GAMMA = 0x9E3779B97F4A7C15  # from one state of SplitMix64 to the next
_DRAWS_STREAM = 1 << 23  # far from the streams that make data, which rounding must not depend on
_DRAWS_AHEAD, _NO_DRAWS = 1024, np.empty(0)


def checked_seed(seed: int) -> int:
    """The seed as an int. Raises InputError unless it fits in 64 unsigned bits."""
    if not isinstance(seed, (int, Integral)) or not 0 <= int(seed) <= _LARGEST_SEED:
        message = _("a seed is a whole number from 0 to 2**64 - 1, not {seed}")
        raise InputError(message.format(seed=quoted(seed)))
    return int(seed)


def random_uint64(count: int, seed: int, stream: int = 0) -> Array:
    """Distinct random uint64 values. A seed's streams are independent stretches of one sequence."""
    return _splitmix(count, np.uint64(checked_seed(seed)), stream)


def _splitmix(count: int, seeds: Array | np.uint64, stream: int) -> Array:
    z = np.arange(1, count + 1, dtype=np.uint64) + np.uint64(stream << 40)
    return _mixed(z * np.uint64(_GAMMA) + seeds)


def _mixed(z: Array) -> Array:
    """SplitMix64's output for each state, in place."""
    z ^= z >> 30
    z *= np.uint64(0xBF58476D1CE4E5B9)
    z ^= z >> 27
    z *= np.uint64(0x94D049BB133111EB)
    z ^= z >> 31
    return z


class Draws:
    """A seed's sequence of multiples of 2**-32 in [0, 1), for stochastic rounding.

    It is the same on either device, however many are taken at a time.
    """

    def __init__(self, seed: int) -> None:
        self.seed, self.taken = checked_seed(seed), 0
        self._ahead, self._ahead_from = _NO_DRAWS, 0

    def take(self, count: int, xp: Namespace = np) -> Array:
        """The next `count` draws."""
        start, self.taken = self.taken, self.taken + count
        if xp is not np or count > _DRAWS_AHEAD or start == 0:
            return self._made(start, count, xp)
        if self.taken > self._ahead_from + len(self._ahead):  # a few cost as much as a thousand
            self._ahead, self._ahead_from = self._made(start, _DRAWS_AHEAD, np), start
        return self._ahead[start - self._ahead_from : self.taken - self._ahead_from]

    def _made(self, start: int, count: int, xp: Namespace) -> Array:
        first, skipped = divmod(start, 2)  # each 64 bits make two draws
        states = xp.arange((skipped + count + 1) // 2, dtype=np.uint64)
        states *= np.uint64(_GAMMA)
        states += np.uint64((((_DRAWS_STREAM << 40) + first + 1) * _GAMMA + self.seed) % 2**64)
        return _mixed(states).view(np.uint32)[skipped : skipped + count] * 2.0**-32


def integers(count: int, below: int, seed: int, stream: int = 0) -> Array:
    """Random int64 values in [0, below)."""
    return (random_uint64(count, seed, stream) % np.uint64(below)).astype(np.int64)


def uniform(count: int, seed: int, stream: int = 0) -> Array:
    """Uniform random floats in [0, 1)."""
    return (random_uint64(count, seed, stream) >> 11).astype(np.float64) * 2.0**-53


def bell(count: int, seed: int, stream: int = 0) -> Array:
    """Roughly normal, with mean 0 and variance 1: three uniforms added up."""
    first, second, third = uniform(3 * count, seed, stream).reshape(count, 3).T
    return 2 * (first + second + third) - 3


def permutations(count: int, seeds: Sequence[int]) -> Array:
    """A random permutation for each seed. The sort keys are distinct, so all sorts agree."""
    return np.argsort(_splitmix(count, np.array(seeds, np.uint64)[:, None], stream=0))
