"""Rounding or bug, from two sides' logits."""

from typing import TYPE_CHECKING

import numpy as np

from floatlab.compare.verdict import BUG, CANNOT_TELL, ROUNDING, Verdict
from floatlab.floats.text import brief
from floatlab.i18n import _

if TYPE_CHECKING:
    from floatlab.compare.logits import LogitsReport


def judge(report: "LogitsReport") -> Verdict:
    positions = report.positions
    if report.compared < report.rows or positions.unmatched_masks.any():
        return Verdict(CANNOT_TELL, (_("Some logits are NaN, or masked on one side only."),))
    if not report.errors.max_abs:
        return Verdict(CANNOT_TELL, (_("The logits are identical: there is nothing to explain."),))
    with np.errstate(all="ignore"):
        steps = np.sort(positions.error / positions.size) / report.format.epsilon
    message = _("The usual error is {steps} steps of {format}.")
    usual = steps[len(steps) // 2]
    evidence = (message.format(steps=brief(usual, 2), format=report.format.label),)
    if usual * report.format.epsilon > 0.2:
        return Verdict(BUG, evidence)
    return Verdict(ROUNDING if steps[-1] < 4 else CANNOT_TELL, evidence)
