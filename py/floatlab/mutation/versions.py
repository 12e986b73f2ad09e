"""The versions under test. A mutant is a patch to the engine's source, compiled when needed."""

import difflib
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from types import ModuleType

from floatlab.i18n import _


@dataclass(frozen=True)
class Version:
    name: str
    summary: str
    edits: tuple[tuple[str, str], ...] = ()  # (old, new)

    @property
    def is_bug(self) -> bool:
        return bool(self.edits)

    @cached_property
    def source(self) -> str:
        source = engine_source()
        for old, new in self.edits:
            if source.count(old) != 1:
                raise LookupError(f"the patch of {self.name} no longer fits the engine: {old!r}")
            source = source.replace(old, new)
        return source

    @cached_property
    def module(self) -> ModuleType:
        module = ModuleType(self.name)
        exec(compile(self.source, f"engine.py ({self.name})", "exec"), module.__dict__)
        return module

    @cached_property
    def diff(self) -> list[str]:
        """A unified diff, without its two header lines."""
        before, after = engine_source().splitlines(), self.source.splitlines()
        return list(difflib.unified_diff(before, after, n=2, lineterm=""))[2:]


def engine_source() -> str:
    return (files("floatlab.model") / "engine.py").read_text(encoding="utf-8")


VERSIONS = {
    version.name: version
    for version in (
        Version("reordered", _("correct, but adds in another order")),
        Version(
            "weight-twice",
            _("the experts and the merge both apply the routing weight"),
            (("outputs = experts(x)", "outputs = ops.round(experts(x) * weight)"),),
        ),
        Version(
            "skipped-expert",
            _("the merge drops its last expert"),
            (("ops.sum(weighted)", "ops.sum(weighted[:-1])"),),
        ),
        Version(
            "stale-input",
            _("a cache keyed on a buffer's address gives all experts the first layer's input"),
            (
                ("hidden, routes = [], []", "hidden, routes, uploaded = [], [], {}"),
                (
                    "x = fl(x + mix_experts(ops, experts, buffer, shares))",
                    "cached = uploaded.setdefault(id(buffer), buffer.copy())\n"
                    "            x = fl(x + mix_experts(ops, experts, cached, shares))",
                ),
            ),
        ),
    )
}
