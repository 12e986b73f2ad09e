"""What the reader has chosen: numbers, formats, and a converter to test."""

from floatlab.apps.kit.fields import counter, field, one_of, optional, seed_field
from floatlab.apps.kit.state import State
from floatlab.experiments.converters import CONVERTERS
from floatlab.experiments.inspector import read_typed
from floatlab.experiments.number_line import read_point
from floatlab.experiments.outliers import read_outlier
from floatlab.floats.blocks import BLOCK_FORMATS
from floatlab.floats.formats import NAMED_FORMATS, format_named

LINE_FORMATS = {name: NAMED_FORMATS[name] for name in ("fp32", "fp16", "bf16", "e4m3", "e2m1")}
_OUTLIERS = [
    1,
    2,
    3,
    4,
    5,
    6,
    7,
    8,
    10,
    12,
    15,
    16,
    20,
    24,
    30,
    32,
    40,
    50,
    64,
    100,
    200,
    500,
    1000,
]


class BitsState(State):
    value = field("0.1", read_typed)
    seed = seed_field()
    converter = field("no-nan-guard", one_of(list(CONVERTERS)))

    number = field("3.14", read_typed)
    format = field("fp16", format_named)

    point = field("258.5", read_point)
    line_format = field("bf16", one_of(LINE_FORMATS))
    span = counter("1", 0, 26)  # the line reaches 2**span steps to each side
    centre = field("", optional(read_point))  # so that the line stays put during a drag

    block = field("mxfp4", one_of(BLOCK_FORMATS))
    outlier = field("24", read_outlier, [str(size) for size in _OUTLIERS])

    def converter_code(self, function: str) -> list[str]:
        """The first lines of a program that tests the chosen converter with `function`."""
        return [
            "from floatlab.experiments.converters import CONVERTERS",
            f"from floatlab.experiments.sweep import {function}",
            "",
            f'convert = CONVERTERS["{self.converter}"].convert',
        ]
