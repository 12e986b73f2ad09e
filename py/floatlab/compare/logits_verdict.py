"""Rounding or bug, from two sides' logits. A wrong answer is far worse than "cannot tell".

The yardstick is the step between neighbouring values of the format. Sound models differ by a few
steps at each position, whatever the format; a bug has a size of its own. docs/flips.md has the
measurements.
"""

from typing import TYPE_CHECKING

import numpy as np

from floatlab.compare.logits_words import rough
from floatlab.compare.metrics import quotient
from floatlab.compare.verdict import BUG, CANNOT_TELL, ROUNDING, Verdict, verdict
from floatlab.floats.arrays import Array
from floatlab.floats.formats import FP32, Format
from floatlab.floats.text import brief
from floatlab.i18n import _, ngettext
from floatlab.stats.percentiles import percentile

if TYPE_CHECKING:
    from floatlab.compare.logits import LogitsReport

FEW_LOGITS, FEW_POSITIONS = 64, 32
GROSS = 0.4  # of the spread of the logits: 4-bit weights can make an error of 0.25
BEYOND_STORAGE = 2  # steps: an error under this may be all that the format allows
STRAY = 6  # times the usual limit: a position beyond that stands out
SPIKE = 8  # times the later errors: a changed expert hits its own position hardest
WORSE_LOSS, SURE = 0.05, 0.999  # nats, which is 5% of perplexity, and how sure of that to be


def is_wide(format: Format) -> bool:
    return format.epsilon <= FP32.epsilon


class Noise:
    """The errors of the compared positions, in steps of the format and against the logits."""

    @np.errstate(all="ignore")
    def __init__(self, report: "LogitsReport") -> None:
        positions, self.format = report.positions, report.format
        self.places = np.flatnonzero(positions.compared & np.isfinite(positions.error))
        error, spread = positions.error[self.places], positions.spread[self.places]
        step = np.maximum(
            positions.binade[self.places] * self.format.epsilon, self.format.smallest_subnormal
        )
        self.error, self.step = error, step
        self.steps, self.shifts = error / step, abs(positions.shift[self.places]) / step
        self.usual_spread = median(spread)
        self.shares = np.where(error > 0, error / np.maximum(spread, self.usual_spread), 0.0)
        self.usual_steps, self.usual_share = median(self.steps), median(self.shares)
        # Narrow formats add in FP32. In wide ones a long sum rounds at each term, and costs more.
        self.plausible, self.ceiling = (32, 400) if is_wide(self.format) else (6, 20)

    @property
    def is_calm(self) -> bool:
        """Of the positions that differ, nine in ten are plausible, and none is far beyond."""
        differing = self.steps[self.steps > 0]
        return not len(differing) or (
            percentile(differing, 90) <= self.plausible
            and differing.max() <= STRAY * self.plausible
        )

    @property
    @np.errstate(all="ignore")
    def storings(self) -> float:
        """The squared error, in units of what rounding to the format once costs: step² / 12."""
        error, step = self.error[self.error > 0], self.step[self.error > 0]
        return quotient(12 * float(error @ error), float(step @ step))

    @property
    def jump(self) -> int:
        """Where the error first gets beyond what is plausible, or else where it is largest."""
        beyond = self.steps > self.plausible
        return int((beyond if beyond.any() else self.steps).argmax())

    @property
    def begins_with_a_jump(self) -> bool:
        """Calm, then a spike, then its echo: what one changed expert leaves behind."""
        return bool(self.steps[self.jump] > SPIKE * median(self.steps[self.jump :]))

    @property
    def sentence(self) -> str:
        message = _(
            "The usual error of a logit is {steps} steps of {format}, which is {share} of the "
            "logits' spread."
        )
        if not self.usual_steps:
            return _("At half or more of the positions, the two sides agree exactly.")
        steps, part = rough(self.usual_steps), self.usual_share
        share = f"{rough(100 * part)}%" if part >= 1e-4 else brief(part, 2)
        return message.format(steps=steps, format=self.format.label, share=share)


def median(values: Array) -> float:
    values = values[~np.isnan(values)]
    return percentile(values, 50) if len(values) else 0.0


def judge(report: "LogitsReport") -> Verdict:
    found = on_errors(report) if report.errors.count else verdict(CANNOT_TELL)
    if not (special := on_missing(report) or on_masks(report)):
        return found
    if found.answer == BUG:
        return verdict(BUG, *found.evidence, special.evidence[0])
    return special


