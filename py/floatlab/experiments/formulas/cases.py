"""A formula with its inputs and its arithmetic. All are text, so a case can go to a sandbox."""

import ast
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from floatlab.errors import quoted
from floatlab.experiments.formulas.inputs import LineError, Value, read_inputs
from floatlab.i18n import _, for_later
from floatlab.sandbox import usercode

Function = Callable[..., object]

LONGEST_SOURCE = 20_000  # characters
_NO_FUNCTION = for_later("write the formula as a function, such as def f(x): return x + 1")


@dataclass(frozen=True)
class Case:
    """The formula is the last function that `source` defines. `np` and `math` need no import."""

    source: str
    file: str
    inputs: str
    format: str
    order: str = "forward"
    accumulator: str | None = None
    mode: str = "nearest"
    seed: int = 0

    def load(self) -> tuple[Function, list[Value]]:
        """Run the source, and return the formula and its arguments. It may raise anything."""
        if len(self.source) > LONGEST_SOURCE:
            message = _("a formula may have {n:,} characters at most")
            raise LineError(message.format(n=LONGEST_SOURCE), 1)
        definition = self.definition()
        module = usercode.load(self.source, self.file, np=np, math=math)
        if not callable(function := getattr(module, definition.name, None)):
            raise LineError(_(_NO_FUNCTION), definition.lineno)
        return function, _arguments(function, self.inputs, definition.lineno)

    def definition(self) -> ast.FunctionDef:
        """The formula's `def`. Raises SyntaxError, or LineError if there is none."""
        body = ast.parse(self.source, self.file).body
        if functions := [each for each in body if isinstance(each, ast.FunctionDef)]:
            return functions[-1]
        raise LineError(_(_NO_FUNCTION), 1)


def _arguments(function: Function, inputs: str, line: int) -> list[Value]:
    """Each parameter takes the input of its name, or else its default."""
    values, arguments = read_inputs(inputs).values, []
    for name, parameter in inspect.signature(function).parameters.items():
        is_positional = parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
        if name in values and not is_positional:
            raise LineError(_("{name} must be a plain parameter").format(name=quoted(name)), line)
        if not is_positional:
            continue
        if name not in values and parameter.default is parameter.empty:
            message = _("there is no input named {name}: add a line such as {name} = 0.5 to them")
            raise LineError(message.format(name=name), line)
        value = values.get(name, parameter.default)
        arguments.append(value.copy() if isinstance(value, np.ndarray) else value)
    return arguments
