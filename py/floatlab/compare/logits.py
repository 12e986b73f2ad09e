"""Compares two models' logits for one text: top tokens, perplexity, KL and a verdict."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from floatlab.compare.findings import Finding
from floatlab.compare.findings.logits import logits_findings
from floatlab.compare.measure.logits import LogitsFigures, Routes
from floatlab.compare.measure.metrics import Errors
from floatlab.compare.measure.positions import (
    BUFFER_COUNT,
    MASK_DEPTH,
    NO_TOKEN,
    Positions,
    measure_positions,
)
from floatlab.compare.verdict import Verdict, judge
from floatlab.compare.words.logits import lines
from floatlab.displayable import Displayable
from floatlab.errors import InputError
from floatlab.floats.arrays import Array, as_float64, as_numbers, namespace_of, to_host
from floatlab.floats.formats import BF16, FP16, FP32, FP64, Format, format_named
from floatlab.floats.rounding import round_to
from floatlab.i18n import _

MAX_POSITIONS = 1_000_000
_BLOCK = 2**18  # logits at a time, or one row if that is longer
_GPU_BLOCK = 2**22
_IGNORED_TARGETS = (-1, -100)  # the second is PyTorch's
_FEW_LOGITS = 16  # logits: so few may fit a narrow format by chance


@dataclass(frozen=True, eq=False)
class LogitsReport(LogitsFigures, Displayable):
    """The figures on two sides' logits, with a verdict, as text and as JSON."""

    value_findings: tuple[Finding, ...] = ()  # on the same two tensors, seen as plain numbers

    @cached_property
    def verdict(self) -> Verdict:
        return judge([*self.value_findings, *logits_findings(self)])

    def to_json(self) -> dict[str, object]:
        """The report as a dict, whose floats may be infinite or NaN."""
        return {
            "positions": self.rows,
            "vocabulary": self.vocabulary,
            "compared_positions": self.compared,
            "top1_agreement": self.top1_agreement,
            "flips": self.flips,
            "tied_flips": self.positions.tied_flips,
            "flips_by_margin": [band._asdict() for band in self.bands],
            **{f"kl_{name}": value for name, value in self.kl._asdict().items()},
            "perplexity": self.perplexity and self.perplexity.to_json(),
            "impossible_targets": dict(
                zip(("actual", "expected"), self.impossible_targets, strict=True)
            ),
            "unmatched_masks": int(self.positions.unmatched_masks.sum()),
            "logit_errors": self.errors.to_json(),
            "routes": self.routes and self.routes._asdict(),
            "logits_format": self.format.name,
            "logits_verdict": self.verdict.to_json(),
        }

    def __str__(self) -> str:
        verdict = _("Verdict on the logits: {answer}.").format(answer=self.verdict.label.lower())
        evidence = (f"  {sentence}" for sentence in self.verdict.evidence)
        return "\n".join([*lines(self), verdict, *evidence])