def on_missing(report: "LogitsReport") -> Verdict | None:
    positions = report.positions
    if report.compared == report.rows:
        return None
    one_sided = ~positions.compared & (positions.actual_top != positions.expected_top)
    if not one_sided.any():
        message = _("Neither side has a distribution at position {place:,}: both may be broken.")
        return verdict(CANNOT_TELL, message.format(place=positions.compared.argmin()))
    fact = _("Only one side has a distribution at position {place:,}.")
    fact = fact.format(place=one_sided.argmax())
    if report.format.exponent_bits < FP32.exponent_bits:
        why = _("A sound program can overflow {format}, and a bug can make NaN too.")
        return verdict(CANNOT_TELL, fact, why.format(format=report.format.label))
    why = _("Look for an overflow, a division by 0 or memory that was never written.")
    return verdict(BUG, fact, why)


def on_masks(report: "LogitsReport") -> Verdict | None:
    positions = report.positions
    if not positions.unmatched_masks.any():
        return None
    shares = np.where(positions.unmatched_masks > 0, positions.masked_share, -1.0)
    message = _(
        "At position {place:,}, one side masks tokens to which the other gives a probability "
        "of {share}."
    )
    fact = message.format(place=shares.argmax(), share=brief(shares.max(), 2))
    if shares.max() > 0.5 and not positions.ties[shares.argmax()]:
        return verdict(BUG, fact, _("Rounding does not mask likely tokens."))
    why = _("Padding or a top-k cut can do that, and so can a wrong mask.")
    return verdict(CANNOT_TELL, fact, why)


def on_errors(report: "LogitsReport") -> Verdict:
    if not report.errors.max_abs:
        message = _(
            "The logits are identical, so there is no difference to judge. That clears neither "
            "side of a bug that they share, or that this input does not reach."
        )
        return verdict(CANNOT_TELL, message)
    noise = Noise(report)
    if report.errors.count < FEW_LOGITS or not noise.usual_spread:
        why = _("So few distinct logits are too little to judge by: compare a longer text.")
        return verdict(CANNOT_TELL, why)
    if reason := sign_of_bug(report, noise):
        return verdict(BUG, noise.sentence, reason, on_flips(report))
    if reason := sign_of_rounding(noise, report.stored_sides):
        return verdict(ROUNDING, noise.sentence, reason, on_flips(report))
    return verdict(CANNOT_TELL, noise.sentence, doubt(report, noise), on_flips(report))


def sign_of_bug(report: "LogitsReport", noise: Noise) -> str:
    format = report.format
    if format.bits <= 8:  # there, rounding alone can change everything
        return ""
    gross = (noise.shares > GROSS) & (noise.steps > BEYOND_STORAGE)
    if gross.mean() > 0.5:
        return _("That is another answer altogether, and beyond even coarse quantisation.")
    # In 16 bits, a changed expert or a touchy position can make a few gross errors.
    is_calm = is_wide(format) and noise.usual_steps <= noise.plausible
    are_many = gross.sum() > max(3, len(gross) / 10) and noise.usual_share < GROSS / 5
    if gross.any() and (is_calm or are_many):
        return ngettext(
            "Yet at {count:,} position, {place:,}, the error is about as large as the logits.",
            "Yet at {count:,} positions, first at {place:,}, the error is about as large as the "
            "logits.",
            int(gross.sum()),
        ).format(count=gross.sum(), place=noise.places[gross.argmax()])
    if not report.format_is_stated:
        return ""
    if noise.usual_steps > noise.ceiling and not (
        noise.begins_with_a_jump and noise.usual_share < 0.01
    ):
        message = _("A sound model in {format} stays well under {ceiling} steps.")
        return message.format(format=format.label, ceiling=noise.ceiling)
    if (perplexity := report.perplexity) and noise.usual_steps > BEYOND_STORAGE:
        low, high = perplexity.loss_interval(SURE)
        if low > WORSE_LOSS or high < -WORSE_LOSS:
            message = _(
                "Perplexity moves from {expected} to {actual}, which is more than chance and more "
                "than rounding costs."
            )
            return message.format(
                expected=brief(perplexity.expected), actual=brief(perplexity.actual)
            )
    return ""


def is_shifted(noise: Noise) -> bool:
    """A shift that rounding makes is of a size with the rest of the error."""
    return median(noise.shifts) > STRAY * max(noise.usual_steps, noise.plausible)


