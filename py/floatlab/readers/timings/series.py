"""One benchmark's runs as a file gives them, and the units that they come in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from floatlab.floats.arrays import Array

SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
TOKEN_RATE = "tok/s"
_TIMES = {
    "ns": "ns|nsecs?|nanos(?:econds?)?",
    "µs": "[uµμ]s(?:ecs?)?|micros(?:econds?)?",
    "ms": "ms|msecs?|millis(?:econds?)?",
    "s": "s|secs?|seconds?",
    "min": "mins?|minutes?",
    "h": "h|hrs?|hours?",
}
TIME = "|".join(_TIMES.values())
PER = "(?: ?/ ?|[ _-]per[ _-])"
_SPELLINGS = _TIMES | {
    TOKEN_RATE: f"(?:t|toks?|tokens?){PER}(?:{_TIMES['s']})|tps",
    "tok/min": f"(?:t|toks?|tokens?){PER}(?:{_TIMES['min']})|tpm",
    "req/min": "rpm",
}
UNIT = f"[a-z]*{PER}(?:{TIME})|[fqrt]ps|[rt]pm|[gt]?flops|{TIME}"

_HAN = "[\u4e00-\u9fff]"
_CHINESE = {  # in this order; 秒 is also part of other words, such as 秒杀, a flash sale
    "(?:(?<=[耗用延]时)|(?<=时[间延长])|(?<=延迟)) ?/": "(",  # 耗时/秒 is a time, in seconds
    "[纳納]秒": "ns",
    "微秒": "µs",
    "毫秒": "ms",
    rf"(?<=每)秒[钟鐘]?|秒[钟鐘]?(?=[数为计内每]|(?!{_HAN}))": "s",
    rf"分[钟鐘]|(?<=[(/每])分(?!{_HAN})": "minutes",
    "小[时時]": "hours",
    "个?词元": "tok",
    "个?请求(?=数? ?[/每])|(?<=/)请求": "req",
    "[次个条张帧](?= ?[/每])|(?<=/)[次个条张帧步]": "item",
}


@dataclass(frozen=True, eq=False)
class Series:
    values: Array
    unit: str = ""  # one of SECONDS, a rate such as "tok/s", or "" if the file does not say
    name: str = ""
    job: str = ""  # what was run, where the file says: only like jobs can be compared
    exit_codes: frozenset[str] = frozenset()
    heading: str = ""  # the line right above a list
    unclear: bool = False  # whether it leaves open if these are times or rates
    notes: Sequence[str] = ()  # on what was not read as timings


def in_english(text: str) -> str:
    """Chinese units, such as 毫秒 and 每秒词元数, respelled for the patterns above."""
    if text.isascii():
        return text
    for chinese, english in _CHINESE.items():
        text = re.sub(chinese, f"\0{english}", text)
    text = re.sub(f"每\0({TIME})(?:生成|处理)?的? ?\0?(tok)(?:ens?)?", "\0\\2/\\1", text)
    text = re.sub(f"数? ?每(?=\0(?:{TIME}))", "/", text).replace("数/", "/")
    return re.sub("(?<=[a-zA-Z])\0", " ", text).replace("\0", "")  # \0 marks a new word


def unit_named(text: str) -> str:
    known = (unit for unit, names in _SPELLINGS.items() if re.fullmatch(names, text, re.IGNORECASE))
    return next(known, text.lower())


def period(unit: str) -> str:
    """The unit of time in a time or a rate: "min" for "requests per minute"."""
    last = unit_named(re.split(PER, unit)[-1])
    return last if last in SECONDS else "s"


def in_seconds(values: Array, sizes: ArrayLike) -> Array:
    """Convert to seconds, rounded to 1 ps so that 8.4 ms equals 0.0084 s despite rounding."""
    with np.errstate(over="ignore"):
        return np.round(np.multiply(values, sizes), 12)


def is_rate(unit: str) -> bool:
    return bool(unit) and unit not in SECONDS


def printable(text: str) -> str:
    """The text on one line, without control characters."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
