"""Records that the commands save: versioned JSON, read back into dataclasses."""

import itertools
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from floatlab.errors import InputError, quoted
from floatlab.i18n import _
from floatlab.jsontext import load_json

MAX_RECORD_BYTES = 1_000_000


def unused_path(stem: str) -> Path:
    """STEM.json, or STEM-2.json if that exists, and so on."""
    paths = (Path(f"{stem}{f'-{n}' if n > 1 else ''}.json") for n in itertools.count(1))
    return next(path for path in paths if not path.exists())


def load_versioned(text: str, command: str, version: int) -> dict[str, Any]:
    """Parse a record saved by `floatlab COMMAND`, and check its format version."""
    if len(text.encode(errors="replace")) > MAX_RECORD_BYTES:
        raise InputError(_("a record is at most {n:,} bytes").format(n=MAX_RECORD_BYTES))
    try:
        data = load_json(text.lstrip("\ufeff"))
    except ValueError as error:
        raise InputError(_("this is not JSON: {reason}").format(reason=error)) from None
    key = f"floatlab_{command}_record"
    if not isinstance(data, dict) or key not in data:
        message = _("this is not a record saved by 'floatlab {command}'")
        raise InputError(message.format(command=command))
    if from_json(int, data[key], key) != version:
        message = _("this record has format {found}, and this floatlab reads format {known}")
        raise InputError(message.format(found=quoted(data[key]), known=version))
    return data


def from_json(kind: Any, data: Any, path: str) -> Any:
    """Convert parsed JSON to the annotated type `kind`, or raise an error that names the field."""
    if get_args(kind)[1:] == (type(None),):  # X | None
        return None if data is None else from_json(get_args(kind)[0], data, path)
    if is_dataclass(kind) and isinstance(kind, type) and isinstance(data, dict):
        hints = get_type_hints(kind).items()
        return kind(
            **{name: from_json(hint, data.get(name), f"{path}.{name}") for name, hint in hints}
        )
    if get_origin(kind) is list and isinstance(data, list):
        return [from_json(get_args(kind)[0], item, f"{path}[{n}]") for n, item in enumerate(data)]
    if get_origin(kind) is dict and isinstance(data, dict):
        return {
            key: from_json(get_args(kind)[1], item, f"{path}[{quoted(key)}]")
            for key, item in data.items()
        }
    if kind is float and type(data) is int and abs(data) < 1e300:
        return float(data)
    if type(data) is kind:
        return data
    raise InputError(_("{field} is missing, or of the wrong type").format(field=path))
