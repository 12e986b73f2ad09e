"""The styles of test. Each runs an engine, and returns the values that it compared."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from floatlab.floats.arrays import Array, to_host
from floatlab.floats.closeness import Tolerances, isclose
from floatlab.floats.spacing import ulp_distance
from floatlab.floats.text import brief
from floatlab.i18n import _, for_later
from floatlab.mutation import relations
from floatlab.mutation.runs import Setup
from floatlab.mutation.versions import FIRST_VERSIONS, Subject, Version
from floatlab.translated import Messages, Translated

SANE_LOGIT = 100.0
UNIT_ULPS = 2  # the weights, the products and the sum each round


@dataclass(frozen=True)
class Evidence:
    """The values that a test compared, and which of them agree."""

    actual: Array
    expected: Array  # empty if the test expects no particular value
    agrees: Array
    experts: tuple[tuple[float, float], ...] = ()  # a unit test's (output, weight) pairs
    tolerances: Tolerances | None = None  # a differential test's

    @property
    def passed(self) -> bool:
        return bool(self.agrees.all())

    def check(self) -> None:
        """Raise an AssertionError that describes the difference, unless the test passed."""
        if self.passed:
            return
        if not self.expected.size:
            message, worst = _("{wrong} of {n} logits are not sane, such as {worst}"), self.actual
        elif np.shape(self.actual) != np.shape(self.expected):
            message = _("the shape is {actual}, not {expected}")
            raise AssertionError(
                message.format(actual=np.shape(self.actual), expected=np.shape(self.expected))
            )
        else:
            message = _("{wrong} of {n} values differ, by up to {worst}")
            worst = self.actual - self.expected
        wrong, largest = np.sum(~self.agrees), float(np.max(abs(worst)))
        raise AssertionError(
            message.format(wrong=wrong, n=self.agrees.size, worst=brief(largest, 2))
        )


Run = Callable[[Subject, Setup], Evidence]


def _smoke(subject: Subject, setup: Setup) -> Evidence:
    logits = setup.output(subject).logits
    return Evidence(logits, np.empty(0), abs(logits) < SANE_LOGIT)


def _weak_unit(subject: Subject, setup: Setup) -> Evidence:
    return _unit(subject, setup, ((2.0, setup.weak_weight),), expected=2 * setup.weak_weight)


def _strong_unit(subject: Subject, setup: Setup) -> Evidence:
    return _unit(subject, setup, ((1.0, 0.7), (3.0, 0.3)), expected=1.6)


def _unit(
    subject: Subject, setup: Setup, experts: tuple[tuple[float, float], ...], expected: float
) -> Evidence:
    """Call `mix_experts` alone, with stand-in experts that give fixed outputs."""
    ops = setup.arithmetic(subject)
    outputs, shares = ops.round(ops.xp.asarray(experts)).T
    merged = subject.module.mix_experts(
        ops, lambda x: outputs[:, None, None], None, shares[:, None]
    )
    actual = to_host(merged)[0, 0]
    coarsest = max(ops.format, ops.summation.accumulator, key=lambda format: format.epsilon)
    return Evidence(
        actual, np.array(expected), ulp_distance(actual, expected, coarsest) <= UNIT_ULPS, experts
    )


def diff_exact(subject: Subject, setup: Setup) -> Evidence:
    return _differential(subject, setup, 0.0, 0.0)


def diff_tolerant(subject: Subject, setup: Setup) -> Evidence:
    return _differential(subject, setup, *setup.tolerances)


def _differential(subject: Subject, setup: Setup, rtol: float, atol: float) -> Evidence:
    actual, expected = setup.output(subject).logits, setup.output(None).logits
    return Evidence(actual, expected, close(actual, expected, rtol, atol), tolerances=(rtol, atol))


def _metamorphic(relation: Callable[[Subject, Setup], relations.ActualAndExpected]) -> Run:
    remembered = lru_cache(maxsize=32)(relation)

    def run(subject: Subject, setup: Setup) -> Evidence:
        actual, expected = remembered(subject, setup.cache_key)
        # NaN on both sides counts as agreement: the other tests catch it.
        agrees = close(np.nan_to_num(actual), np.nan_to_num(expected), 0.0, 0.0)
        return Evidence(actual, expected, agrees)

    return run


def close(actual: Array, expected: Array, rtol: float, atol: float) -> Array:
    if actual.shape != expected.shape:  # broadcasting would let a wrong shape pass
        return np.array(False)
    return isclose(actual, expected, rtol=rtol, atol=atol)


@dataclass(frozen=True)
class Style:
    name: str
    _summary: str
    run: Run

    summary = Translated()


STYLES = {
    style.name: style
    for style in (
        Style("smoke", for_later("the output is finite and sane"), _smoke),
        Style("weak-unit", for_later("merges one expert"), _weak_unit),
        Style("strong-unit", for_later("merges two experts, at 0.7 and 0.3"), _strong_unit),
        Style("diff-exact", for_later("equals the reference exactly"), diff_exact),
        Style("diff-tolerant", for_later("is close to the reference"), diff_tolerant),
    )
}

RELATIONS = {
    style.name: style
    for style in (
        Style(
            "pages",
            for_later("any page size and table gives the same"),
            _metamorphic(relations.pages),
        ),
        Style("chunks", for_later("any chunking gives the same"), _metamorphic(relations.chunks)),
        Style(
            "restore",
            for_later("a restored session goes on the same"),
            _metamorphic(relations.restore),
        ),
        Style(
            "drafts",
            for_later("verified drafts equal greedy decoding"),
            _metamorphic(relations.drafts),
        ),
    )
}

OUTCOMES = Messages(
    {  # by (is a bug, passed)
        (False, True): for_later("pass"),
        (False, False): for_later("false alarm"),
        (True, True): for_later("missed"),
        (True, False): for_later("caught"),
    }
)


def mutation_table(
    setup: Setup,
    versions: Iterable[Version] = FIRST_VERSIONS.values(),
    styles: Collection[Style] = STYLES.values(),
) -> dict[str, dict[str, bool]]:
    """Whether each version passed each test."""
    return {
        version.name: {style.name: style.run(version, setup).passed for style in styles}
        for version in versions
    }
