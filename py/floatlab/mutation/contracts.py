"""Finds the first operator whose output differs from the unpatched engine's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from floatlab.floats.arrays import Array, to_host
from floatlab.i18n import _, for_later
from floatlab.model.weights import LAYERS
from floatlab.mutation.runs import Setup
from floatlab.mutation.versions import UNCHANGED, Subject, Version
from floatlab.translated import Messages

CONTRACTS = Messages(
    {  # what each operator must compute
        "embed": for_later("a token's own vector, plus that of its n-gram"),
        "recur": for_later("the gated delta rule, with unit keys, each head on its own key"),
        "attend": for_later("attention over the earlier tokens, each turned by its own position"),
        "route": for_later("the two best experts, with weights that add up to 1"),
        "mix_experts": for_later("each chosen expert run on this layer's input, and weighted once"),
        "restore": for_later("the session exactly as it was saved"),
    }
)


@dataclass(frozen=True)
class Breach:
    """The operator and layer at which a bug first shows."""

    operator: str
    layer: int | None  # None outside the layers

    def __str__(self) -> str:
        return (
            self.operator
            if self.layer is None
            else _("layer {layer}, {operator}").format(**vars(self))
        )


def first_breach(version: Version, setup: Setup) -> Breach | None:
    """Compare traces of a short session: feed half the prompt, save, restore, and feed the rest."""
    layer = 0
    for (operator, right), (_name, got) in zip(
        trace(UNCHANGED, setup.cache_key), trace(version, setup.cache_key), strict=True
    ):
        if not all(map(np.array_equal, right, got)):
            return Breach(operator, None if operator in ("embed", "restore") else layer % LAYERS)
        layer += operator == "mix_experts"
    return None


@lru_cache(maxsize=16)
def trace(version: Version, setup: Setup) -> list[tuple[str, list[Array]]]:
    """Every call of an operator, with its results, from a private copy of the module."""
    calls = []

    def watched(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            result = function(*arguments)
            parts = result if isinstance(result, tuple) else [result]
            if name == "restore":
                parts = vars(arguments[0].session).values()
            calls.append((name, [to_host(part).copy() for part in parts]))
            return result

        return call

    module = version.load()
    for name in CONTRACTS:
        owner = module if hasattr(module, name) else module.Engine
        setattr(owner, name, watched(name, getattr(owner, name)))
    engine, half = setup.engine(Subject(module)), len(setup.prompt) // 2
    engine.feed(setup.prompt[:half])
    engine.restore(engine.save())
    engine.feed(setup.prompt[half:])
    return calls
