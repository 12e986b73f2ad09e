"""A patch, drawn as a diff."""

from markupsafe import Markup

from floatlab.apps.kit.markup import code_block, tag
from floatlab.mutation.patches import Mutant

COLOURS = {"+": "good", "-": "bad", "@": "faint"}


def diff(mutant: Mutant) -> Markup:
    return diff_lines(mutant.diff)


def diff_lines(lines: list[str]) -> Markup:
    drawn = (tag("span", line, class_=COLOURS.get(line[0])) for line in lines if line.strip())
    return code_block(drawn, "diff")
