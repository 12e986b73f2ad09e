"""What to compare: two files whose tensors are matched by name, and whatever else is known."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.tolerance import Settings
from floatlab.errors import InputError
from floatlab.floats.arrays import Namespace
from floatlab.i18n import _, titled
from floatlab.readers.tensors import Source, Tensor, quoted_name

FailOn = Literal["any", "tolerance", "bug", "doubt"]
FAIL_ON: dict[str, FailOn] = {name: name for name in get_args(FailOn)}
_UNNAMED = ("", "arr_0")  # the second is what numpy.savez calls an array that was given no name


@dataclass(frozen=True)
class Request:
    """The inputs and options of a comparison."""

    actual: Source
    expected: Source
    settings: Settings = field(default_factory=Settings)
    reference: Source | None = None
    good: Sequence[Source] = ()
    bad: Sequence[Source] = ()
    tensor: str | None = None  # compare this one alone
    logits: bool = False
    targets: Source | None = None  # for logits, each position's true token
    xp: Namespace | None = None
    fail_on: FailOn = "any"

    @property
    def sources(self) -> list[Source]:
        extras = (self.reference, self.targets, *self.good, *self.bad)
        return [self.actual, self.expected, *filter(None, extras)]

    @property
    def names(self) -> list[str]:
        """The names of the tensors to compare, in running order if that is known."""
        sides = self.actual, self.expected
        if self.tensor is not None:
            if not any(self.tensor in side.loaders for side in sides):
                raise InputError(
                    _("no tensor is named {name}").format(name=quoted_name(self.tensor))
                )
            return [self.tensor]
        if any(map(is_one_unnamed_array, sides)):
            if many := next((side for side in sides if len(side.arrays) > 1), None):
                message = _(
                    "{file} holds {count:,} tensors and the other side one: "
                    "name the one to compare, such as {name}"
                )
                first = min(many.arrays, key=natural_sort_key)
                raise InputError(
                    message.format(
                        file=quoted_name(many.name), count=len(many.arrays), name=quoted_name(first)
                    )
                )
            return [
                next((name for side in sides for name in side.arrays if name not in _UNNAMED), "")
            ]
        if not (common := self.actual.loaders.keys() & self.expected.loaders.keys()):
            message = _(
                "no tensor's name is on both sides: actual starts with {a}, expected with {b}"
            )
            a, b = (quoted_name(min(side.loaders, key=natural_sort_key)) for side in sides)
            raise InputError(message.format(a=a, b=b))
        return _running_order(common, sides) or sorted(common, key=natural_sort_key)

    @property
    def is_in_running_order(self) -> bool:
        return bool(_running_order(self.names, (self.actual, self.expected)))

    def pair(self, name: str, actual: Source | None = None) -> Pair:
        sides = (load_tensor(side, name) for side in (actual or self.actual, self.expected))
        return Pair(
            next(sides), next(sides), self.settings.format, self.xp, self.settings.block_format
        )


def is_one_unnamed_array(source: Source) -> bool:
    return len(source.loaders) == 1 and next(iter(source.loaders)) in _UNNAMED


def load_tensor(source: Source, name: str) -> Tensor:
    """Load a source's tensor by name, or its only one. An error names the source."""
    is_only = len(source.loaders) == 1 and (is_one_unnamed_array(source) or not name)
    try:
        if not (is_only or name in source.loaders):
            raise InputError(_("no tensor is named {name}").format(name=quoted_name(name)))
        return source.loaders[next(iter(source.loaders)) if is_only else name]()
    except InputError as error:
        raise type(error)(titled(quoted_name(source.name), error)) from None


def natural_sort_key(name: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key by which layer.2 comes before layer.10."""
    parts = enumerate(re.split(r"([0-9]+)", name))
    return [
        (len(p.lstrip("0")), p.lstrip("0")) if at % 2 else (0, p.lower()) for at, p in parts
    ], name


def _running_order(names: Collection[str], sides: Sequence[Source]) -> list[str] | None:
    """The order in which the tensors were computed, if their names or a file tell it."""
    numbers = {re.match(r"[0-9]*", name)[0] for name in names} - {""}  # type: ignore[index]
    if (
        len(numbers) == len(names)
        or len({re.sub("[0-9]+", "", name, count=1) for name in names}) == 1
    ):
        return sorted(names, key=natural_sort_key)
    wanted = set(names)
    orders = [
        [name for name in side.loaders if name in wanted] for side in sides if side.keeps_order
    ]
    # Names in alphabetical order were probably sorted on the way.
    is_format_declared = orders and orders[0] == orders[-1] and orders[0] != sorted(names)
    return orders[0] if is_format_declared else None
