"""Parses a pasted response: JSON, a stream of chunks, or a printed Python object."""

import ast
import json
import re
from functools import lru_cache
from typing import Any

from floatlab.errors import InputError
from floatlab.i18n import _
from floatlab.jsontext import STRING, load_json
from floatlab.readers.encoding import decode_text
from floatlab.readers.jsonlines import load_json_values

_MAX_RESPONSE_CHARACTERS = 2**24

_FENCE = re.compile(r"\s*+```\w*+(.*)```\s*+", re.DOTALL)  # a Markdown code block
_STREAMED = re.compile(r"(?<![^\r\n])data: *(\{[^\r\n]*)")
_PRINTED = re.compile(r"[\[{\s]*+('|[\w.]++\()")  # opens with a single quote, or a class's name
_FIELDS = re.compile(r"(?m)^\w++=.*")  # `print` of a pydantic object: a=1 b=2

_NUMPY_NUMBER = r"\bnp\.\w++\(([-+.\w]++)\)"
_NAME, _FIELD_GAP = r"\b[A-Za-z_][\w.]*+[(=]?", r"(?<![\s,(]) (?=\w++=)"
_PYTHON = re.compile(
    "|".join([STRING, STRING.replace('"', "'"), _NUMPY_NUMBER, _NAME, _FIELD_GAP, r"\)"])
)
_JSON_WORDS = {"None": "null", "True": "true", "False": "false", "nan": "NaN"}
_JSON_WORDS |= {"inf": "Infinity", "-inf": "-Infinity"}


def parse(text: str | bytes) -> Any:
    """JSON, or what Python prints for a response. A stream's chunks come as a list."""
    try:
        text = (decode_text(text) if isinstance(text, bytes) else text).removeprefix("\ufeff")
        if len(text) > _MAX_RESPONSE_CHARACTERS:
            message = _("the response is over {limit:,} characters: keep only the answer's token")
            raise InputError(message.format(limit=_MAX_RESPONSE_CHARACTERS))
        if fenced := _FENCE.fullmatch(text):
            text = fenced[1]
        if not text.strip():
            raise InputError(_("the response is empty"))
        if _FIELDS.match(text.lstrip()):
            text = _FIELDS.sub(r"Fields(\g<0>)", text.lstrip())
        if _PRINTED.match(text):
            text = _PYTHON.sub(lambda piece: _as_json(piece[1] or piece[0]), text)
        elif not text.lstrip().startswith(("{", "[")) and (chunks := _STREAMED.findall(text)):
            return list(map(load_json, chunks))
        return load_json_values(text)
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
def _as_json(piece: str) -> str:
    """One piece of printed Python. Nothing is run: `Choice(index=0)` becomes `{"index":0}`."""
    if piece[0] in "'\"":
        return json.dumps(ast.literal_eval(piece))
    if piece.endswith("="):
        return f'"{piece[:-1]}":'
    return {"(": "{", ")": "}", " ": ","}.get(piece[-1]) or _JSON_WORDS.get(piece, piece)
