"""Revises a verdict by a rerun in a wider format, where rounding shrinks and a bug does not."""

from floatlab.compare.findings import Weight, finding
from floatlab.compare.findings.logits import is_wide, rerun_findings
from floatlab.compare.logits import LogitsReport
from floatlab.compare.verdict import BUG, CANNOT_TELL, ROUNDING, Verdict, judge


def needs_rerun(report: LogitsReport) -> bool:
    """Whether a run of both sides in FP32 could settle what this one could not."""
    differs = report.errors.max_abs or report.compared < report.rows
    return report.verdict.answer == CANNOT_TELL and bool(differs) and not is_wide(report.format)


def second_opinion(report: LogitsReport, rerun: LogitsReport) -> Verdict:
    """The verdict after `rerun`, which compares the same programs and text in a wider format."""
    if not needs_rerun(report):
        return report.verdict
    if rerun.verdict.answer == BUG:
        return judge([finding("stays", Weight.PROOF, format=rerun.format), *rerun.verdict.findings])
    is_identical = rerun.compared == rerun.rows and not rerun.errors.max_abs
    is_sound = is_identical or rerun.verdict.answer == ROUNDING
    doubts = () if is_sound else rerun.verdict.findings
    return judge([*rerun_findings(report, rerun, is_sound), *doubts])
