"""Gives the code under every figure its "Run and edit".

A figure only calls `markup.snippet`. The page passes what it drew through `Snippets.decorate`,
which adds the button or puts the editor in the fold's place, so editing recomputes no figure.
"""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.editor import Annotation, code_editor, line_link
from floatlab.apps.kit.markup import code_block, in_a_row, join, note, sentence, tag
from floatlab.apps.kit.sandbox import Run, check_length
from floatlab.apps.kit.section import Section
from floatlab.apps.kit.state import State
from floatlab.apps.kit.views import Views
from floatlab.i18n import _
from floatlab.sandbox import script
from floatlab.sandbox.jobs import MOST_PRINTED

SECONDS = 60
_FEWEST_ROWS, _MOST_ROWS = 6, 18
# In the code itself, and in any reader's text, "<" is escaped.
_SNIPPET = re.compile(
    r'(<details class="code"><summary>[^<]*</summary><div>'
    r'<div class="copyable"><pre class="python"><code>([^<]*)</code>.*?</div>)</div></details>'
)


@dataclass
class _Edit:
    """One figure's editor."""

    original: str | None = None  # the figure's code, once it has been drawn
    own: str | None = None  # the reader's text; without it, the editor follows the figure
    ran: str = ""
    run: Run | None = None

    @property
    def text(self) -> str:
        return (self.original or "") if self.own is None else self.own

    @property
    def error(self) -> tuple[str, int] | None:
        """The last run's error and its line, which is 0 if unknown."""
        return self.run.reports[-1].get("error") if self.run and self.run.done else None


class Snippets(Section):
    """Every page has this section. Each action names the figure that it is for."""

    kept = ("edits",)

    def __init__(self, state: State, views: Views, repaint: Callable[[str], None]) -> None:
        super().__init__(state, views)
        self.edits: dict[str, _Edit] = {}
        self._repaint = repaint
        self._waiting: str | None = None  # a figure that is to run once Python has drawn it

    @property
    def unlinked(self) -> list[str]:
        """The controls that hold a reader's text, which a new Python must be sent again."""
        return [f"edit_code:{name}" for name, edit in self.edits.items() if edit.own is not None]

    def do_edit_code(self, text: str, figure: str) -> None:
        edit = self.edits.setdefault(figure, _Edit())
        edit.own = None if text == edit.original else text
        self._repaint(figure)

    def do_restore_code(self, _value: str, figure: str) -> None:
        self.edits.setdefault(figure, _Edit()).own = None
        self._repaint(figure)

    def do_run_code(self, value: str, figure: str) -> None:
        if value == "stop":
            self.state.sandbox.stop("button")
        else:
            check_length(self.edits.setdefault(figure, _Edit()).text)
            self._waiting = figure
            self._repaint(figure)

    def decorate(self, figure: str, markup: str) -> str:
        """Return a figure's markup with the button in its code's fold, or with the editor."""
        found, edit = _SNIPPET.search(markup), self.edits.get(figure)
        if edit and found:
            edit.original = html.unescape(found[2])
            markup = markup[: found.start()] + markup[found.end() :]
        if edit and (edit.original or edit.own):
            if self._waiting == figure:
                self._start(figure, edit)
            return markup + str(_editor(figure, edit))
        if found:
            button = ui.button(_("Run and edit"), f"run_code:{figure}")
            return markup[: found.end(1)] + str(button) + markup[found.end(1) :]
        return markup

    def _start(self, figure: str, edit: _Edit) -> None:
        self._waiting, edit.ran = None, edit.text
        self.state.sandbox.cancel(edit.run)
        edit.run = self.state.sandbox.start(
            script.reports,
            {"code": edit.text},
            seconds=SECONDS,
            on_report=lambda report: self._repaint(figure),
        )


def _editor(figure: str, edit: _Edit) -> Markup:
    name, is_own = f"edit_code:{figure}", edit.own is not None
    error = edit.error if edit.ran == edit.text else None
    rows = min(max((edit.original or "").count("\n") + 3, _FEWEST_ROWS), _MOST_ROWS)
    editor = code_editor(
        name,
        script.SCRIPT_FILE,
        edit.text,
        rows=rows,
        hint=join(_("Your edit") if is_own else _("The figure's code")),
        annotations=[Annotation(error[1], error[0])] if error else [],
    )
    action = (  # under one name with "Run and edit", so that the focus stays on it
        ui.button(_("Stop"), f"run_code:{figure}", "stop")
        if edit.run and not edit.run.over
        else ui.button(_("Run"), f"run_code:{figure}", class_="primary")
    )
    buttons = ui.row(
        action,
        is_own and ui.button(_("Back to the figure's code"), f"restore_code:{figure}"),
    )
    limits = _("A run has {seconds} seconds and 1 GB. Reloading the page drops your edit.")
    content = join(
        editor,
        buttons,
        tag("div", edit.run and _result(name, edit, edit.run), class_="output"),
        note(limits.format(seconds=SECONDS)),
    )
    summary = tag("summary", _("The code"))
    return tag("details", summary, tag("div", content), class_="code", open=True, data_pinned=True)


def _result(name: str, edit: _Edit, run: Run) -> Markup:
    is_current = edit.ran == edit.text
    if run.over and not is_current:
        said = sentence(_("The code has changed since this run."))
    elif edit.error:
        message, line = edit.error
        place = line > 0 and line_link(_("Line {n}").format(n=line), name, line)
        said = tag("p", place, " ", message, class_="told b")
    else:
        said = tag("p", _progress(run), class_="note", data_says=True)
    is_cut = len(run.printed) >= MOST_PRINTED
    return join(
        said,
        run.printed and code_block(run.printed, None if is_current else "stale"),
        is_cut and note(_("Only the first {n:,} characters are shown.").format(n=MOST_PRINTED)),
    )


def _progress(run: Run) -> Markup | str:
    if run.stopped:
        advice = run.stopped == "time" and _("For longer work, copy it to a Python of your own.")
        return in_a_row(run.why_stopped(), advice, _("Your text is still here."))
    if not run.done:
        return _("Running…") if run.reports else _("Starting Python…")
    return _("It printed:") if run.printed else _("It ran, and printed nothing.")
