"""JSON values one after another, as in JSON Lines or the output of `jq`."""

import json
import re
from typing import Any

from floatlab.jsontext import load_json

_SPACE = re.compile(r"\s*")


def load_json_values(text: str, **parsers: Any) -> Any:
    """The one value in the text, or a list if there are several."""
    values = load_json(text, cls=_SequenceDecoder, **parsers)
    return values if len(values) > 1 else values[0]


class _SequenceDecoder(json.JSONDecoder):
    def decode(self, s: str, *_ignored: object) -> list[Any]:  # type: ignore[override]
        values: list[Any] = []
        end = 0
        while (start := _SPACE.match(s, end).end()) < len(s) or not values:  # type: ignore[union-attr]
            value, end = self.raw_decode(s, start)
            values.append(value)
        return values
