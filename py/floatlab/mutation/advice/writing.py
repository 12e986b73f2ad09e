"""Writes the pytest test. Its expected values are numbers, so a bug cannot change both sides."""

import ast
import base64
import io
import math
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from types import ModuleType

import numpy as np

from floatlab.floats.arrays import Array, same_bits
from floatlab.floats.formats import Format
from floatlab.floats.modes import NEAREST
from floatlab.floats.rounding import round_to
from floatlab.floats.text import compact
from floatlab.i18n import _
from floatlab.mutation.advice.noise import RULE
from floatlab.mutation.advice.program import Program
from floatlab.mutation.advice.runs import Arithmetic, Result, is_data

MOST_WRITTEN = 1000  # values of one array; a longer one goes to a file
_WIDTH, _ALL_DIGITS = 88, 17
_OUR_NAMES = ("np", "floatlab", "actual", "expected", "data", "simulated", "part", "wanted", "Path")


def as_written(expected: Result, format: Format) -> Result:
    """The expected values as the test holds them: with three more digits than the format has."""
    digits = min(3 + math.ceil(-math.log10(format.epsilon)), _ALL_DIGITS)
    parts = [x if x.size > MOST_WRITTEN else _shortened(x, digits) for x in expected.parts]
    return replace(expected, parts=parts)


def _shortened(values: Array, digits: int) -> Array:
    return np.reshape([float(f"{x:.{digits}g}") for x in values.ravel()], values.shape)


