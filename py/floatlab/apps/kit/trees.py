"""An addition tree: the terms along the top, each addition below its operands."""

from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup

from floatlab.apps.kit.markup import about, join, tag, unseen
from floatlab.apps.kit.svg import DOT, canvas, text_at
from floatlab.floats.tree import Node
from floatlab.i18n import _

MOST_LABELLED = 8  # terms whose values still fit on a phone
MOST_NUMBERED = 32


@dataclass(frozen=True)
class Layout:
    places: dict[Node, tuple[float, float]]  # in percent
    leaves: list[Node]
    additions: list[Node]
    depth: int
    edges: list[str]  # a path for each addition
    rounded: list[int]  # the steps, from 0, that lost something


@lru_cache(maxsize=4)
def layout(tree: Node) -> Layout:
    heights = tree.heights()
    leaves = [node for node in heights if not node.operands]
    depth = heights[tree]
    places = {leaf: (100 * (index + 0.5) / len(leaves), 0.0) for index, leaf in enumerate(leaves)}
    additions, edges, rounded = tree.additions(), [], []
    for step, node in enumerate(additions):
        ends = [places[operand] for operand in node.operands]
        x, y = places[node] = (ends[0][0] + ends[-1][0]) / 2, 100 * heights[node] / depth
        edges.append("".join([f"M{left:.2f} {top:.1f}V{y:.1f}H{x:.2f}" for left, top in ends]))
        if node.rounded:
            rounded.append(step)
    return Layout(places, leaves, additions, depth, edges, rounded)


def lines(edges: list[str], kind: str) -> str:
    return f'<path class="line {kind}" d="{"".join(edges)}"/>'


def dots(shape: Layout, nodes: list[Node], kind: str) -> str:
    points = "".join(["M{:.2f} {:.1f}".format(*shape.places[node]) + DOT for node in nodes])
    return f'<path class="dots {kind}" d="{points}"/>'


def frame(
    shape: Layout, shapes: list[str], marks: list[Markup], description: str, levels: int
) -> Markup:
    size = "few" if len(shape.leaves) <= MOST_NUMBERED else "many"
    picture = canvas(shapes, marks, description)
    return tag("div", picture, class_=f"tree {size}", style=f"--levels:{levels}")


def sum_tree(tree: Node, step: int | None, colour: str) -> Markup:
    """With values, as it stands after `step` additions; None is all of them."""
    shape = layout(tree)
    done = len(shape.additions) if step is None else min(step, len(shape.additions))
    lossy = [shape.additions[index] for index in shape.rounded if index < done]
    shapes = [lines(shape.edges[done:], "waiting"), lines(shape.edges[:done], colour)]
    latest = shape.additions[done - 1 : done] if step else []
    marks = []
    if len(shape.leaves) <= MOST_LABELLED:
        marks = [box(shape, leaf, "term") for leaf in shape.leaves]
        for node in shape.additions[:done]:
            marks.append(box(shape, node, f"{colour} latest" if node in latest else colour))
    else:
        shapes += [
            dots(shape, lossy, "loss"),
            dots(shape, latest, "halo"),
            dots(shape, latest, "large ink"),
        ]
    description = _("An addition tree of {terms} terms, in which {count} additions rounded")
    text = description.format(terms=len(shape.leaves), count=len(shape.rounded))
    levels = min(max(len(shape.leaves) - 1, 2), 7) if marks else 4
    told = map(in_words, shape.additions[:done] if marks else [])
    return join(frame(shape, shapes, marks, text, levels), unseen(told))


def in_words(addition: Node) -> str:
    operands = " + ".join(about(operand.value, 9) for operand in addition.operands)
    return f"{operands} → {about(addition.value, 9)}"


def box(shape: Layout, node: Node, kind: str) -> Markup:
    x, y = shape.places[node]
    lost = node.lost
    digits = 3 if len(shape.leaves) <= 5 else 2
    caption = _("lost {x}") if lost > 0 else _("gained {x}")
    caption = (
        _("overflow") if isinstance(lost, float) else caption.format(x=about(abs(lost), digits - 1))
    )
    return Markup(
        tag(
            "foreignObject",
            tag(
                "div",
                tag("span", about(node.value, digits), title=repr(node.value)),
                tag("small", caption) if lost else None,
                class_=f"node {kind}",
            ),
            x=f"{x:.2f}%",
            y=f"{y:.2f}%",
            width=1,
            height=1,
        )
    )


def shape_tree(tree: Node, probed: tuple[int, int]) -> Markup:
    """With the terms' positions, and the subtree in which two of them meet picked out."""
    shape = layout(tree)
    held = {leaf: {leaf.position} & set(probed) for leaf in shape.leaves}
    for node in shape.additions:
        held[node] = set().union(*(held[operand] for operand in node.operands))
    meeting = next((node for node in shape.additions if len(held[node]) == 2), None)
    inside = set(meeting.walk()) if meeting else set()
    edges = dict(zip(shape.additions, shape.edges, strict=True))
    shapes = [
        lines([edge for node, edge in edges.items() if (node in inside) == wanted], kind)
        for kind, wanted in (("ink", False), ("b", True))
    ]
    shapes.append(dots(shape, [meeting] if meeting else [], "large b"))
    marks = [
        text_at(
            *shape.places[leaf],
            str(leaf.position),
            "strong b" if held[leaf] else "tick",
            "middle",
            dy=-20 if leaf.position == probed[1] and len(shape.leaves) > MOST_NUMBERED else -7,
        )
        for leaf in shape.leaves
        if len(shape.leaves) <= MOST_NUMBERED or held[leaf]
    ]
    description = _("The recovered tree of {terms} terms").format(terms=len(shape.leaves))
    return tag("div", frame(shape, shapes, marks, description, 4), class_="shape")
