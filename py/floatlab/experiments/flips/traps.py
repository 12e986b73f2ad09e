"""For each metric, a harmless change that it rates as worse than a bug."""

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


def _perplexity_gap(report: LogitsReport) -> float:
    assert report.perplexity
    return round(abs(report.perplexity.difference), 9)  # below that is our own rounding


def _standard_errors(report: LogitsReport) -> float:
    assert report.perplexity
    return abs(report.perplexity.loss_difference) / report.perplexity.loss_standard_error


def _changed_routes(report: LogitsReport) -> float:
    assert report.routes
    return report.routes.changed


_AGREEMENT = Metric(
    for_later("Same top token"), lambda r: r.top1_agreement, True, more_is_better=True
)
_PERPLEXITY = Metric(for_later("Change of perplexity"), _perplexity_gap)
_SIGNIFICANCE = Metric(for_later("Change of perplexity, in standard errors"), _standard_errors)
_MEAN_KL = Metric(for_later("Mean KL divergence"), lambda r: round(r.kl.mean, 12))
_LARGEST_KL = Metric(for_later("Largest KL divergence"), lambda r: r.kl.max)
_ABSOLUTE = Metric(for_later("Largest absolute error"), lambda r: r.errors.max_abs)
_RELATIVE = Metric(for_later("Largest relative error"), lambda r: r.errors.max_rel)
_SQUARED = Metric(for_later("Mean squared error"), lambda r: r.errors.mean_squared)
_ROUTES = Metric(for_later("Changed expert routes"), _changed_routes)
_MARGIN = Metric(for_later("Widest margin that flipped"), lambda r: r.widest_flip)
_STEPS = Metric(for_later("Usual error, in steps of the format"), lambda r: Noise(r).usual_steps)


@dataclass(frozen=True)
class Change:
    """Another version of the model, or an edit to the FP32 version's logits."""

    _summary: str
    contender: Contender = Contender.of()  # noqa: RUF009
    edit: Callable[[Array, Array], Array] | None = None  # of the logits, given the targets

    summary = Translated()

    def report(self) -> LogitsReport:
        forced = _against_fp32(self.contender)
        if not self.edit:
            return forced.report
        targets = np.array(forced.tokens[1:])
        return compare_logits(self.edit(forced.expected.copy(), targets), forced.expected, targets)


@cache
def _against_fp32(contender: Contender) -> ForcedRun:
    return teacher_forced(contender, Contender.of(), TEXT)


def _shuffled_rivals(logits: Array, targets: Array) -> Array:
    for row, target in zip(logits, targets, strict=True):
        rivals = np.arange(len(row)) != target
        row[rivals] = np.roll(row[rivals], 1)
    return logits


def _one_stale_row(logits: Array, targets: Array) -> Array:
    logits[128] = logits[127]
    return logits


def _lowered_tail(logits: Array, targets: Array) -> Array:
    return np.where(logits < logits.max(axis=1, keepdims=True) - 10, logits - 2, logits)


def _swapped_top(logits: Array, targets: Array) -> Array:
    top = np.argsort(-logits, axis=1, kind="stable")[:, :2]
    rows = np.arange(len(logits))[:, None]
    logits[rows, top] = logits[rows, top[:, ::-1]]
    return logits


_IN_BF16 = Change(for_later("The same model, in BF16"), Contender.of(format="bf16"))
_IN_E5M2 = Change(for_later("The logits are stored in E5M2"), edit=lambda x, t: round_to(x, "e5m2"))
_WARMER = Change(for_later("Every logit is 0.1% larger"), edit=lambda x, t: x * 1.001)
_RAISED = Change(for_later("Every logit is 10 higher"), edit=lambda x, t: x + 10)
_LOWERED_TAIL = Change(for_later("Very unlikely tokens get a logit 2 lower"), edit=_lowered_tail)

_DOUBLED = Change(for_later("Every logit is doubled"), edit=lambda x, t: 2 * x)
_SHUFFLED = Change(for_later("All tokens but the right one trade logits"), edit=_shuffled_rivals)
_STALE = Change(for_later("One position repeats the logits of the one before"), edit=_one_stale_row)
_SWAPPED = Change(for_later("The two likeliest tokens trade logits"), edit=_swapped_top)
_SMALL_BUG = Change(
    for_later("The mutant activation-format, in FP32"), Contender.of("activation-format")
)


@dataclass(frozen=True)
class Trap:
    """A metric, and a harmless change and a bug that it ranks the wrong way round."""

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
        *(_AGREEMENT, _MEAN_KL, _IN_BF16, _DOUBLED),
        for_later(
            "Agreement counts every near-tie as an error, and is blind to all but the winner."
        ),
    ),
    "perplexity": Trap(
        for_later("Perplexity"),
        *(_PERPLEXITY, _AGREEMENT, _IN_BF16, _SHUFFLED),
        for_later("Perplexity looks at one token in each row, the right one, and at no other."),
    ),
    "standard-error": Trap(
        for_later("Standard error"),
        *(_SIGNIFICANCE, _LARGEST_KL, _WARMER, _STALE),
        for_later(
            "Standard errors say how steady a change is, not how large. Damage to a single "
            "position is always one standard error, however bad it is."
        ),
    ),
    "kl": Trap(
        for_later("Mean KL"),
        *(_MEAN_KL, _LARGEST_KL, _IN_E5M2, _STALE),
        for_later(
            "A mean spreads one ruined position over all the sound ones. Look at the maximum too."
        ),
    ),
    "absolute": Trap(
        for_later("Absolute error"),
        *(_ABSOLUTE, _MEAN_KL, _RAISED, _SWAPPED),
        for_later(
            "Probabilities depend only on the gaps between logits, so a shared shift costs nothing."
        ),
    ),
    "relative": Trap(
        for_later("Relative error"),
        *(_RELATIVE, _MEAN_KL, _IN_BF16, _DOUBLED),
        for_later("Some logit always lies near 0, and dividing by it makes any error look huge."),
    ),
    "squared": Trap(
        for_later("Squared error"),
        *(_SQUARED, _AGREEMENT, _LOWERED_TAIL, _SWAPPED),
        for_later(
            "Squared error weighs all tokens alike, and nearly all of them are never chosen."
        ),
    ),
    "routes": Trap(
        for_later("Routes"),
        *(_ROUTES, _STEPS, _IN_BF16, _SMALL_BUG),
        for_later(
            "Routers have near-ties too. Changed routes measure an error's size, not its cause."
        ),
    ),
    "margin": Trap(
        for_later("Margin"),
        *(_MARGIN, _STEPS, _IN_BF16, _SMALL_BUG),
        for_later("Any small error flips only near-ties, and so a small bug does too."),
    ),
}


def evaluate_traps() -> Generator[float, None, dict[str, list[list[float]]]]:
    """Yield the fraction done, and return every trap's values."""
    for done, change in enumerate((_IN_BF16, _SMALL_BUG)):
        for forced in teacher_forced_steps(change.contender, Contender.of(), TEXT):
            yield (done + forced.share_done) / 2
    return {name: trap.values() for name, trap in TRAPS.items()}
