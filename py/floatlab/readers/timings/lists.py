"""A plain list of timings, perhaps under a heading, perhaps with units."""

import re
from itertools import takewhile

from floatlab.errors import InputError, quoted
from floatlab.floats.text import (
    MOST_CHARACTERS,
    MOST_TERMS,
    SEPARATORS,
    TO_ASCII,
    parse_numbers,
    tokens_of,
)
from floatlab.i18n import _
from floatlab.readers.timings.headings import read_heading
from floatlab.readers.timings.series import (
    PER,
    SECONDS,
    UNIT,
    Series,
    in_english,
    in_seconds,
    unit_named,
)

STARTS_WITH_NUMBER = re.compile(r"""[\s\[(",;]*([-+]?(\.?\d|nan\b|inf\b)|$)""", re.IGNORECASE)
UNIT_AFTER_NUMBER = re.compile(
    rf"(?=[ \xa0a-zµ/])(?<=[\d.])[ \xa0]?({UNIT})(?:{PER}[a-z]+)?(?![\w/])", re.IGNORECASE
)
UNIT_IN_HEADING = re.compile(rf"(?<![a-z\d'’])({UNIT})(?![a-z\d])", re.IGNORECASE)
# A setting, "at 100 qps"; a place, "us-east"; and the other meanings of "second", "min" and "h".
NOT_A_UNIT = re.compile(
    rf"(\bat |@ ?)[\d.]+ ?({UNIT})\b|\bus[ -](east|west|central)"
    r"|^\W*(the )?second\b|(?<![a-z(\[/])(?<!per.)(?<!\bin )(min|h)\b",
    re.IGNORECASE,
)
CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")  # not a spreadsheet's #DIV/0!
# A first run that went wrong must not pass for a heading.
FAILED_RUN = re.compile(
    r"\W*(n/?a|null|none|error|fail(ed)?|timeout|#.*|(运行)?(失败|超时|出错)|错误|无)\W*",
    re.IGNORECASE,
)
LABELLED_RUN = re.compile(rf"\.\d+ ?({UNIT})?\s*$", re.IGNORECASE)
RATE_WORDS = re.compile("throughput|bandwidth|吞吐|带宽|速率|帧率", re.IGNORECASE)
# A rate beside these may be a setting, as in 100 QPS 下的延迟. 速度, speed, can head either.
TIME_WORDS, EITHER_WORD = re.compile("延迟|延时|时延|耗时|用时|响应时间"), "速度"
LONGEST_HEADING = 20_000


def read_list(text: str) -> Series:
    if len(text) > MOST_CHARACTERS or text.count("\n") > 3 * MOST_TERMS:
        raise InputError(_("a list holds at most {most:,} timings").format(most=MOST_TERMS))
    lines = [line for line in text.translate(TO_ASCII).splitlines() if line.strip(' \t,;"')]
    heading = list(takewhile(lambda line: not STARTS_WITH_NUMBER.match(line), lines))
    body = in_english(COMMENT.sub("", "\n".join(lines[len(heading) :])))
    if not body or sum(map(len, heading)) > LONGEST_HEADING:
        raise no_timings(text)
    if any("\ufffd" in line for line in heading):  # it may have said that these are rates
        raise InputError(_("the heading is not UTF-8 text: save the file as that"))
    refuse_lost_run(heading)
    # Every unit has one of these letters, and looking for them is far quicker.
    pieces = UNIT_AFTER_NUMBER.split(body) if any(map(body.lower().count, "smh")) else [body]
    body, units = " ".join(pieces[::2]), pieces[1::2]
    tokens_of(body)  # decimal commas, which would look like columns
    refuse_table(body, heading)
    if not len(values := parse_numbers(body)):
        raise no_timings(text)

    title = " ".join(" ".join(heading).split())
    names = {written: unit_named(written) for written in set(units)}
    one_for_all = len(units) == 1 and "\n" not in body.strip() and not pieces[-1].strip("] \n")
    if len(units) not in (0, len(values)) and not one_for_all:
        raise InputError(_("only some numbers have a unit: give one to all of them, or to none"))
    if len(distinct := set(names.values())) < 2:
        unit, known = (
            read_heading(heading) if heading and not distinct else ("".join(distinct), True)
        )
        return Series(values, unit, heading=title, unclear=not known)
    if not distinct <= set(SECONDS):
        message = _("rates are mixed with other units: {units}")
        raise InputError(message.format(units=quoted(", ".join(sorted(distinct)))))
    return Series(in_seconds(values, [SECONDS[names[unit]] for unit in units]), "s", heading=title)


def no_timings(text: str) -> InputError:
    message = _("found no list of timings in the text that starts {start}")
    return InputError(message.format(start=quoted(text)))


def refuse_lost_run(heading: list[str]) -> None:
    lines = [line for line in heading if not COMMENT.match(line.lstrip())]
    suspects = [
        *filter(FAILED_RUN.fullmatch, lines),
        *(line for line in lines[-1:] if LABELLED_RUN.search(in_english(line))),
    ]
    if suspects:
        message = _("{line} is not a number: mend it, or if it is a heading, start it with #")
        raise InputError(message.format(line=quoted(suspects[0].strip())))


def refuse_table(body: str, heading: list[str]) -> None:
    """Columns such as "run, seconds" would quietly be pooled into one list."""
    if body.lstrip().startswith("[") and body.count("[") == 1:
        return  # a printed list, which may wrap
    rows = [row for row in body.translate(SEPARATORS).splitlines() if row.strip()]
    wide = next((row for row in rows if len(row.split(maxsplit=1)) > 1), None)
    named_columns = wide and heading and len(re.split("[,;\t]", heading[-1])) == len(wide.split())
    if wide and (len(rows) > 1 or named_columns or body.count("[") > 1):
        message = _("the row {row} has several columns: keep one, in ns, µs, ms or s")
        raise InputError(message.format(row=quoted(" ".join(wide[:200].split()))))
