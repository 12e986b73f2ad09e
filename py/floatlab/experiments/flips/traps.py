"""For each metric, a harmless change and a bug that it puts in the wrong order."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import cache

import numpy as np

from floatlab.compare.logits import LogitsReport, compare_logits
from floatlab.compare.measure.logits import Noise
from floatlab.experiments.flips.contenders import Contender
from floatlab.experiments.flips.forced import ForcedRun, teacher_forced, teacher_forced_steps
from floatlab.floats.arrays import Array
from floatlab.floats.rounding import round_to
from floatlab.i18n import for_later
from floatlab.model.text import HELD_OUT
from floatlab.translated import Translated

TEXT = HELD_OUT["prose"][:257]


@dataclass(frozen=True)
class Metric:
    _label: str
    of: Callable[[LogitsReport], float]
    is_share: bool = False
    more_is_better: bool = False

    label = Translated()

    def prefers(self, value: float, other: float) -> bool:
        return value > other if self.more_is_better else value < other


def perplexity_gap(report: LogitsReport) -> float:
    assert report.perplexity
    return round(abs(report.perplexity.difference), 9)  # below that is our own rounding


def standard_errors(report: LogitsReport) -> float:
    assert report.perplexity
    return abs(report.perplexity.loss_difference) / report.perplexity.loss_standard_error


def changed_routes(report: LogitsReport) -> float:
    assert report.routes
    return report.routes.changed


AGREEMENT = Metric(
    for_later("Same top token"), lambda r: r.top1_agreement, True, more_is_better=True
)
PERPLEXITY = Metric(for_later("Change of perplexity"), perplexity_gap)
SIGNIFICANCE = Metric(for_later("Change of perplexity, in standard errors"), standard_errors)
MEAN_KL = Metric(for_later("Mean KL divergence"), lambda r: round(r.kl.mean, 12))
LARGEST_KL = Metric(for_later("Largest KL divergence"), lambda r: r.kl.max)
ABSOLUTE = Metric(for_later("Largest absolute error"), lambda r: r.errors.max_abs)
RELATIVE = Metric(for_later("Largest relative error"), lambda r: r.errors.max_rel)
SQUARED = Metric(for_later("Mean squared error"), lambda r: r.errors.mean_squared)
ROUTES = Metric(for_later("Changed expert routes"), changed_routes)
MARGIN = Metric(for_later("Widest margin that flipped"), lambda r: r.widest_flip)
STEPS = Metric(for_later("Usual error, in steps of the format"), lambda r: Noise(r).usual_steps)


@dataclass(frozen=True)
class Change:
    """Another version of the model, or an edit to the FP32 version's logits."""

    _summary: str
    contender: Contender = Contender.of()  # noqa: RUF009
    edit: Callable[[Array, Array], Array] | None = None  # of the logits, given the targets

    summary = Translated()

    def report(self) -> LogitsReport:
        forced = against_fp32(self.contender)
        if not self.edit:
            return forced.report
        targets = np.array(forced.tokens[1:])
        return compare_logits(self.edit(forced.expected.copy(), targets), forced.expected, targets)


@cache
def against_fp32(contender: Contender) -> ForcedRun:
    return teacher_forced(contender, Contender.of(), TEXT)


def shuffled_rivals(logits: Array, targets: Array) -> Array:
    for row, target in zip(logits, targets, strict=True):
        rivals = np.arange(len(row)) != target
        row[rivals] = np.roll(row[rivals], 1)
    return logits


def one_stale_row(logits: Array, targets: Array) -> Array:
    logits[128] = logits[127]
    return logits


def lowered_tail(logits: Array, targets: Array) -> Array:
    return np.where(logits < logits.max(axis=1, keepdims=True) - 10, logits - 2, logits)


def swapped_top(logits: Array, targets: Array) -> Array:
    top = np.argsort(-logits, axis=1, kind="stable")[:, :2]
    rows = np.arange(len(logits))[:, None]
    logits[rows, top] = logits[rows, top[:, ::-1]]
    return logits


