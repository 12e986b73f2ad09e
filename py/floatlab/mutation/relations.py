"""Metamorphic relations: two computations by one engine that must agree, with no reference.

Each returns (the result of the varied computation, that of the plain one). Both do the same
operations in the same order, so their bits must be equal.
"""

import numpy as np

from floatlab.floats import seeded
from floatlab.floats.arrays import Array, to_host
from floatlab.model.generation import greedy
from floatlab.model.weights import CONTEXT, VOCABULARY
from floatlab.mutation.runs import Setup
from floatlab.mutation.versions import Subject

ActualAndExpected = tuple[Array, Array]


def pages(
    subject: Subject, setup: Setup, sizes: tuple[int, ...] = (1, 4, CONTEXT)
) -> ActualAndExpected:
    """Vary the size and placement of the KV cache's pages."""

    def logits(size: int) -> Array:
        engine = setup.engine(
            subject, page_size=size, page_table=page_table(size, setup.seed).tolist()
        )
        return to_host(engine.feed(setup.prompt).logits)

    plain = setup.output(subject).logits
    return np.concatenate([logits(size) for size in sizes]), np.tile(plain, (len(sizes), 1))


def page_table(size: int, seed: int) -> Array:
    return seeded.permutations(-(-CONTEXT // size), [seed]).ravel()


def chunks(subject: Subject, setup: Setup, cuts: tuple[int, ...] = (3, 4)) -> ActualAndExpected:
    """Feed the prompt in pieces."""
    engine = setup.engine(subject)
    pieces = [
        engine.feed(piece.tolist()).logits for piece in np.split(np.array(setup.prompt), cuts)
    ]
    return np.concatenate([to_host(piece) for piece in pieces]), setup.output(subject).logits


def restore(subject: Subject, setup: Setup, at: int = 4) -> ActualAndExpected:
    """Save the session, continue, restore it, and continue again."""
    engine = setup.engine(subject)
    if at:
        engine.feed(setup.prompt[:at])
    saved = engine.save()
    plain = to_host(engine.feed(setup.prompt[at:]).logits)
    engine.restore(saved)
    return to_host(engine.feed(setup.prompt[at:]).logits), plain


def drafts(
    subject: Subject, setup: Setup, count: int = 5, wrong: int | None = 1
) -> ActualAndExpected:
    """Tokens by greedy decoding, and by verifying a draft whose guess `wrong` is wrong.

    The logits that follow are compared too, since a spoilt session may still pick the same tokens.
    """
    plain_engine, engine = setup.engine(subject), setup.engine(subject)
    plain = list(greedy(plain_engine, setup.prompt, count))
    engine.feed(setup.prompt[:-1])
    tokens = engine.verify(setup.prompt[-1], draft_of(plain, wrong))
    if len(tokens) < count:
        tokens += engine.verify(tokens[-1], plain[len(tokens) : -1])

    def ending(tokens: list[int], logits: Array) -> Array:
        return np.concatenate([(tokens + [-1] * count)[:count], to_host(logits)[0]])

    last = plain[-1:]
    return ending(tokens, engine.feed(last).logits), ending(plain, plain_engine.feed(last).logits)


def draft_of(tokens: list[int], wrong: int | None) -> list[int]:
    """A draft of all tokens but the last, which verifying yields itself. One guess is wrong."""
    return [(token + (at == wrong)) % VOCABULARY for at, token in enumerate(tokens[:-1])]
