"""Small correct programs. Their bugs are patches, as the engine's are."""

from functools import cache
from importlib.resources import files
from types import ModuleType

from floatlab.mutation.patches import Mutant


def patched(program: str, summary: str, *changes: tuple[str, str]) -> Mutant:
    source = (files(__name__) / f"{program}.py").read_text(encoding="utf-8")
    return Mutant.edit(program, summary, source, *changes)


@cache
def loaded(program: Mutant) -> ModuleType:
    module = ModuleType(program.name)
    exec(compile(program.source, f"{program.name}.py", "exec"), vars(module))
    return module
