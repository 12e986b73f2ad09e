"""A response or a list of labels, from text as people paste it."""

import ast
import json
import re
from functools import lru_cache
from itertools import accumulate
from typing import Any

from floatlab.errors import InputError, quoted
from floatlab.i18n import _

MOST_CHARACTERS = 2**24
DEEPEST = 50  # checked before parsing, because a browser does not survive a stack overflow

FENCE = re.compile(r"\s*+```\w*+(.*)```\s*+", re.DOTALL)  # a Markdown code block
STREAMED = re.compile(r"(?<![^\r\n])data: *(\{[^\r\n]*)")
PRINTED = re.compile(r"[\[{\s]*+('|[\w.]++\()")  # opens with a single quote, or a class's name

STRING = r'"(?:[^"\\]++|\\.)*+"?'
NOT_NESTING = re.compile(rf'(?:{STRING}|[^"\[\]{{}}]++)++')
NUMPY_NUMBER = r"\bnp\.\w++\(([-+.\w]++)\)"
PYTHON = re.compile(
    "|".join([STRING, STRING.replace('"', "'"), NUMPY_NUMBER, r"\b[A-Za-z_][\w.]*+[(=]?", r"\)"])
)
JSON_WORDS = {"None": "null", "True": "true", "False": "false", "nan": "NaN"}
JSON_WORDS |= {"inf": "Infinity", "-inf": "-Infinity"}


def parse(text: str | bytes) -> Any:
    """JSON, a stream of `data:` lines, or what Python prints for a response."""
    try:
        text = (text.decode("utf-8") if isinstance(text, bytes) else text).removeprefix("\ufeff")
        if len(text) > MOST_CHARACTERS:
            message = _("the response is over {limit:,} characters: keep only the answer's token")
            raise InputError(message.format(limit=MOST_CHARACTERS))
        if fenced := FENCE.fullmatch(text):
            text = fenced[1]
        if not text.strip():
            raise InputError(_("the response is empty"))
        if PRINTED.match(text):
            return load(PYTHON.sub(lambda piece: as_json(piece[1] or piece[0]), text))
        if not text.lstrip().startswith(("{", "[")) and (chunks := STREAMED.findall(text)):
            return list(map(load, chunks))
        return load(text)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        message = _("the response is not JSON, at line {line}, column {column}: {reason}")
        raise InputError(
            message.format(line=error.lineno, column=error.colno, reason=error.msg)
        ) from None
    except (SyntaxError, ValueError) as error:
        raise InputError(_("the response cannot be read: {reason}").format(reason=error)) from None


@lru_cache(maxsize=256)
def as_json(piece: str) -> str:
    """One piece of printed Python. Nothing is run: `Choice(index=0)` becomes `{"index":0}`."""
    if piece[0] in "'\"":
        return json.dumps(ast.literal_eval(piece))
    if piece.endswith("="):
        return f'"{piece[:-1]}":'
    return {"(": "{", ")": "}"}.get(piece[-1]) or JSON_WORDS.get(piece, piece)


def load(text: str) -> Any:
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in NOT_NESTING.sub("", text))
    if max(depths, default=0) > DEEPEST:
        raise InputError(_("the response is nested more than {n} deep").format(n=DEEPEST))
    return json.loads(text, object_pairs_hook=without_repeats)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A parser would let the last one overwrite the rest: the first of the reader bugs."""
    if len(merged := dict(pairs)) < len(pairs):
        raise InputError(_("an object in the response has the same key twice"))
    return merged


def parse_labels(text: str) -> list[str]:
    """Separated by commas, semicolons, slashes or spaces, perhaps in brackets and quotes."""
    labels = re.findall(r"""[^\s,;/，；、"'“”‘’\[\]]+""", text)
    for label in labels:
        if re.search(r"\w", label) and re.search(r"\W", label):
            message = _("the label {label} has punctuation in it, so it is hardly one token")
            raise InputError(message.format(label=quoted(label)))
    return labels
