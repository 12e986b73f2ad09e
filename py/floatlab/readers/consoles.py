"""Rewrites the printouts of pandas, R and libtorch as plain tables and lists."""

import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise, takewhile

from floatlab.errors import InputError
from floatlab.floats.text import as_decimal, read_token
from floatlab.i18n import _
from floatlab.readers.cells import ELLIPSES, is_value
from floatlab.readers.hints import Hints

_SERIES_END = re.compile(
    r"(?:Freq: \S+ )?(?:Name: (?P<name>.*?), )?(?:Length: (?P<length>\d{1,15}), )?"
    r"dtype: (?P<dtype>\w+)"
)
_FRAME_END = re.compile(r"\[(\d{1,15}) rows x (\d{1,15}) columns\]")
_LIBTORCH_END = re.compile(
    r"\[ (?:Variable\[)?(?:CPU|CUDA|MPS|XPU)(\w+)Type\{([\d,]{0,99})\}\]? \]"
)
_LIBTORCH_TYPES = {"Float": "float32", "Double": "float64", "Half": "float16", "Long": "int64"}
_LIBTORCH_TYPES |= {"Int": "int32", "Short": "int16", "Char": "int8", "Byte": "uint8"}
_R_ROW = re.compile(r"(?m)^ *\[(\d{1,15})\] +(?=[-\w])")
_R_MATRIX = re.compile(r"\[,(\d+)\]|\[(\d+),\]")
# Programs also print >>> before their results, so such a line stays if it seems to hold one.
_INPUT_LINE = re.compile(
    r"(?m)^ *(?:(?:In \[\d+\]:|\.\.\.:|\(Pdb\)|ipdb>).*|>>> (?!.*\d\.).*[^\d\s,] *$)"
)
_PROMPT = re.compile(r"(?m)^ *(?:>>>|(?:In |Out ?)\[\d+\]:|\.\.\.:)(?: |$)")
_TOP = 5000  # characters in which a printout starts


@dataclass(frozen=True)
class Printout:
    """Text to parse, with the hints, dtype and shape that its original form stated."""

    text: str
    hints: Hints
    dtype: str | None = None
    shape: tuple[int, ...] | None = None  # of the whole, where a table shows a part


def rewritten(text: str, hints: Hints) -> Printout:
    """Rewrite a recognised printout. Any other text is returned as it is."""
    text = _without_prompts(text)
    last = text[-_TOP:].rstrip().rpartition("\n")[2].strip()
    labelled = replace(hints, header=True, index=True, decimal="point")
    if end := _LIBTORCH_END.fullmatch(last):
        shape = [int(length) for length in end[2].split(",") if length]
        dtype = _LIBTORCH_TYPES.get(end[1], end[1].lower())
        return Printout(_libtorch_lists(_above(text, last), shape), hints, dtype)
    if end := _SERIES_END.fullmatch(last):
        whole = (int(end["length"]),) if end["length"] else None
        rows = _series_rows(_above(text, last), end["name"] or "0")
        return Printout(rows, labelled, end["dtype"].lower(), whole)
    if _R_MATRIX.search(text, 0, _TOP) and "[,1]" in text[:_TOP]:  # as pandas would number it
        text = _R_MATRIX.sub(
            lambda x: f"{x[1]}".rjust(len(x[0])) if x[1] else x[2].ljust(len(x[0])), text
        )
    elif (first := _R_ROW.search(text, 0, _TOP)) and first[1] == "1":
        return Printout(text[: first.start()] + _r_vector(text[first.start() :]), hints)
    end = _FRAME_END.fullmatch(last)
    if frame := _frame_rows(_above(text, last) if end else text):
        return Printout(frame, labelled, shape=(int(end[1]), int(end[2])) if end else None)
    return Printout(text, hints)


def _without_prompts(text: str) -> str:
    """Remove prompts and the commands typed at them; only the prompts, if nothing else is left."""
    if not any(sign in text for sign in (">", "]:", "(Pdb)")):
        return text
    output = _INPUT_LINE.sub("", text)
    return _PROMPT.sub("", output if output.strip() else text)


def _above(text: str, last: str) -> str:
    return text[: text.rindex(last)].rstrip()


def _series_rows(text: str, name: str) -> str:
    lines = text.split("\n")
    count = len(list(takewhile(_ends_in_value, reversed(lines))))
    titles, rows = lines[: len(lines) - count], [x.rstrip() for x in lines[len(lines) - count :]]
    return "\n".join([*titles, _line("", name), *_indexed(rows, [])])


def _ends_in_value(line: str) -> bool:
    *index, value = line.rsplit(maxsplit=1) or [""]
    return value in ELLIPSES or (bool(index) and (is_value(value) or value == "<NA>"))