IN_BF16 = Change(for_later("The same model, in BF16"), Contender.of(format="bf16"))
IN_E5M2 = Change(for_later("The logits are stored in E5M2"), edit=lambda x, t: round_to(x, "e5m2"))
WARMER = Change(for_later("Every logit is 0.1% larger"), edit=lambda x, t: x * 1.001)
RAISED = Change(for_later("Every logit is 10 higher"), edit=lambda x, t: x + 10)
LOWERED_TAIL = Change(for_later("Very unlikely tokens get a logit 2 lower"), edit=lowered_tail)

DOUBLED = Change(for_later("Every logit is doubled"), edit=lambda x, t: 2 * x)
SHUFFLED = Change(for_later("All tokens but the right one trade logits"), edit=shuffled_rivals)
STALE = Change(for_later("One position repeats the logits of the one before"), edit=one_stale_row)
SWAPPED = Change(for_later("The two likeliest tokens trade logits"), edit=swapped_top)
SMALL_BUG = Change(
    for_later("The mutant activation-format, in FP32"), Contender.of("activation-format")
)


@dataclass(frozen=True)
class Trap:
    _title: str
    fooled: Metric
    witness: Metric  # one that is not fooled
    harmless: Change
    bug: Change
    _lesson: str

    title = Translated()
    lesson = Translated()

    def values(self) -> list[list[float]]:
        """For the harmless change and for the bug: the fooled metric, and the witness."""
        reports = self.harmless.report(), self.bug.report()
        return [[float(self.fooled.of(each)), float(self.witness.of(each))] for each in reports]


TRAPS = {
    "agreement": Trap(
        for_later("Top-1"),
        *(AGREEMENT, MEAN_KL, IN_BF16, DOUBLED),
        for_later(
            "Agreement counts every near-tie as an error, and is blind to all but the winner."
        ),
    ),
    "perplexity": Trap(
        for_later("Perplexity"),
        *(PERPLEXITY, AGREEMENT, IN_BF16, SHUFFLED),
        for_later("Perplexity looks at one token in each row, the right one, and at no other."),
    ),
    "standard-error": Trap(
        for_later("Standard error"),
        *(SIGNIFICANCE, LARGEST_KL, WARMER, STALE),
        for_later(
            "Standard errors say how steady a change is, not how large. Damage to a single "
            "position is always one standard error, however bad it is."
        ),
    ),
    "kl": Trap(
        for_later("Mean KL"),
        *(MEAN_KL, LARGEST_KL, IN_E5M2, STALE),
        for_later(
            "A mean spreads one ruined position over all the sound ones. Look at the maximum too."
        ),
    ),
    "absolute": Trap(
        for_later("Absolute error"),
        *(ABSOLUTE, MEAN_KL, RAISED, SWAPPED),
        for_later(
            "Probabilities depend only on the gaps between logits, so a shared shift costs nothing."
        ),
    ),
    "relative": Trap(
        for_later("Relative error"),
        *(RELATIVE, MEAN_KL, IN_BF16, DOUBLED),
        for_later("Some logit always lies near 0, and dividing by it makes any error look huge."),
    ),
    "squared": Trap(
        for_later("Squared error"),
        *(SQUARED, AGREEMENT, LOWERED_TAIL, SWAPPED),
        for_later(
            "Squared error weighs all tokens alike, and nearly all of them are never chosen."
        ),
    ),
    "routes": Trap(
        for_later("Routes"),
        *(ROUTES, STEPS, IN_BF16, SMALL_BUG),
        for_later(
            "Routers have near-ties too. Changed routes measure an error's size, not its cause."
        ),
    ),
    "margin": Trap(
        for_later("Margin"),
        *(MARGIN, STEPS, IN_BF16, SMALL_BUG),
        for_later("Any small error flips only near-ties, and so a small bug does too."),
    ),
}


def evaluate_traps() -> Generator[float, None, dict[str, list[list[float]]]]:
    """Yields its progress, and returns every trap's values."""
    for done, change in enumerate((IN_BF16, SMALL_BUG)):
        for forced in teacher_forced_steps(change.contender, Contender.of(), TEXT):
            yield (done + forced.share_done) / 2
    return {name: trap.values() for name, trap in TRAPS.items()}
