"""Options by which the user supplies what a file does not state."""

import re
from dataclasses import dataclass

from floatlab.errors import InputError, look_up, quoted
from floatlab.floats.arrays import MX_SCALES
from floatlab.floats.formats import FORMAT_OF_DTYPE
from floatlab.floats.text import TO_ASCII
from floatlab.i18n import _, for_later
from floatlab.readers.tensors import COMPLEX, INTEGERS

DTYPES = {format.name: dtype for dtype, format in FORMAT_OF_DTYPE.items()}
DTYPES |= {"e8m0": MX_SCALES}
DTYPES |= {name: name for name in (*COMPLEX, *INTEGERS)}
_OTHER_NAMES = {dtype: dtype for dtype in (*FORMAT_OF_DTYPE, MX_SCALES)} | {
    "f64": "float64",
    "f32": "float32",
    "f16": "float16",
}
MAX_AXES = 32
MAX_TENSORS = 20_000
MAX_TENSOR_BYTES = 2**40  # of one tensor that is streamed


class UntypedError(InputError):
    """The file can be read once its type is given."""


@dataclass(frozen=True)
class Hints:
    dtype: str | None = None  # of bare values, and of a .npy that has lost its type
    shape: tuple[int, ...] | None = None  # of bare values; one length may be -1
    decimal: str | None = None  # one of `notation.DECIMALS`
    most_unpacked: int = 2**31  # bytes that are held in memory: an .npz member, or a pipe
    header: bool | None = None  # whether a first row of numbers is the headings
    index: bool | None = None  # whether a first column of numbers is the names of the rows
    ignores_labels: bool = False  # values are compared by position, whatever their labels

    def check_unpacked(self, size: int) -> None:
        if size > self.most_unpacked:
            message = _(
                "it unpacks to more than the limit of {most:,} MiB; "
                ".npy and safetensors files are streamed, and can be larger"
            )
            raise InputError(message.format(most=self.most_unpacked >> 20))


def dtype_named(name: str) -> str:
    return _OTHER_NAMES.get(name.strip().lower()) or look_up(name, DTYPES, for_later("type"))


def shape_from(text: str) -> tuple[int, ...]:
    """Parse a shape such as "12,50257", "(12, 50257)" or "-1x50257"."""
    parts = re.split(r"\s*[,x× ]\s*", text.translate(TO_ASCII).strip("()[], "))
    if (
        len(parts) > MAX_AXES
        or parts.count("-1") > 1
        or not all(re.fullmatch(r"-1|[1-9][0-9]{0,14}", part) for part in parts)
    ):
        raise InputError(_("{text} is not a shape such as 12,50257").format(text=quoted(text)))
    return tuple(map(int, parts))
