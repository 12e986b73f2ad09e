"""Three real bugs as patches to the reader, and the identity that exposes them.

The identity: mask every token that is no label and decode greedily. The reader must give the same
answer, and none where nothing is left.
"""

import math
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from floatlab.experiments.scoring import reader as correct
from floatlab.experiments.scoring.reader import Decision
from floatlab.experiments.scoring.recordings import TOPICS, Reply, recording
from floatlab.i18n import _, for_later
from floatlab.mutation.patches import Mutant
from floatlab.mutation.runner import Row, Test, kill_matrix

SOURCE = Path(correct.__file__).read_text(encoding="utf-8")

BUGS = {
    bug.name: bug
    for bug in (
        Mutant.edit(
            "overwrite",
            for_later("a second spelling replaces the first"),
            SOURCE,
            ("scores.setdefault(label, logprob)", "scores[label] = logprob"),
        ),
        Mutant.edit(
            "prefix",
            for_later("a token also counts for longer labels"),
            SOURCE,
            (
                "if label := by_spelling.get(plain(token)):",
                "for label in [x for x in labels if plain(token) and x.startswith(plain(token))]:",
            ),
        ),
        Mutant.edit(
            "uniform",
            for_later("with no label listed, all are equal"),
            SOURCE,
            ("raise NoLabelError(none_listed(candidates))", "scores = dict.fromkeys(labels, 0.0)"),
        ),
    )
}


class Disagreement(NamedTuple):
    reply: Reply
    decision: Decision | None


def _disagreements(reader: ModuleType, *topics: str) -> Iterator[Disagreement]:
    """The replies on which the reader differs from greedy decoding.

    In these recordings, greedy decoding writes a label whenever one is listed.
    """
    for reply in recording().about(*topics):
        wrote = reply.greedy[0].strip()
        try:
            decision = reader.decide(reply.top, reply.labels)
        except reader.NoLabelError:
            decision = None
        if (decision and decision.label) != (wrote if wrote in reply.labels else None):
            yield Disagreement(reply, decision)


def _smoke(reader: ModuleType) -> None:
    for reply in recording().about("classifying"):
        decision = reader.decide(reply.top, reply.labels)
        assert decision.label in reply.labels
        assert math.isclose(sum(decision.probabilities.values()), 1)


def _example(reader: ModuleType) -> None:
    decision = reader.decide({"B": math.log(0.6), "A": math.log(0.2)}, ["A", "B"])
    assert decision.label == "B"
    assert math.isclose(decision.confidence, 0.75)


def _identity(topics: tuple[str, ...], reader: ModuleType) -> None:
    wrong, total = len(list(_disagreements(reader, *topics))), len(recording().about(*topics))
    assert not wrong, _("{wrong} of {total}").format(wrong=wrong, total=total)


TESTS: dict[str, Test] = {
    "smoke": _smoke,
    "example": _example,
    "letters": partial(_identity, TOPICS),
    "ratings": partial(_identity, ("ratings",)),
    "no-label": partial(_identity, ("forgotten",)),
}


def run() -> Iterator[Row]:
    return kill_matrix(SOURCE, BUGS.values(), TESTS)


@cache
def witness(bug: Mutant) -> Disagreement:
    """The first recorded reply that exposes the bug."""
    reader = ModuleType(bug.name)
    exec(bug.source, vars(reader))
    return next(_disagreements(reader, *TOPICS, "ratings", "forgotten"))