def _frame_rows(text: str) -> str | None:
    """Rewrite a printed DataFrame with tabs, or return None if the text is not one.

    pandas aligns headings and values on the right, and leaves a gap above its index.
    """
    start = re.search(r"(?m)^(?: +\S.*\n){1,8}(?=\S)", text[: _TOP * 20])
    if not start or "\t" in start[0] or start.start() > _TOP:
        return None
    headings = start[0].splitlines()
    indent = min(len(line) - len(line.lstrip()) for line in headings)
    if indent <= len(text[start.end() : start.end() + _TOP].split()[0]):
        return None
    rows = [line.rstrip() for line in text[start.end() :].rstrip().split("\n")]
    width = len(rows[-1])
    names = [rows.pop(0)] if len(rows[0]) < width else []  # of the index
    if {*map(len, rows)} != {width} or width not in (len(headings[-1]), len(headings[-1].rstrip())):
        return None
    ends: list[int] = []
    for end in sorted(set.intersection(*map(_word_ends, rows[:100]))):
        is_headed = headings[-1][max(ends, default=0) : end].strip()
        if is_headed and not any(line[end : end + 1].strip() for line in (*headings, *rows)):
            ends.append(end)
    if ends[-1:] != [width]:
        return None
    joined = [" ".join(line[a:b].strip() for line in headings) for a, b in pairwise([0, *ends])]
    titles = [*text[: start.start()].splitlines(), *names]
    return "\n".join([*titles, _line("", *joined), *_indexed(rows, ends)])


def _line(*cells: str) -> str:
    return "\t".join('"' + cell.strip().replace('"', '""') + '"' for cell in cells)


def _word_ends(line: str) -> set[int]:
    return {word.end() for word in re.finditer(r"\S+", line)}


def _indexed(rows: list[str], ends: list[int]) -> list[str]:
    """Put tabs between the index and the columns, which end at `ends` or with the row."""
    lines, previous = [], ""
    for row in rows:
        indent = len(row) - len(row.lstrip())  # a MultiIndex leaves out the levels that repeat
        previous = row = row if row.strip() in ELLIPSES else previous[:indent] + row[indent:]
        first, *others = (row[a:b] for a, b in pairwise([0, *(ends or [len(row)])]))
        *index, value = first.split() or [""]
        lines.append(_line(" ".join(index), value, *others))
    return lines


def _r_vector(text: str) -> str:
    """Rewrite R's vector, whose lines each start with the position of their first value."""
    _before, *parts = _R_ROW.split(text)
    words: list[str] = []
    for position, line in zip(parts[::2], parts[1::2], strict=True):
        if int(position) != len(words) + 1:
            raise InputError(_("it holds several of R's vectors, or a part of one"))
        words += line.split()
    return f"[{' '.join(words)}]"


def _libtorch_lists(text: str, shape: list[int]) -> str:
    """Rewrite as nested lists. libtorch prints columns in blocks, and may factor out a scale."""
    named = re.match(r"(?!Columns \d|nan|inf)[^\W\d][^\n=:]{0,80}[=:\n]", text)
    title = named[0] if named else ""
    height = shape[-2] if len(shape) > 1 else 1
    words: list[str] = []
    for matrix in re.split(r"\([\d,]+\.,\.\) =", text[len(title) :]):
        blocks = list(filter(None, map(_scaled, _column_blocks(matrix, shape))))
        for row in range(height if height <= len(matrix) else 0):
            for block in blocks:
                words += block[row * len(block) // height : (row + 1) * len(block) // height]
    if not words or len(words) != math.prod(shape):
        message = _("its {count:,} values do not fill the shape {shape}")
        raise InputError(message.format(count=len(words), shape=tuple(shape)))
    for length in reversed(shape):
        words = [f"[{' '.join(words[at : at + length])}]" for at in range(0, len(words), length)]
    return f"{title}\narray({words[0]})"


def _column_blocks(matrix: str, shape: list[int]) -> list[str]:
    """Split at headings such as "Columns 1 to 10", which may run into the next number."""
    above, *parts = re.split(r"Columns (\d{1,15}) to ", matrix)
    lasts = [int(first) - 1 for first in parts[2::2]] + shape[-1:]
    return [
        above,
        *(x.removeprefix(str(last)) for x, last in zip(parts[1::2], lasts, strict=False)),
    ]


def _scaled(block: str) -> list[str]:
    factor, star, values = block.rpartition("*")
    if not star:
        return values.split()
    scale = Decimal(repr(read_token(factor.strip()))).normalize()
    return [
        f"{as_decimal(word, x) * scale:e}" if math.isfinite(x := read_token(word)) else word
        for word in values.split()
    ]
