"""A patch, drawn as a diff."""

from markupsafe import Markup

from floatlab.apps.kit.markup import tag
from floatlab.mutation.patches import Mutant

COLOURS = {"+": "good", "-": "bad", "@": "faint"}


def diff(mutant: Mutant) -> Markup:
    lines = (tag("span", line, class_=COLOURS.get(line[0])) for line in mutant.diff if line.strip())
    return tag("pre", tag("code", lines), class_="diff", tabindex=0)
