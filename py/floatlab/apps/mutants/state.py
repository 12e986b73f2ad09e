"""What the parts of the page share: the settings, and which versions and tests are in the table."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from markupsafe import Markup

from floatlab.apps.kit.fields import (
    accumulator_field,
    field,
    format_field,
    one_of,
    seed_field,
    tolerance_field,
)
from floatlab.apps.kit.markup import literal, snippet
from floatlab.apps.kit.state import State
from floatlab.errors import InputError, quoted
from floatlab.floats.orders import ORDERS
from floatlab.floats.text import brief, parse_number
from floatlab.i18n import _
from floatlab.mutation.runs import DEFAULT_TOLERANCES, Setup
from floatlab.mutation.styles import RELATIONS, STYLES, Style
from floatlab.mutation.versions import FIRST_VERSIONS, VERSIONS, Version

SETUP = ("format", "accumulator", "order", "seed", "rtol", "atol", "weight")
SWITCH = {"": False, "1": True}


def read_weight(text: str) -> float:
    if not 0 <= (weight := parse_number(text)) <= 1:
        raise InputError(_("a routing weight is from 0 to 1, not {text}").format(text=quoted(text)))
    return weight


def some_of(names: Iterable[str]) -> Callable[[str], set[str]]:
    read_one = one_of(list(names))
    return lambda text: {read_one(name) for name in text.split(",") if name}


class MutantsState(State):
    format = format_field(DEFAULT_TOLERANCES)
    accumulator = accumulator_field()
    order = field("pairwise", one_of(list(ORDERS)))
    seed = seed_field()
    rtol = tolerance_field("", "rtol", -8, 0)
    atol = tolerance_field("", "atol", -8, 1)
    weight = field("1", read_weight, [brief(tenths / 10) for tenths in range(11)])
    more = field("", one_of(SWITCH))
    added = field("", some_of(RELATIONS))

    @property
    def options(self) -> dict[str, Any]:
        return {
            "format": self.format.name,
            "order": self.order,
            "accumulator": self.accumulator and self.accumulator.name,
            "rtol": self.rtol,
            "atol": self.atol,
            "weak_weight": self.weight,
            "seed": self.seed,
        }

    @property
    def setup(self) -> Setup:
        return Setup.of(**self.options, xp=self.xp)

    @property
    def setup_is_refused(self) -> bool:
        return not self.refused.keys().isdisjoint(SETUP)

    @property
    def versions(self) -> list[Version]:
        return list((VERSIONS if self.more else FIRST_VERSIONS).values())

    @property
    def styles(self) -> list[Style]:
        return [*STYLES.values(), *(s for s in RELATIONS.values() if s.name in self.added)]

    def tick(self, name: str, member: str, ticked: str) -> None:
        members = getattr(self, name)
        self.enter(name, ",".join(sorted(members | {member} if ticked else members - {member})))

    def do_add(self, ticked: str, relation: str) -> None:
        self.tick("added", relation, ticked)

    def library_code(self, *lines: str, options: dict[str, Any] | None = None) -> Markup:
        """`lines` are imports, and then one that uses `setup`."""
        arguments = ", ".join(
            f"{name}={literal(x) if isinstance(x, float) else json.dumps(x)}"
            for name, x in (options or self.options).items()
            if x is not None
        )
        *imports, last = lines
        setup = f"setup = Setup.of({arguments})"
        return snippet("from floatlab.mutation.runs import Setup", *imports, "", setup, last)
