"""The metamorphic relations, token by token, in FP32."""

from dataclasses import replace
from functools import cache
from typing import TypedDict

import numpy as np

from floatlab.floats.arrays import Array
from floatlab.model.text import decode
from floatlab.mutation import relations
from floatlab.mutation.runs import PROMPT_LENGTH, Setup
from floatlab.mutation.styles import close
from floatlab.mutation.versions import SESSION_BUGS, UNCHANGED, VERSIONS, Version

ENGINE_BUGS = {
    name: version for name, version in (SESSION_BUGS | VERSIONS).items() if version.is_bug
}
_ENGINES = {UNCHANGED.name: UNCHANGED} | ENGINE_BUGS
TARGETS = {  # the bug that each relation exists to catch
    "pages": "pages-ignored",
    "chunks": "memory-dropped",
    "restore": "restore-forgets",
    "drafts": "draft-kept",
}
GUESSES = 4  # in a draft


class Gaps(TypedDict):
    """The differences between a relation's two computations."""

    gaps: list[float]  # for each token, the largest in any logit
    close: bool  # within the tolerance of the differential test


class Drafted(Gaps):
    """The result of verifying a draft. Its one gap is that of the token after the text."""

    draft: str
    verified: str
    greedy: str


def _gaps(actual: Array, expected: Array, setup: Setup) -> Gaps:
    return Gaps(
        gaps=abs(actual.astype(np.float64) - expected).max(axis=1).tolist(),
        close=bool(close(actual, expected, *setup.tolerances).all()),
    )


def paged(engine: str, seed: int, size: int) -> Gaps:
    setup = Setup.of(seed=seed)
    return _gaps(*relations.pages(_ENGINES[engine], setup, (size,)), setup)


def page_places(seed: int, size: int) -> list[int]:
    """For each token of the prompt, the place in the pool of its page."""
    table = relations.page_table(size, seed)
    return [int(table[position // size]) for position in range(PROMPT_LENGTH)]


def chunked(engine: str, seed: int, cuts: tuple[int, ...], order: str = "forward") -> Gaps:
    """Feed the prompt in chunks that add in `order`, and compare with one forward pass."""
    setup = Setup.of(seed=seed)
    pieces, _whole = relations.chunks(_with_order(engine, order), setup, cuts)
    return _gaps(pieces, setup.output(_ENGINES[engine]).logits, setup)


def chunk_numbers(cuts: tuple[int, ...]) -> list[int]:
    """The chunk that each token of the prompt is in, counted from 1."""
    return [1 + sum(cut <= position for cut in cuts) for position in range(PROMPT_LENGTH)]


@cache
def _with_order(engine: str, order: str) -> Version:
    return _ENGINES[engine] if order == "forward" else replace(_ENGINES[engine], order=order)


def restored(engine: str, seed: int, at: int) -> Gaps:
    setup = Setup.of(seed=seed)
    return _gaps(*relations.restore(_ENGINES[engine], setup, at), setup)


def drafted(engine: str, seed: int, wrong: int | None) -> Drafted:
    setup, count = Setup.of(seed=seed), GUESSES + 1
    actual, expected = relations.drafts(_ENGINES[engine], setup, count, wrong)
    verified, greedy = (way[:count].astype(int).tolist() for way in (actual, expected))
    return Drafted(
        **_gaps(actual[None, count:], expected[None, count:], setup),
        draft=decode(relations.draft_of(greedy, wrong)),
        verified=decode(token for token in verified if token >= 0),
        greedy=decode(greedy),
    )
