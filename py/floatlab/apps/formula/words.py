"""A formula's reading in words: beside each line, under its editor, and as one sentence."""

import math
from collections.abc import Mapping
from os.path import commonprefix

from markupsafe import Markup

from floatlab.apps.kit.editor import Annotation, line_link
from floatlab.apps.kit.markup import about, join, minus, note, say, sentence, tag, tinted
from floatlab.experiments.formulas.readings import (
    LineReading,
    Reading,
    Sample,
    differ_on_paper,
    digits_lost,
    digits_of,
)
from floatlab.floats.formats import Format
from floatlab.floats.text import brief
from floatlab.i18n import _, ngettext


def worse_side(readings: Mapping[str, Reading], format: Format) -> str | None:
    """The side with the larger error, if it has lost a digit."""
    errors = {side: each["error"] for side, each in readings.items() if "error" in each}
    losing = [side for side, error in errors.items() if digits_lost(error, format)]
    return max(losing, key=lambda x: min(math.inf, errors[x]), default=None)


def annotations(reading: Reading, format: Format, is_worse: bool) -> list[Annotation]:
    if "problem" in reading:
        message, line = reading["problem"]
        return [Annotation(line, message)] if line else []
    return [
        Annotation(
            line["number"],
            "".join(_among(_shown(line["value"], format), line)),
            "culprit" if is_worse and line["number"] == reading["guilty"] else "value",
            _remark(line, format),
        )
        for line in reading["lines"]
        if line["count"]
    ]


def _among(text: str, sample: Sample) -> list[str]:
    """The text of a sample, with dots for the rest of its array."""
    if sample["count"] == 1:
        return [text]
    is_first, is_last = sample["index"] == 0, sample["index"] == sample["count"] - 1
    return ["[" if is_first else "[…, ", text, "]" if is_last else ", …]"]


def _shown(value: float, format: Format) -> str:
    """With one digit more than the format keeps, so that a rounding error can be seen."""
    return minus(brief(value, min(digits_of(format) + 1, 17)))


def _remark(line: LineReading, format: Format) -> str:
    if "overflow" in line["events"]:
        return _("overflows")
    if not (lost := round(min(digits_of(format), line["digits_lost"]))):
        return ""
    if "underflow" in line["events"]:
        return _("underflows")
    return ngettext("loses {n} digit", "loses {n} digits", lost).format(n=lost)


def result_line(reading: Reading, format: Format) -> Markup:
    """The result beside the exact one, and a pip for each of the format's digits."""
    result = reading["result"]
    value, exact = (_shown(x, format) for x in (result["value"], result["exact"]))
    same = len(commonprefix([value, exact]))  # noqa: RUF071
    marked = join(value[:same], value[same:] and tag("mark", value[same:]))
    return join(
        tag("p", "= ", _among(marked, result), class_="result" + " long" * (len(value) > 16)),
        note(say(_("exact: {exact}"), exact=tinted(_among(exact, result), "truth"))),
        "error" in reading and _digits_right(reading["error"], format),
    )


def _digits_right(error: float, format: Format) -> Markup:
    total = digits_of(format)
    right = total - digits_lost(error, format)
    pips = (tag("i", class_=None if n < right else "lost") for n in range(total))
    text = _("digits right: {right} of {total}").format(right=right, total=total)
    return tag("p", tag("span", pips, class_="pips", aria_hidden="true"), text, class_="digits")


def story(readings: Mapping[str, Reading], format: Format) -> Markup:
    lost = {side: digits_lost(x["error"], format) for side, x in readings.items() if "error" in x}
    parts = [_no_answer(side, reading) for side, reading in readings.items() if side not in lost]
    if worse := worse_side(readings, format):
        parts.append(_blame(worse, readings[worse], format))
    is_same_formula = len(lost) < len(readings) or not differ_on_paper(
        readings["a"], readings["b"], format
    )
    if not is_same_formula:
        message = _("Even in exact arithmetic {a} and {b} differ, so each is judged by itself.")
        parts.append(say(message, a=name_of("a"), b=name_of("b")))
    elif worse:
        parts += [_rival(side, lost[worse] - lost[side]) for side in lost if side != worse]
    if lost and not worse:
        both = _("On these inputs neither formula loses a digit of {format}.")
        one = _("On these inputs the other formula loses no digit of {format}.")
        parts.append(say(both if len(lost) == len(readings) else one, format=format.label))
    return sentence(*parts)


def _rival(side: str, gain: int) -> Markup:
    better = ngettext("{name} keeps {n} more digit.", "{name} keeps {n} more digits.", gain)
    return say(better if gain else _("{name} does no better."), name=name_of(side), n=gain)


def name_of(side: str) -> Markup:
    return tinted(side.upper(), side, series=side.upper())


def _link(side: str, line: int) -> Markup:
    return line_link(_("line {n}").format(n=line), f"edit:{side}", line)


def _no_answer(side: str, reading: Reading) -> Markup:
    if "problem" not in reading:
        message = _("{name} has no finite answer on these inputs, even in exact arithmetic.")
        return say(message, name=name_of(side))
    message, line = reading["problem"]
    text = _("{name} stops at {line}: {message}.") if line else _("{name} stops: {message}.")
    return say(text, name=name_of(side), line=_link(side, line), message=message.rstrip("."))


def _blame(side: str, reading: Reading, format: Format) -> Markup:
    line = next((each for each in reading["lines"] if each["number"] == reading["guilty"]), None)
    if line is None:
        return say(_("{name} loses its digits a little at a time."), name=name_of(side))
    events, size = line["events"], abs(line["exact"])
    if line["number"] == reading["first_line"] and {"overflow", "underflow"} & {*events}:
        message = _("{name} meets a number that {format} cannot hold: {exact} becomes {value}.")
    elif "overflow" in events and format.largest < size < math.inf:
        message = _(
            "{name} overflows at {line}: it should give {large}, and {format} holds nothing above "
            "{largest}."
        )
    elif "overflow" in events:
        message = _(
            "{name} overflows at {line}: a number on the way is too large to hold, and {format} "
            "ends at {largest}."
        )
    elif "underflow" in events:
        message = _(
            "{name} underflows at {line}: below {smallest}, {format} keeps fewer and fewer digits, "
            "and then only 0."
        )
    elif "cancellation" in events:
        message = _(
            "{name} loses its digits at {line}, by cancellation: nearly equal numbers are "
            "subtracted, so the digits that they share vanish and their rounding errors remain."
        )
    elif "absorption" in events:
        message = _(
            "{name} loses its digits at {line}, by absorption: a term is so much smaller than the "
            "total that {format} rounds the sum back to what it was."
        )
    else:
        message = _(
            "{name} loses the most at {line}, which gives {value} in place of {exact}: errors pile "
            "up or are magnified there."
        )
    return say(
        message,
        name=name_of(side),
        line=_link(side, line["number"]),
        value=_shown(line["value"], format),
        exact=_shown(line["exact"], format),
        large=about(round(line["exact"], 0)),
        format=format.label,
        largest=about(format.largest),
        smallest=about(format.smallest_normal, 2),
    )
