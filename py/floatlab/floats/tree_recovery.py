"""Recovers the addition tree of a black-box sum (the idea of FPRev).

Among ones, put a huge number at i and its negative at j. Every one added to either is absorbed,
until the two meet and cancel. So the result counts the terms outside the subtree where they meet.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from floatlab.errors import InputError
from floatlab.floats import seeded
from floatlab.floats.addition import scalar_addition
from floatlab.floats.arrays import Array, as_float64, to_host
from floatlab.floats.formats import FORMATS, FP16, FP32, Format, format_named
from floatlab.floats.operations import Operations
from floatlab.floats.rounding import round_to
from floatlab.floats.tree import Node
from floatlab.i18n import _, for_later, retold

_MAX_TERMS = 4096
_REPLAYS = 32
_NO_TREE = for_later("No fixed addition tree was found: {reason}.")
_FIXED_TREE = for_later(
    "A fixed tree (probes used: {probes}). Replayed with {accumulator} additions, "
    "it gave the same bits on {replays} random inputs."
)
VERDICT_TEMPLATES = _NO_TREE, _FIXED_TREE


@dataclass(frozen=True)
class RecoveredTree:
    """`tree` is None if the function has no fixed tree; `verdict` says so, and why."""

    tree: Node | None
    accumulator: Format | None
    probes: int
    in_english: str  # the verdict, as a GPU's record saves it

    @property
    def verdict(self) -> str:
        return retold(self.in_english, *VERDICT_TEMPLATES)

    def __str__(self) -> str:
        return self.verdict

    @property
    def expression(self) -> str | None:
        """The tree as text, such as "((0+1)+(2+3))", with the terms' positions."""
        if self.tree is None:
            return None
        stack: list[str] = []
        for node in self.tree.walk():
            stack.append(
                f"({stack.pop(-2)}+{stack.pop()})" if node.operands else str(node.position)
            )
        return stack[0]


class _NoTreeError(Exception):
    """The function's results fit no tree of two-operand additions."""


def recover_tree(
    function: Callable[[Array], object], count: int, format: str | Format = "fp32"
) -> RecoveredTree:
    """Find the order in which `function` adds `count` numbers, from its answers alone.

    It is called with NumPy vectors of the format's dtype (float64 where NumPy has none). The tree
    is accepted only if replaying it on random data gives the function's results, bit for bit.
    """
    black_box = BlackBoxSum(function, count, format_named(format))
    try:
        tree = black_box.subtree(list(range(count)))
        accumulator = black_box.confirm(tree)
    except _NoTreeError as reason:
        return RecoveredTree(None, None, black_box.probes, _NO_TREE.format(reason=reason))
    verdict = _FIXED_TREE.format(
        probes=black_box.probes, accumulator=accumulator.label, replays=_REPLAYS
    )
    return RecoveredTree(tree, accumulator, black_box.probes, verdict)


class BlackBoxSum:
    """Probes a function that sums `count` numbers."""

    def __init__(self, function: Callable[[Array], object], count: int, format: Format) -> None:
        self.function, self.count, self.format, self.probes = function, count, format, 0
        self.huge = format.top_binade
        # In a format of little range, the huge number would not absorb 1.
        self.one = 1.0 if format.exponent_bits >= 8 else format.smallest_subnormal
        absorbed = self.huge * format.epsilon / 4 / self.one
        # With more, the ones could not be counted, or the huge number would not absorb them all.
        most = int(min(_MAX_TERMS, 2 << format.fraction_bits, absorbed + 2))
        if not isinstance(count, Integral) or not 1 <= count <= most:
            message = _("in {format} the detective takes 1 to {most} terms, not {count}")
            raise InputError(message.format(format=format.label, most=most, count=count))

    def ask(self, values: Array) -> float:
        """Call the function on the values, in the format's dtype."""
        dtype = self.format.dtype if self.format in (FP32, FP16) else np.float64
        with np.errstate(all="ignore"):
            answer = to_host(as_float64(self.function(values.astype(dtype))))
        if answer.size != 1:
            raise InputError(
                _("the function must return one number, not {n}").format(n=answer.size)
            )
        return float(answer.item())

    def survivors(self, i: int, j: int) -> float:
        """How many ones are added only after the terms at i and j have met."""
        values = np.full(self.count, self.one)
        values[i], values[j] = self.huge, -self.huge
        self.probes += 1
        return self.ask(values) / self.one

    def subtree(self, positions: list[int]) -> Node:
        """Grow the tree from one leaf: terms that meet it at the same size form one operand."""
        # A pivot at random keeps both the probes and the recursion few, whatever the shape.
        pivot = positions[int(seeded.integers(1, len(positions), self.probes)[0])]
        meeting_at = defaultdict(list)
        for other in positions:
            if other != pivot:
                meeting_at[self.count - self.survivors(pivot, other)].append(other)
        node, size = Node(1, position=pivot), 1
        for meeting_size, group in sorted(meeting_at.items()):
            size += len(group)
            if meeting_size != size:
                raise _NoTreeError(
                    for_later(
                        "the counts contradict each other, as they do when a sum sorts its "
                        "terms, compensates, changes from run to run, or adds too precisely to "
                        "swallow anything that the format holds"
                    )
                )
            left, right = sorted((node, self.subtree(group)), key=lambda part: part.position)
            node = Node(size, (left, right), left.position)
        return node

    def confirm(self, tree: Node) -> Format:
        """Find the accumulator with which the tree reproduces the function on random data."""
        data = seeded.bell(_REPLAYS * self.count, seed=0).reshape(_REPLAYS, self.count)
        trials = round_to(data, self.format)
        answers = [self.ask(trial) for trial in trials]
        for accumulator in dict.fromkeys((self.format, FP32, *FORMATS.values())):
            for terms in (trials, round_to(trials, accumulator)):  # it may cast them first
                sums = [_replay(tree, trial, self.format, accumulator) for trial in terms.tolist()]
                if answers in (sums, round_to(sums, self.format).tolist()):
                    return accumulator
        raise _NoTreeError(
            for_later(
                "one fits the probes, but no single format of addition makes it fit random data"
            )
        )


def _replay(tree: Node, terms: list[float], format: Format, accumulator: Format) -> float:
    add: Callable[[float, float], Any] = Operations(accumulator).add
    if accumulator.is_ordinary:
        add = scalar_addition(format, accumulator)
    stack: list[float] = []
    for node in tree.walk():
        stack.append(add(stack.pop(), stack.pop()) if node.operands else terms[node.position])
    return stack[0]
