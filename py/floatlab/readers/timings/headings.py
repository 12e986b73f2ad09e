"""Infers from a heading whether numbers are times or rates. A mistake would reverse a verdict."""

import re
from collections.abc import Sequence

from floatlab.readers.timings.series import TIME, UNIT, in_english, is_rate, unit_named

_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
# A setting, "at 100 qps" or "5 s of warm-up"; a place; other meanings of "second", "min" and "h".
_NOT_A_UNIT = re.compile(
    rf"(?<![\w.])[\d.]++ ?({UNIT})\b|\bus[ -](east|west|central)"
    r"|^\W*(the )?second\b|(?<![a-z(\[/])(?<!per.)(?<!\bin )(min|h)\b"
)
_COUNT = "toks?|tokens|imgs?|images|ops|requests|samples|[kmg]i?b"
_COUNT_THEN_SECOND = re.compile(rf"\b({_COUNT})[ -](?=s\b|sec\b)")  # tok_s
_UNIT = re.compile(rf"(?<![a-z\d'’])({UNIT})(?![a-z\d])")
# After another word, these may have lost a "per": step_s, request(s), ops_ms.
_MAYBE_PER = re.compile(
    rf"\w[ .-]?\b(?<!\bin )(s|sec|second|minute|hr|hour)\b|\w\(s\)|\b({_COUNT})[ -]({TIME})\b"
)
_TIME_WORDS = re.compile(
    r"\b((run|wall|cpu)?times?|timings?|latenc(y|ies)|durations?|elapsed|delay|wall ?clock"
    r"|rtt|ttf[tb]|tpot|itl)\b|延迟|延时|时延|耗时|用时|时间|时长"
)
_RATE_WORDS = re.compile(r"throughput|bandwidth|\b[kmg]?(iops|bps|hz)\b|吞吐|带宽|速率|帧率")
_EITHER_WORDS = re.compile(r"speed|faster|score|factor|ratio\b|rate\b|(/|\bper) ?time|速度")
_INVERSE = re.compile(r"\b1 ?/|inverse|\^ ?-1|⁻¹|s-1\b")


def read_heading(lines: Sequence[str]) -> tuple[str, bool]:
    """The numbers' unit, or "", and whether it is known if they are times or rates.

    The last line decides. A title above it may add only the unit.
    """
    unit, kind = _read_line(lines[-1])
    if not unit and kind != "rates":
        titles = map(_read_line, reversed(lines[:-1]))
        unit = next((named for named, said in titles if named and said == "times"), "")
    return unit or ("/s" if kind == "rates" else ""), bool(kind)


def _read_line(line: str) -> tuple[str, str]:
    """Its unit, and "times" or "rates". Either is "" if the line leaves it open."""
    whole = _CAMEL_HUMP.sub(" ", in_english(line)).lower().replace("_", " ")
    words = _COUNT_THEN_SECOND.sub(r"\1/", _NOT_A_UNIT.sub(" ", whole))
    units = set(map(unit_named, _UNIT.findall(words)))
    if len(units) > 1 or _INVERSE.search(whole):
        return "", ""
    unit = units.pop() if units else ""
    timed, rated = _TIME_WORDS.search(words), is_rate(unit) or _RATE_WORDS.search(words)
    if rated:
        agree = not timed and (is_rate(unit) or not unit)
        return unit, "rates" if agree else ""
    if unit:
        return unit, "times" if timed or not _MAYBE_PER.search(words) else ""
    return "", "times" if timed and not _EITHER_WORDS.search(words) else ""
