"""A sum's addition tree, with the rounding error of each addition."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from floatlab.floats.addition import scalar_addition
from floatlab.floats.arrays import Array
from floatlab.floats.orders import Adder, kahan, kahan_step
from floatlab.floats.rounding import round_to
from floatlab.floats.summation import Summation


@dataclass(eq=False, slots=True, repr=False)
class Node:
    """A term, which has a position in the input; or an addition, which has operands."""

    value: float
    operands: tuple["Node", ...] = ()
    position: int = -1
    carried: float = 0.0  # in a Kahan sum, what goes on to be added to the next term

    @property
    def lost(self) -> Fraction | float:
        """The operands' true sum minus the rounded one; a float only if the sum overflowed."""
        values = [operand.value for operand in self.operands]
        if not values or not all(map(math.isfinite, values)):
            return Fraction(0)
        if not math.isfinite(self.value):
            return math.inf
        return sum(map(Fraction, values), Fraction(-self.value))

    @property
    def rounded(self) -> bool:
        """Whether `lost` is not zero, at a fraction of the cost."""
        if len(self.operands) != 2 or not math.isfinite(self.value):
            return bool(self.lost)
        a, b = self.operands
        return self.value - a.value != b.value or self.value - b.value != a.value

    def walk(self) -> list["Node"]:
        """The nodes in post-order. It is iterative, as a serial sum is too deep for recursion."""
        nodes, pending = [], [self]
        while pending:
            nodes.append(pending.pop())
            pending.extend(nodes[-1].operands)
        return nodes[::-1]

    def additions(self) -> list["Node"]:
        """The addition nodes, level by level and left to right."""
        heights = self.heights()
        return sorted((node for node in heights if node.operands), key=heights.__getitem__)

    def heights(self) -> dict["Node", int]:
        """Each node's height above its deepest leaf, in `walk` order."""
        heights: dict[Node, int] = {}
        for node in self.walk():
            heights[node] = 1 + max(map(heights.__getitem__, node.operands)) if node.operands else 0
        return heights


def addition_tree(values: Array, summation: Summation) -> Node:
    """The tree of a non-empty vector's sum, before the result is rounded back to the format."""
    terms = round_to(values, summation.format)[:, None]
    order, add = summation.order, scalar_addition(summation.format, summation.accumulator)
    leaves = [Node(value, position=index) for index, value in enumerate(terms[:, 0].tolist())]
    if order.combine is None:
        return Node(float(summation(values)), tuple(leaves)) if len(leaves) > 1 else leaves[0]
    if order.combine is kahan:
        # Its four additions a term are drawn as one, which may win back an earlier loss.
        root, excess = leaves[0], 0.0
        for leaf in leaves[1:]:
            total, excess = kahan_step(add, (root.value, excess), leaf.value)
            root = Node(total, (root, leaf), carried=-excess)
        return root
    join = np.frompyfunc(lambda a, b: Node(add(a.value, b.value), (a, b)), 2, 1)
    arranged = np.array(leaves, dtype=object)[:, None][order.arrange(terms, summation.seed)]
    with np.errstate(all="ignore"):
        top: Node = order.combine(Adder(join), arranged, summation.lanes)[0]
    return top
