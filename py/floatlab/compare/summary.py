"""A report in sentences and small tables, which the terminal, the page and assert_close share."""

import math
from collections.abc import Iterator, Sequence

from floatlab.compare.comparison import Comparison
from floatlab.compare.measure.charts import rounded_up
from floatlab.compare.report import Report
from floatlab.compare.verdict import BUG
from floatlab.compare.words.evidence import distinguishing_digits
from floatlab.compare.words.logits import percent
from floatlab.floats.text import brief
from floatlab.i18n import _, clauses, listing, ngettext, titled
from floatlab.readers.tensors import quoted_name

TableRows = list[list[str]]  # the first row is the heading
_MAX_NAMES = 8
_MAX_ULP_BINS = 12


def headline(tensor: Comparison) -> str:
    """One tensor's verdict, in a word or two."""
    return _("No difference") if tensor.is_identical else tensor.verdict.label


def report_headline(report: Report) -> str:
    """The whole report's verdict, in a few words."""
    if not report.is_matched:
        return _("They do not match")
    is_identical = all(tensor.is_identical for tensor in report.tensors)
    text = _("No difference") if is_identical else report.verdict.label
    if report.verdict.answer != BUG and "less accurate" in report.failures:
        text = _("Less accurate")
    return _("{headline}, in the values shown").format(headline=text) if report.is_partial else text


def outcome(report: Report) -> str:
    """Whether the comparison as a whole passes, and if not, why."""
    reasons = {
        "unmatched": _("the two sides do not hold the same tensors"),
        "partial": _("only a part was compared"),
        "tolerance": _("values fail the rule"),
        "bug": _("the verdict is a bug"),
        "less accurate": _("one side is several times less accurate"),
        "nan": _("both sides hold NaN"),
        "doubt": _("rounding does not plainly explain the difference"),
    }
    if report.passed:
        return _("The comparison passes.")
    because = clauses(reasons[failure] for failure in report.failures)
    return _("The comparison fails: {reasons}.").format(reasons=because)


def mismatches(tensor: Comparison) -> list[str]:
    """Sentences on how many values fail the rule, and where."""
    scan, tolerance, count = tensor.scan, tensor.scan.tolerance, tensor.scan.mismatches.count
    parts = {
        "count": count,
        "total": scan.layout.size,
        "share": percent(count, scan.layout.size),
        "rule": tolerance.rule.name,
        "rtol": brief(tolerance.rtol, 6),
        "atol": brief(tolerance.atol, 6),
        "first": scan.layout.index(scan.mismatches.first),
        "last": scan.layout.index(scan.mismatches.last),
    }
    if not count:
        message = ngettext(
            "The {total:,} value passes the {rule} rule, at rtol {rtol} and atol {atol}.",
            "All {total:,} values pass the {rule} rule, at rtol {rtol} and atol {atol}.",
            scan.layout.size,
        )
        return [message.format(**parts)]
    message = ngettext(
        "{count:,} of {total:,} values fails the {rule} rule, at rtol {rtol} and atol {atol}: "
        "it is at {first}.",
        "{count:,} of {total:,} values ({share}) fail the {rule} rule, at rtol {rtol} and "
        "atol {atol}: the first at {first}, the last at {last}.",
        count,
    )
    if not scan.layout.shape:
        message = _("The value fails the {rule} rule, at rtol {rtol} and atol {atol}.")
    both_nan = 0 if tolerance.equal_nan else scan.both_nan
    specials = _("NaN on one side: {nan:,}. NaN on both: {both:,}. Unmatched infinities: {inf:,}.")
    counts = {"nan": scan.nan_mismatches, "both": both_nan, "inf": scan.inf_mismatches}
    sentences = [message.format(**parts), *[specials.format(**counts)] * any(counts.values())]
    if against_zero := [each.gap for each in scan.failing_worst if each.expected == 0]:
        hint = _("Where expected is 0, rtol does nothing: only an atol of {gap} would pass it.")
        sentences.append(hint.format(gap=brief(rounded_up(against_zero[0]))))
    if tensor.unused_format:
        hint = _("Those are the dtype's defaults. Give {format} as the format to get its own.")
        sentences.append(hint.format(format=tensor.unused_format.label))
    return sentences


