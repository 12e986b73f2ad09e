"""Parsing of untrusted JSON, and output of strict JSON."""

import json
import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, TypeVar

from floatlab.errors import InputError, quoted
from floatlab.i18n import _

_T = TypeVar("_T")

_DEEPEST = 100  # checked before parsing, because a browser does not survive a stack overflow
STRING = r'"(?:[^"\\]++|\\.)*+"?'
_NOT_NESTING = re.compile(rf'(?:{STRING}|[^"\[\]{{}}]++)++')


def load_json(text: str, **parsers: Any) -> Any:
    """Like `json.loads`, but refuses deep nesting and repeated keys."""
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in _NOT_NESTING.sub("", text))
    if any(depth > _DEEPEST for depth in depths):
        raise InputError(_("it is nested more than {n} deep").format(n=_DEEPEST))
    return json.loads(text, object_pairs_hook=without_repeats, **parsers)


def without_repeats(pairs: Iterable[tuple[str, _T]]) -> dict[str, _T]:
    """Build a dict, raising InputError on a repeated key instead of overwriting it."""
    named: dict[str, _T] = {}
    for name, value in pairs:
        if name in named:
            raise InputError(_("the name {name} is used twice").format(name=quoted(name)))
        named[name] = value
    return named


def json_text(data: object) -> str:
    """Serialise as strict JSON, with non-finite floats as the strings "inf", "-inf" and "nan"."""
    names = {"Infinity": "inf", "-Infinity": "-inf", "NaN": "nan"}
    return json.dumps(json.loads(json.dumps(data), parse_constant=names.get), indent=2)
