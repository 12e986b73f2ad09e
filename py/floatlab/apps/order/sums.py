"""Two sums side by side, and the words for what happened to them."""

import math
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit.markup import about, grouped, number, say, tag, tinted
from floatlab.apps.kit.trees import layout
from floatlab.floats.arrays import Array
from floatlab.floats.formats import Format
from floatlab.floats.orders import kahan
from floatlab.floats.spacing import step_near
from floatlab.floats.summation import Summation
from floatlab.floats.text import brief, compact, show
from floatlab.floats.tree import Node
from floatlab.i18n import _

MOST_MOVABLE = 12


def movable(values: Sequence[float]) -> Markup:
    """Terms that can be dragged onto each other's places, or moved with the arrow keys."""
    label = _("{value}, term {place} of {count}. The arrow keys move it.")
    chips = (
        tag(
            "button",
            compact(value).replace("-", "−"),
            type="button",
            data_move=index,
            aria_label=label.format(value=compact(value), place=index + 1, count=len(values)),
        )
        for index, value in enumerate(values)
    )
    return tag("div", chips, class_="movable", role="group", aria_label=_("Rearrange the terms"))


def moved(values: Sequence[float], move: str) -> str:
    """The list as text, after a move written "from,to"."""
    texts = list(map(compact, values))
    source, target = map(int, move.split(","))
    if 0 <= source < len(texts) and 0 <= target < len(texts):
        texts.insert(target, texts.pop(source))
    return ", ".join(texts)


def result_line(result: float, other: float) -> Markup:
    long = max(len(grouped(result)), len(grouped(other))) > 8
    shown = number(result, against=other if long else None)
    return tag("p", "= ", shown, class_="result long" if long else "result")


def explain_addition(node: Node, step: int, summation: Summation) -> Markup:
    """Why this addition, which rounded, did so."""
    format, lost = summation.accumulator, node.lost
    if isinstance(lost, float):
        message = _("step {step} overflowed: {format} ends at {largest}.")
        return say(message, step=step, format=format.label, largest=about(format.largest))
    swallowed = [operand.value for operand in node.operands if operand.value == lost]
    if swallowed:
        message = _("the {lost} was lost at step {step}: near {total}, {format} steps by {gap}.")
    elif lost < 0:
        message = _("step {step} rounded up by {lost}: near {total}, {format} steps by {gap}.")
    else:
        message = _("step {step} lost {lost}: near {total}, {format} steps by {gap}.")
    size = abs(node.value)
    return say(
        message,
        step=step,
        lost=about(lost if swallowed else abs(lost)),
        total=grouped(size) if size.is_integer() and size < 1e16 else brief(size),
        format=format.label,
        gap=about(step_near(node.value, format)),
    )


def explain_tree(tree: Node, summation: Summation, colour: str, said: str = "") -> Markup:
    """A reason that has been `said` already is not repeated."""
    shape, order = layout(tree), tinted(summation.order.name, colour)
    if not shape.rounded:
        return say(_("In the {order} order no addition rounded."), order=order)
    if summation.order.combine is kahan and math.isfinite(tree.value):
        message = _(
            "In the {order} order each loss was carried into the next term, with {x} left over."
        )
        return say(message, order=order, x=about(tree.carried))
    first = shape.rounded[0]
    why = explain_addition(shape.additions[first], first + 1, summation)
    if why in said and len(shape.rounded) > 1:
        message = _("In the {order} order {count:,} of {total:,} additions rounded.")
    elif len(shape.rounded) == 1:
        message = _("In the {order} order {why}")
    else:
        message = _("In the {order} order {count:,} of {total:,} additions rounded. First, {why}")
    return say(message, order=order, count=len(shape.rounded), total=len(shape.additions), why=why)


def explain_step(tree: Node, step: int, summation: Summation) -> Markup:
    additions = layout(tree).additions
    if not 0 < step <= len(additions):
        return say(_("No addition yet.") if step == 0 else _("Finished."))
    node = additions[step - 1]
    operands = [grouped(operand.value) for operand in node.operands]
    if summation.order.combine is kahan:
        message = _(
            "{total} + ({term} + {before} carried) gives {value}, and {after} is carried on."
        )
        before, after = about(node.operands[0].carried), about(node.carried)
        return say(
            message,
            total=operands[0],
            term=operands[1],
            before=before,
            value=number(node.value),
            after=after,
        )
    left = " + ".join(operands) if len(operands) == 2 else _("all terms at once")
    why = explain_addition(node, step, summation) if node.rounded else _("nothing was lost.")
    return say(_("{left} gives {total}; {why}"), left=left, total=number(node.value), why=why)


def explain_overflowing_input(values: Array, rounded: Array, format: Format) -> Markup | None:
    spoiled = np.flatnonzero(np.isfinite(values) & ~np.isfinite(rounded))
    if not len(spoiled):
        return None
    return say(
        _("{format} ends at {largest}, so {value} is {stored} before anything is added."),
        format=format.label,
        largest=about(format.largest),
        value=compact(values[spoiled[0]]),
        stored=show(rounded[spoiled[0]]),
    )