class Writer:
    def __init__(self, program: Program, arithmetic: Arithmetic) -> None:
        self.program, self.arithmetic = program, arithmetic
        self.has_blanks = False  # whether the test lacks a value that has no literal
        self._imports = {"import numpy as np"}
        self._arrays: dict[str, Array] = {}  # those that are too long to write out

    def test(self, inputs: Sequence[object], expected: Result, rtol: float, atol: float) -> str:
        definitions, name = self._definitions(), self.program.name
        names = self._input_names(len(inputs))
        body = [f"{each} = {self._input(x)}" for each, x in zip(names, inputs, strict=True)]
        parts = [self._literal(part) for part in expected.parts]
        body.append(
            "# " + _("The function's result in higher precision, when this test was written.")
        )
        body.append("expected = " + (_listed(parts) if expected.is_tuple else parts[0]))
        if not self.arithmetic.is_native:
            body.append(f"simulated = {self._simulation()}")
        call = f"{name if self.arithmetic.is_native else 'simulated'}({', '.join(names)})"
        assertion = RULE.assertion.format(rtol=compact(rtol), atol=compact(atol))
        checks = f"assert actual.shape == np.shape(expected)\n{assertion.replace('numpy.', 'np.')}"
        if expected.is_tuple:
            body.append(f"for part, wanted in zip({call}, expected, strict=True):")
            checks = "actual = np.asarray(part, np.float64)\n" + checks.replace(
                "expected", "wanted"
            )
            body.append(textwrap.indent(checks, "    "))
        else:
            body += [f"actual = np.asarray({call}, np.float64)", checks]
        blocks = [*definitions, f"def test_{name}():\n" + textwrap.indent("\n".join(body), "    ")]
        if self._arrays:
            self._imports.add("from pathlib import Path")
            blocks.insert(0, 'data = np.load(Path(__file__).with_suffix(".npz"))')
        imports = sorted(self._imports, key=lambda line: (line.startswith("from"), line))
        return "\n\n\n".join(["\n".join(imports), *blocks]) + "\n"

    def data(self) -> str:
        """The file that the test loads, in base64, or "" if it needs none."""
        if not self._arrays:
            return ""
        np.savez_compressed(file := io.BytesIO(), **self._arrays)  # type: ignore[arg-type]
        return base64.b64encode(file.getvalue()).decode()

    def _definitions(self) -> list[str]:
        """Import the function. If it is in no module, return the source that it needs instead."""
        if line := _import_of(self.program.name, self.program.function):
            self._imports.add(line)
            return []
        constants = []
        for name, value in self.program.outside.items():
            if line := _import_of(name, value):
                self._imports.add(line)
            else:
                constants.append(f"{name} = {self._literal(value, name_dtype=True)}")
        comment = "# " + _("A copy of the function. In a project, import it instead.")
        first, *rest = filter(None, ["\n".join(constants), *self.program.texts])
        return [f"{comment}\n{first}", *rest]

    def _input_names(self, count: int) -> list[str]:
        code = self.program.function.__code__
        taken = (*_OUR_NAMES, self.program.name)
        names = [name + "_" * (name in taken) for name in code.co_varnames[: code.co_argcount]]
        return [*names, *(f"argument_{n + 1}" for n in range(len(names), count))][:count]

    def _input(self, value: object) -> str:
        if not is_data(value):
            return self._literal(value)
        format = self.arithmetic.format
        if self.arithmetic.is_native:
            return self._literal(value.astype(format.dtype), name_dtype=True)
        if value.size > MOST_WRITTEN:
            return self._literal(value)
        short = (_shortened(value, digits) for digits in range(1, _ALL_DIGITS + 1))
        fewest = next(x for x in short if same_bits(round_to(x, format), value).all())
        return f'floatlab.round_to({self._literal(fewest)}, "{format.name}")'

    def _simulation(self) -> str:
        self._imports.add("import floatlab")
        arithmetic = self.arithmetic
        arguments = [self.program.name, f'"{arithmetic.format.name}"']
        if arithmetic.accumulator:
            arguments.append(f'accumulator="{arithmetic.accumulator.name}"')
        if arithmetic.mode is not NEAREST:
            arguments.append(f'mode="{arithmetic.mode.name}"')
        if arithmetic.mode.is_random:
            arguments.append(f"seed={arithmetic.seed}")
        return f"floatlab.simulate({', '.join(arguments)})"

    def _literal(self, value: object, name_dtype: bool = False) -> str:
        """Source that gives the value back exactly, or `...` and a comment if there is none."""
        if isinstance(value, np.ndarray | np.generic):
            dtype = f"np.{value.dtype.name}"
            if value.size > MOST_WRITTEN or not value.size:
                self._arrays[key := f"array{len(self._arrays) + 1}"] = np.asarray(value)
                return f'data["{key}"]'
            if value.ndim:
                option = f", {dtype}" if name_dtype or value.dtype != float else ""
                if value.size > 4 and (value == value.flat[0]).all() and value.flat[0]:
                    return f"np.full({value.shape}, {_nested(value.flat[0])}{option})"
                return f"np.array({_nested(value)}{option})"
            return f"{dtype}({_nested(value)})" if name_dtype else _nested(value)
        if isinstance(value, float):
            return _nested(np.float64(value))
        try:
            ast.literal_eval(repr(value))
        except (ValueError, SyntaxError):
            self.has_blanks = True
            return "...  # " + _("Put your {kind} here.").format(kind=type(value).__name__)
        return repr(value)


def _nested(array: Array | np.generic) -> str:
    """NumPy prints the fewest digits that read back as the same value of its dtype."""
    if array.ndim:
        return _listed([_nested(each) for each in np.asarray(array)])
    return {"nan": "np.nan", "inf": "np.inf", "-inf": "-np.inf"}.get(text := str(array), text)


def _listed(items: list[str]) -> str:
    line = ", ".join(items)
    if len(line) < _WIDTH // 2 and "\n" not in line:
        return f"[{line}]"
    is_flat = not any("[" in item for item in items)
    lines = (
        textwrap.wrap(line + ",", _WIDTH - 8, break_on_hyphens=False)
        if is_flat
        else [f"{x}," for x in items]
    )
    return "[\n" + textwrap.indent("\n".join(lines), "    ") + "\n]"


def _import_of(name: str, value: object) -> str:
    """The statement that gives `name` this value, or "" if there is none."""
    own = getattr(value, "__name__", "")
    alias = "" if own == name else f" as {name}"
    if isinstance(value, ModuleType):
        return f"import {own}{alias}"
    module = "numpy" if isinstance(value, np.ufunc) else getattr(value, "__module__", "")
    is_found = module != "__main__" and getattr(sys.modules.get(module), own, ...) is value
    return f"from {module} import {own}{alias}" if is_found else ""