def metrics(tensor: Comparison) -> dict[str, str]:
    errors = tensor.scan.errors
    named = {
        _("Normalised L2 error"): errors.normalised_l2,
        _("Largest gap"): errors.max_abs,
        _("Mean gap"): errors.mean_abs,
        _("Largest relative gap"): errors.max_rel,
    }
    if accuracy := tensor.accuracy:
        named |= {
            _("Actual against the reference"): accuracy.actual.normalised_l2,
            _("Expected against the reference"): accuracy.expected.normalised_l2,
            _("Their ratio"): accuracy.ratio,
        }
    return {name: brief(value) for name, value in named.items()}


def worst_rows(tensor: Comparison) -> TableRows:
    rows = [
        [
            str(tensor.scan.layout.index(each.place)),
            *map(distinguishing_digits, (each.actual, each.expected), tensor.formats),
            brief(each.gap),
        ]
        for each in tensor.scan.worst
    ]
    return [[_("Index"), _("Actual"), _("Expected"), _("Gap")], *rows]


def ulp_bins(tensor: Comparison) -> list[tuple[str, int]]:
    """The ULP histogram as (label, count), from the first used bin, merged to at most 12 bins."""
    bins = tensor.charts.ulps.bins if tensor.charts else []
    first = next((at for at, (_low, _high, count) in enumerate(bins) if at and count), len(bins))
    rest = bins[first:]
    group = math.ceil(len(rest) / (_MAX_ULP_BINS - 1)) or 1
    merged = [bins[:1], *(rest[at : at + group] for at in range(0, len(rest), group))]

    def name(low: int, high: int) -> str:
        ends = (f"{end}" if end < 10_000 else brief(end, 2) for end in dict.fromkeys((low, high)))
        return "–".join(ends)

    return [(name(run[0][0], run[-1][1]), sum(each[2] for each in run)) for run in merged if run]


def ulp_title(tensor: Comparison) -> str:
    format = tensor.charts and tensor.charts.ulps.format
    return _("{format} steps apart").format(format=format.label) if format else _("Apart by")


def frontier_caution(tensor: Comparison) -> str:
    if tensor.scan.unmatched.count or (
        tensor.scan.both_nan and not tensor.scan.tolerance.equal_nan
    ):
        return _("These are for the finite values: no tolerance passes the NaNs and infinities.")
    return _("These only describe this pair: any bug passes a tolerance that was fitted to it.")


def _name_list(names: Sequence[str]) -> str:
    shown = listing(map(quoted_name, names[:_MAX_NAMES]))
    more = len(names) - _MAX_NAMES
    return _("{names} and {more:,} more").format(names=shown, more=more) if more > 0 else shown


def overview(report: Report) -> Iterator[str]:
    """Sentences on which tensors fail, and which are unmatched or skipped."""
    if len(report.tensors) > 1:
        failing = [tensor for tensor in report.tensors if not tensor.passed]
        message = (
            _("{count:,} of {total:,} tensors fail the rule, and the first is {name}.")
            if failing
            else _("All {total:,} tensors pass the rule.")
            if report.is_matched
            else _("The {total:,} tensors that could be compared pass the rule.")
        )
        name = quoted_name(failing[0].name) if failing else ""
        yield message.format(count=len(failing), total=len(report.tensors), name=name)
        if (beyond := report.first_beyond_rounding) and beyond is not report.first_failing:
            message = _("The first that rounding does not plainly explain is {name}.")
            yield message.format(name=quoted_name(beyond.name))
        if worse := report.first_less_accurate:
            message = _("The first where one side is several times less accurate is {name}.")
            yield message.format(name=quoted_name(worse.name))
    if (jump := report.jump) and jump.before:
        message = _("The L2 error jumps at {name}, from at most {before} to {error}.")
        error = brief(jump.tensor.error, 2)
        yield message.format(
            name=quoted_name(jump.tensor.name), before=brief(jump.before, 2), error=error
        )
    if report.only_actual:
        yield _("Only actual has {names}.").format(names=_name_list(report.only_actual))
    if report.only_expected:
        yield _("Only expected has {names}.").format(names=_name_list(report.only_expected))
    for name, reason in list(report.skipped.items())[:_MAX_NAMES]:
        yield _("{name} was not compared: {reason}.").format(name=quoted_name(name), reason=reason)
    if len(report.skipped) > _MAX_NAMES:
        yield _("Nor were {names}.").format(names=_name_list(list(report.skipped)[_MAX_NAMES:]))


