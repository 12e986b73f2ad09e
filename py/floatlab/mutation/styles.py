"""Five styles of test. Each runs a version, and returns its evidence with the verdict."""

from collections.abc import Callable
from dataclasses import dataclass

from floatlab.floats.arrays import Array, to_host
from floatlab.floats.closeness import Tolerances, isclose
from floatlab.floats.spacing import ulp_distance
from floatlab.i18n import _
from floatlab.mutation.runs import Setup
from floatlab.mutation.versions import VERSIONS, Version

SANE_LOGIT = 100.0
UNIT_ULPS = 2  # the weights, the products and the sum each round


@dataclass(frozen=True)
class Evidence:
    actual: Array
    expected: Array  # None if the test expects no particular value
    agrees: Array
    experts: tuple[tuple[float, float], ...] = ()  # a unit test's (output, weight) pairs
    tolerances: Tolerances | None = None  # a differential test's

    @property
    def passed(self) -> bool:
        return bool(self.agrees.all())


def smoke(version: Version, setup: Setup) -> Evidence:
    logits = setup.output(version).logits
    return Evidence(logits, None, abs(logits) < SANE_LOGIT)


def weak_unit(version: Version, setup: Setup) -> Evidence:
    return unit(version, setup, ((2.0, setup.weak_weight),), expected=2 * setup.weak_weight)


def strong_unit(version: Version, setup: Setup) -> Evidence:
    return unit(version, setup, ((1.0, 0.7), (3.0, 0.3)), expected=1.6)


def unit(
    version: Version, setup: Setup, experts: tuple[tuple[float, float], ...], expected: float
) -> Evidence:
    """Call `mix_experts` alone, with stand-in experts that give fixed outputs."""
    ops = setup.arithmetic(version)
    outputs, shares = ops.round(ops.xp.asarray(experts)).T
    merged = version.module.mix_experts(
        ops, lambda x: outputs[:, None, None], None, shares[:, None]
    )
    actual = to_host(merged)[0, 0]
    coarsest = max(ops.format, ops.summation.accumulator, key=lambda format: format.epsilon)
    return Evidence(
        actual, expected, ulp_distance(actual, expected, coarsest) <= UNIT_ULPS, experts
    )


def diff_exact(version: Version, setup: Setup) -> Evidence:
    return differential(version, setup, 0.0, 0.0)


def diff_tolerant(version: Version, setup: Setup) -> Evidence:
    return differential(version, setup, *setup.tolerances)


def differential(version: Version, setup: Setup, rtol: float, atol: float) -> Evidence:
    actual, expected = setup.output(version).logits, setup.output(None).logits
    agrees = isclose(actual, expected, rtol=rtol, atol=atol)
    return Evidence(actual, expected, agrees, tolerances=(rtol, atol))


@dataclass(frozen=True)
class Style:
    name: str
    summary: str
    run: Callable[[Version, Setup], Evidence]


STYLES = {
    style.name: style
    for style in (
        Style("smoke", _("the output is finite and sane"), smoke),
        Style("weak-unit", _("merges one expert"), weak_unit),
        Style("strong-unit", _("merges two experts, at 0.7 and 0.3"), strong_unit),
        Style("diff-exact", _("equals the reference exactly"), diff_exact),
        Style("diff-tolerant", _("is close to the reference"), diff_tolerant),
    )
}

OUTCOMES = {  # by (is a bug, passed)
    (False, True): _("pass"),
    (False, False): _("false alarm"),
    (True, True): _("missed"),
    (True, False): _("caught"),
}


def mutation_table(setup: Setup) -> dict[str, dict[str, bool]]:
    """Whether each version passed each test."""
    return {
        version.name: {style.name: style.run(version, setup).passed for style in STYLES.values()}
        for version in VERSIONS.values()
    }
