"""What the reader has chosen: a number, and a converter to test."""

from floatlab.apps.kit.fields import field, one_of, seed_field
from floatlab.apps.kit.state import State
from floatlab.experiments.converters import CONVERTERS
from floatlab.experiments.inspector import read_typed


class BitsState(State):
    value = field("0.1", read_typed)
    seed = seed_field()
    converter = field("no-nan-guard", one_of(list(CONVERTERS)))

    def converter_code(self, function: str) -> list[str]:
        """The first lines of a program that tests the chosen converter with `function`."""
        return [
            "from floatlab.experiments.converters import CONVERTERS",
            f"from floatlab.experiments.sweep import {function}",
            "",
            f'convert = CONVERTERS["{self.converter}"].convert',
        ]