def _shape_text(tensor: Comparison) -> str:
    return "×".join(map(str, tensor.scan.layout.shape)) or "1"


def which_tensor(report: Report, tensor: Comparison) -> list[str]:
    return [_("For {name}.").format(name=quoted_name(tensor.name))] * (len(report.tensors) > 1)


def tensors_around_focus(report: Report, most: int) -> list[Comparison]:
    """At most that many tensors, from a little before the one to look at first."""
    start = min(report.tensors.index(report.focus) - most // 4, len(report.tensors) - most)
    return report.tensors[max(start, 0) :][:most]


def layers_title(shown: Sequence[Comparison], report: Report) -> str:
    if len(shown) == len(report.tensors):
        return _("Tensors")
    message = _("{shown} of the {total:,} tensors; the JSON report has them all")
    return message.format(shown=len(shown), total=len(report.tensors))


def layer_rows(tensors: Sequence[Comparison]) -> TableRows:
    rows = [
        [
            tensor.name if tensor.name.isprintable() else repr(tensor.name),
            _shape_text(tensor),
            f"{tensor.scan.mismatches.count:,}",
            brief(tensor.scan.errors.normalised_l2, 2),
            headline(tensor),
        ]
        for tensor in tensors
    ]
    return [[_("Tensor"), _("Shape"), _("Mismatches"), _("L2 error"), _("Verdict")], *rows]


def subject(tensor: Comparison) -> str:
    message = _("shape {shape}; actual is {actual}, expected is {expected}")
    text = message.format(
        shape=_shape_text(tensor), actual=tensor.dtypes[0], expected=tensor.dtypes[1]
    )
    return (
        _("{name}, {what}").format(name=quoted_name(tensor.name), what=text)
        if tensor.name
        else text
    )


def report_subject(report: Report) -> str:
    """What the headline is about: the focus, or else the unmatched tensors."""
    if not report.is_only_unmatched:
        return subject(report.focus)
    names = [*report.skipped, *report.only_actual, *report.only_expected]
    return _("at {names}").format(names=_name_list(names))


def diagnosis(report: Report) -> list[str]:
    """The lines of a failed assertion's message."""
    tensor = report.focus
    lines = [*overview(report)]
    if report.failures == ["unmatched"]:
        return lines
    if tensor.passed and "tolerance" in report.failures:
        tensor = report.first_failing or tensor
    first, *rest = mismatches(tensor)
    lines += [titled(quoted_name(tensor.name), first) if tensor.name else first, *rest]
    for index, actual, expected, gap in worst_rows(tensor)[1:2]:
        message = _("The worst is at {index}: {actual}, not {expected}, a gap of {gap}.")
        if not tensor.scan.layout.shape:
            message = _("It is {actual}, not {expected}, a gap of {gap}.")
        elif tensor.scan.unmatched.count:
            message = _("The worst is at {index}: {actual}, not {expected}.")
        lines.append(message.format(index=index, actual=actual, expected=expected, gap=gap))
    return [
        *lines,
        _("Verdict: {answer}.").format(answer=report.verdict.label.lower()),
        *(f"  {sentence}" for sentence in report.verdict.evidence),
    ]