def sign_of_rounding(noise: Noise, sides: int) -> str:
    if is_shifted(noise):
        return ""
    if is_wide(noise.format) and noise.is_calm:
        return _("No position stands out, so any bug here is no larger than the rounding.")
    is_stored = sides > 0 and noise.storings <= sides + 0.5 and noise.steps.max() <= STRAY
    if is_stored and len(noise.steps) >= FEW_POSITIONS:  # a bug may spare a few
        message = _(
            "Merely storing the logits in {format} explains most of it, and no position stands "
            "out. A smaller bug would show only in a wider format."
        )
        return message.format(format=noise.format.label)
    return ""


def doubt(report: "LogitsReport", noise: Noise) -> str:
    """Why neither answer is safe, and what would settle it."""
    if is_shifted(noise):
        message = _(
            "Whole rows are shifted, which changes no probability: one side may hold "
            "log-probabilities. If so, take log-softmax of both."
        )
    elif is_masked_by_noise(noise):
        message = _(
            "Rounding in {format} does that much, but a small bug would hide under it. To settle "
            "it, run both sides in FP32: rounding shrinks there, and a bug does not."
        )
    elif noise.usual_steps <= noise.plausible or noise.begins_with_a_jump:
        message = _(
            "The error jumps at position {place:,}, and reaches {worst} steps. A rounding that "
            "changed an expert does that, and so does a bug that few inputs reach."
        )
    elif report.format_is_stated:
        message = _(
            "That is a lot for {format}. Long sums or a touchy model can do it, and so can a "
            "small bug."
        )
    else:
        message = _(
            "That is a lot for {format}, but quantised weights or a narrower step inside would "
            "explain it. If there are none, state the format."
        )
    place, worst = noise.places[noise.jump], rough(noise.steps.max())
    return message.format(format=noise.format.label, place=place, worst=worst)


def is_masked_by_noise(noise: Noise) -> bool:
    """Whether a narrow format's honest noise is all that shows. Changed experts are part of it."""
    return (
        not is_wide(noise.format)
        and noise.usual_steps <= noise.plausible
        and noise.shares.max(initial=0) <= GROSS
    )


def on_flips(report: "LogitsReport") -> str:
    if not report.flips:
        return _("No top token changed.")
    return ngettext(
        "The {count:,} flip is at a top-two margin of {widest}.",
        "The {count:,} flips are at top-two margins of up to {widest}.",
        report.flips,
    ).format(count=report.flips, widest=brief(report.widest_flip, 2))


def needs_rerun(report: "LogitsReport") -> bool:
    """Whether a run of both sides in FP32 could settle what this one could not."""
    differs = report.errors.max_abs or report.compared < report.rows
    return report.verdict.answer == CANNOT_TELL and bool(differs) and not is_wide(report.format)


def second_opinion(report: "LogitsReport", rerun: "LogitsReport") -> Verdict:
    """`rerun` compares the same two programs on the same text, with both in a wider format."""
    if not needs_rerun(report):
        return report.verdict
    noise, wide = Noise(report), rerun.format.label
    is_same = rerun.compared == rerun.rows and not rerun.errors.max_abs
    if rerun.verdict.answer == BUG:
        lead = _("The difference stays with both sides in {format}, so it is not rounding.")
        return verdict(BUG, lead.format(format=wide), *rerun.verdict.evidence)
    if not (is_same or rerun.verdict.answer == ROUNDING):
        lead = _("With both sides in {format} it is still in doubt.")
        return verdict(CANNOT_TELL, lead.format(format=wide), *rerun.verdict.evidence)
    if is_same:
        lead = _("With both sides in {format}, the difference vanishes.").format(format=wide)
    elif not report.errors.max_abs:
        lead = _("With both sides in {format}, they agree.").format(format=wide)
    else:
        shrinks = quotient(report.errors.rms, rerun.errors.rms)
        lead = _("With both sides in {format}, the difference is {times} times smaller.")
        lead = lead.format(format=wide, times=rough(shrinks))
    if on_missing(report) or on_masks(report) or not is_masked_by_noise(noise):
        why = _(
            "So it comes from {format}, but it is more than a little rounding: an overflow, or "
            "too few digits for this model."
        )
        return verdict(CANNOT_TELL, lead, why.format(format=report.format.label))
    why = _("Rounding shrinks with the format's step, and a bug does not.")
    return verdict(ROUNDING, lead, why, noise.sentence, on_flips(report))