class LogitsTally:
    """Accumulates a report from blocks of whole rows, keeping a few numbers for each row."""

    def __init__(self, format: str | Format | None = None) -> None:
        """`format` is the narrowest that either side computed in. Leave it out unless it is known:
        a file's dtype says only how the logits were stored, and the values show that anyway.
        """
        self.stated = None if format is None else format_named(format)
        suspects = [self.stated] if self.stated else [BF16, FP16, FP32]
        self.fitting = [suspects, suspects]  # the formats that hold each side's logits, so far
        self.parts: list[Array] = []
        self.buffers: Array | None = None
        self.errors = Errors()
        self.rows = self.vocabulary = 0

    @np.errstate(invalid="ignore")  # a signalling NaN
    def add(self, actual: ArrayLike, expected: ArrayLike, targets: ArrayLike | None = None) -> None:
        """Add rows. The last axis is the vocabulary, and `targets` has each row's next token."""
        actual, expected = self.as_rows(as_numbers(actual), as_numbers(expected))
        xp = namespace_of(actual, expected)
        tokens = xp.asarray(_as_targets(targets, len(actual), self.vocabulary))
        step = max(1, (_BLOCK if xp is np else _GPU_BLOCK) // self.vocabulary)
        height = min(step, len(actual))
        if (
            self.buffers is None
            or self.buffers.shape[1] < height
            or namespace_of(self.buffers) is not xp
        ):
            self.buffers = xp.empty((BUFFER_COUNT, height, self.vocabulary))
        for start in range(0, len(actual), step):
            rows = slice(start, start + step)
            buffers = self.buffers[:, : len(tokens[rows])]
            for side, logits in enumerate((actual[rows], expected[rows])):
                buffers[side] = logits if xp is np else as_float64(logits, xp)
                self.fitting[side] = _formats_holding(self.fitting[side], buffers[side])
            self.parts.append(measure_positions(buffers, tokens[rows], self.errors))
        self.rows += len(actual)

    def as_rows(self, actual: Array, expected: Array) -> tuple[Array, Array]:
        if actual.shape != expected.shape:
            message = _("the logits have different shapes: {actual} and {expected}")
            raise InputError(message.format(actual=actual.shape, expected=expected.shape))
        width = actual.shape[-1] if actual.ndim else 1
        if width < 2:
            message = _(
                "logits need 2 or more tokens along their last axis, but the shape is {shape}"
            )
            raise InputError(message.format(shape=actual.shape))
        if self.vocabulary not in (0, width):
            message = _("these rows have {width:,} logits, and the earlier ones had {earlier:,}")
            raise InputError(message.format(width=width, earlier=self.vocabulary))
        if self.rows + actual.size // width > MAX_POSITIONS:
            raise InputError(_("more than {most:,} positions of logits").format(most=MAX_POSITIONS))
        self.vocabulary = width
        return actual.reshape(-1, width), expected.reshape(-1, width)

    def report(
        self, routes: Routes | None = None, layer_errors: Array | None = None
    ) -> LogitsReport:
        """The report on the rows so far. More may be added afterwards."""
        if not self.rows:
            raise InputError(_("there are no logits to compare"))
        self.parts = [np.concatenate(self.parts, axis=1)]
        fitting = (
            [*self.fitting[0], *self.fitting[1]] if self.errors.count >= _FEW_LOGITS else [FP32]
        )
        format = self.stated or max([FP64, *fitting], key=lambda each: each.epsilon)
        positions, errors = Positions.of(self.parts[0]), replace(self.errors)
        stated, stored = bool(self.stated), sum(format in side for side in self.fitting)
        return LogitsReport(
            positions, self.vocabulary, errors, format, stated, stored, routes, layer_errors
        )


def _formats_holding(formats: list[Format], logits: Array) -> list[Format]:
    """Those of the formats that hold the logits, as far as a sample shows."""
    sample = to_host(logits.ravel()[:: logits.size // 1000 | 1])  # odd, to miss a row's period
    sample = sample[abs(sample) < MASK_DEPTH]  # a mask may have been added in a wider format
    return [format for format in formats if (round_to(sample, format) == sample).all()]


def _as_targets(targets: ArrayLike | None, rows: int, vocabulary: int) -> Array:
    if targets is None:
        return np.full(rows, NO_TOKEN)
    tokens = to_host(as_float64(targets)).ravel()
    if len(tokens) != rows:
        message = _("there are {targets:,} targets for {rows:,} positions: give one for each")
        raise InputError(message.format(targets=len(tokens), rows=rows))
    ignored = (tokens[:, None] == _IGNORED_TARGETS).any(axis=1)
    known = (tokens >= 0) & (tokens < vocabulary) & (tokens == np.floor(tokens))
    if len(wrong := tokens[~(known | ignored)]):
        message = _(
            "the target {token:g} is not a token from 0 to {last:,}, nor -1 or -100 for none"
        )
        raise InputError(message.format(token=wrong[0], last=vocabulary - 1))
    return np.where(ignored, NO_TOKEN, tokens).astype(np.intp)


def compare_logits(
    actual: ArrayLike,
    expected: ArrayLike,
    targets: ArrayLike | None = None,
    *,
    format: str | Format | None = None,
) -> LogitsReport:
    """The report on two whole arrays, whose last axis is the vocabulary."""
    tally = LogitsTally(format)
    tally.add(actual, expected, targets)
    return tally.report()
