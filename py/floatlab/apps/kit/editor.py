"""The markup of a Python editor.

The control is a textarea, which takes input from the first paint and reports it like any other.
`site/js/editor.js` later shows CodeMirror in its place, and keeps the two in step.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from markupsafe import Markup

from floatlab.apps.kit.markup import tag
from floatlab.i18n import _

_MOST_LINE_NUMBERS = 10_000


@dataclass(frozen=True)
class Annotation:
    """Text shown at a line, counted from 1.

    A value follows its line, with its `remark` set apart. A culprit is a value whose line stands
    out. An error or a failed assertion marks the line, and goes under it.
    """

    line: int
    text: str
    kind: Literal["error", "assertion", "value", "culprit"] = "error"
    remark: str = ""


def code_editor(
    name: str,
    label: str,
    text: str,
    *,
    rows: int = 12,
    annotations: Sequence[Annotation] = (),
    hint: Markup | None = None,
    stored: bool = False,
    eager: bool = False,
) -> Markup:
    """Return an editor `rows` lines high, which sends its text to the field or action `name`.

    `hint` stands beside the label. With `stored`, the browser keeps the text across visits.
    With `eager`, CodeMirror does not wait for Python, so pre-rendered annotations show at once.
    """
    line_count = min(text.count("\n") + 1, _MOST_LINE_NUMBERS)
    marked = {each.line for each in annotations if each.kind != "value"}
    numbers = (tag("mark", n) if n in marked else str(n) for n in range(1, line_count + 1))
    textarea = tag(
        "textarea",
        "\n" + text,  # HTML drops a first newline
        name=name,
        rows=line_count + 1,
        wrap="off",
        data_keep=stored,
        aria_label=label,
        spellcheck="false",
        autocapitalize="off",
        autocorrect="off",
    )
    gutter = tag("pre", Markup("\n").join(numbers), aria_hidden="true")
    return tag(
        "div",
        tag("div", tag("b", label), hint and tag("span", hint), class_="bar"),
        tag("div", gutter, textarea, class_="plain"),
        tag("div", data_own=True),
        _footer(name),
        class_="editor",
        style=f"--rows: {rows}",
        data_eager=eager,
        data_annotations=json.dumps([asdict(each) for each in annotations]),
        data_phrases=json.dumps(_phrases(), ensure_ascii=False),
    )


def line_link(label: object, name: str, line: int) -> Markup:
    """Return a button that selects a line in the editor `name`."""
    return tag("button", label, type="button", data_goto=f"{name}:{line}")


def _footer(name: str) -> Markup:
    """Return the hint for a keyboard, and buttons for the keys that a phone lacks."""
    commands = {
        "undo": _("Undo"),
        "redo": _("Redo"),
        "indent": _("Indent"),
        "dedent": _("Dedent"),
    }
    return tag(
        "div",
        tag("span", _("Tab indents. To leave the editor, press Esc, then Tab."), id=f"{name}-keys"),
        (tag("button", label, type="button", data_command=key) for key, label in commands.items()),
        class_="keys",
    )


def _phrases() -> dict[str, str]:
    """Return CodeMirror's own messages, by its keys for them. It puts a number in place of `$`."""
    return {
        "Control character": _("Control character"),
        "Selection deleted": _("Selection deleted"),
        "Find": _("Find"),
        "next": _("Next match"),
        "previous": _("Previous match"),
        "match case": _("Match case"),
        "regexp": _("Regular expression"),
        "by word": _("Whole words"),
        "Replace": _("Replace with"),
        "replace": _("Replace"),
        "replace all": _("Replace all"),
        "close": _("Close the search"),
        "current match": _("Current match"),
        "on line": _("on line"),
        "replaced match on line $": _("Replaced the match on line {n}").format(n="$"),
        "replaced $ matches": _("Matches replaced: {n}").format(n="$"),
    }
