"""Text generation: pick a token, feed it back, and repeat."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from floatlab.floats import seeded
from floatlab.floats.arithmetic import portable_exp
from floatlab.floats.arrays import Array, to_host
from floatlab.model.engine import Engine


def generate(
    engine: Engine, prompt: Sequence[int], count: int, pick: Callable[[Array, int], int]
) -> Iterator[int]:
    """Yield `count` tokens. `pick` chooses each from the last logits and the step number."""
    tokens = prompt
    for step in range(count):
        logits = to_host(engine.feed(tokens).logits)[-1].astype(np.float64)
        tokens = [pick(logits, step)]
        yield tokens[0]


def greedy(engine: Engine, prompt: Sequence[int], count: int) -> Iterator[int]:
    """Yield the likeliest token at each step. In a tie, the first wins."""
    return generate(engine, prompt, count, lambda logits, step: int(logits.argmax()))


def sample(
    engine: Engine, prompt: Sequence[int], count: int, seed: int, temperature: float = 0.6
) -> Iterator[int]:
    """Yield seeded samples of the softmax. A temperature under 1 favours the likelier tokens."""
    draws = seeded.uniform(count, seed)

    @np.errstate(all="ignore")
    def pick(logits: Array, step: int) -> int:
        edges = np.cumsum(portable_exp(np, (logits - logits.max()) / temperature))
        return int((edges > draws[step] * edges[-1]).argmax())

    return generate(engine, prompt, count, pick)
