"""A response or a list of labels, from text as people paste it."""

import ast
import json
import re
from functools import lru_cache
from typing import Any

from floatlab.errors import InputError, quoted
from floatlab.i18n import _
from floatlab.jsontext import STRING, load_json

MOST_CHARACTERS = 2**24

FENCE = re.compile(r"\s*+```\w*+(.*)```\s*+", re.DOTALL)  # a Markdown code block
STREAMED = re.compile(r"(?<![^\r\n])data: *(\{[^\r\n]*)")
PRINTED = re.compile(r"[\[{\s]*+('|[\w.]++\()")  # opens with a single quote, or a class's name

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
            return load_json(PYTHON.sub(lambda piece: as_json(piece[1] or piece[0]), text))
        if not text.lstrip().startswith(("{", "[")) and (chunks := STREAMED.findall(text)):
            return list(map(load_json, chunks))
        return load_json(text)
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


def parse_labels(text: str) -> list[str]:
    """Separated by commas, semicolons, slashes or spaces, perhaps in brackets and quotes."""
    labels = re.findall(r"""[^\s,;/，；、"'“”‘’\[\]]+""", text)
    for label in labels:
        if re.search(r"\w", label) and re.search(r"\W", label):
            message = _("the label {label} has punctuation in it, so it is hardly one token")
            raise InputError(message.format(label=quoted(label)))
    return labels
