"""Diagrams as SVG. Positions are percentages, so one fits any width and its text keeps its size."""

from collections.abc import Sequence

from markupsafe import Markup

from floatlab.apps.kit.markup import tag

DOT = "h.001"  # not "h0": on a zoomed page, Firefox draws a stroke of no length as a long one


def canvas(shapes: Sequence[str], marks: Sequence[Markup], description: str) -> Markup:
    """`shapes` are stretched with the picture, and `marks` are placed on it."""
    stretched = tag(
        "svg", Markup("".join(shapes)), viewBox="0 0 100 100", preserveAspectRatio="none"
    )
    return tag("svg", stretched, marks, role="img", aria_label=description)


def text_at(
    x: float, y: float, text: str, kind: str, side: str, dx: int = 0, dy: int = 0
) -> Markup:
    return tag(
        "text", text, x=f"{x:.2f}%", y=f"{y:.2f}%", dx=dx, dy=dy, class_=kind, text_anchor=side
    )
