"""The controls around the editors, and the reader's earlier drafts."""

import param
from markupsafe import Markup

from floatlab.apps.formula import drafts
from floatlab.apps.formula.state import FormulaState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.editor import Annotation, code_editor
from floatlab.apps.kit.links import fits_link, fragment_of
from floatlab.apps.kit.markup import fold, join, note, say, tag
from floatlab.apps.kit.section import Section, figure
from floatlab.floats.formats import NAMED_FORMATS
from floatlab.floats.modes import MODES
from floatlab.floats.text import brief
from floatlab.i18n import _, pgettext

_CROWDED = 12  # with more drafts than this, the reader is offered to forget them
_LONGEST_PREVIEW = 80  # characters


class Choices(Section):
    state: FormulaState
    is_stored = param.Boolean(True, doc="False while the browser's storage is full, or off.")

    def do_unstored(self, boxes: str) -> None:
        self.is_stored = not boxes

    @figure("entries")
    def settings(self) -> Markup:
        state = self.state
        presets = {fragment_of(preset=name): start.label for name, start in drafts.STARTS.items()}
        lit = fragment_of(preset=drafts.OWN if state.draft.is_edited else state.preset)
        labels = {name: format.label for name, format in NAMED_FORMATS.items()}
        main = {name: labels.pop(name) for name in ui.MAIN_FORMATS}
        chosen, modes = state.format.name, {name: name for name in MODES}
        b_mode = ui.menu(state, "b_mode", _("Rounding of B"), {"": _("the same")} | modes)
        return join(
            ui.row(ui.radios("set", _("Formulas"), presets, lit, "chips")),
            ui.row(
                ui.radios(
                    "format", _("Format"), main | {chosen: state.format.label}, chosen, "segments"
                ),
                ui.menu(state, "order", _("Order of sums"), ui.ORDER_NAMES),
                ui.menu(state, "mode", _("Rounding"), modes),
                b_mode if state.b_mode else None,
            ),
            fold(
                _("More: other formats, accumulator, seed"),
                ui.row(
                    ui.radios("format:other", _("Other formats"), labels, chosen, "chips"),
                    ui.accumulator_menu(state),
                    None if state.b_mode else b_mode,
                    ui.entry(state, "seed", _("Seed")),
                ),
            ),
        )

    @figure("inputs", "sweep", "at")
    def input_editor(self) -> Markup:
        problem, text = self.state.inputs_problem, self.state.shown_inputs
        return code_editor(
            "edit:inputs",
            pgettext("of a formula", "Inputs"),
            text,
            rows=min(max(text.count("\n") + 1 + bool(problem), 2), 8),
            annotations=[Annotation(problem.line, str(problem))] if problem else [],
            hint=say(_("numbers, lists, or {call}"), call=tag("code", "normal(n)")),
            eager=True,
        )

    @figure("entries")
    def sweep_settings(self) -> Markup:
        state, sweep = self.state, self.state.swept
        if not sweep:
            return join()
        names = (
            tag("option", name, value=name, selected=name == sweep.name)
            for name in state.parsed_inputs.numbers
        )
        shown = brief(state.swept_value, 7)
        slider = tag(
            "input",
            type="range",
            name="point",
            min=0,
            max=len(sweep.points) - 1,
            value=sweep.nearest_point(state.swept_value),
            aria_valuetext=shown,
        )
        ends = (
            ui.labelled(
                label,
                ui.text_box(state, name, placeholder=brief(end)),
                ui.problem(state, name),
                kind="short",
            )
            for name, label, end in (("low", _("From"), sweep.low), ("high", _("To"), sweep.high))
        )
        label = _("{name} = {value}. Slide, or click the plot")
        return join(
            ui.row(
                ui.labelled(
                    say(label, name=tag("code", sweep.name), value=shown), slider, kind="wide along"
                )
            ),
            ui.row(ui.labelled(_("Vary"), tag("select", names, name="vary")), *ends),
        )

    @figure("entries", "shelf", "is_held", "is_stored")
    def earlier_drafts(self) -> Markup:
        state = self.state
        items = [
            tag(
                "li",
                ui.button(_("Bring back earlier text {n}").format(n=n + 1), "take_out", n),
                tag("code", draft.first_new_line[:_LONGEST_PREVIEW]),
            )
            for n, draft in enumerate(state.shelf)
        ]
        forget = len(items) > _CROWDED and ui.row(ui.button(_("Forget these texts"), "forget"))
        shelf = fold(
            _("Your earlier formulas ({n})").format(n=len(items)),
            tag("ul", items, class_="shelf"),
            forget,
        )
        return join(
            tag(
                "textarea",
                drafts.packed(state.all_drafts),
                name="shelf",
                data_keep=True,
                hidden=True,
            ),
            tag("div", shelf if items else None),
            note(self._where_kept()) if state.draft.is_edited else None,
        )

    def _where_kept(self) -> Markup | str:
        if not self.is_stored:
            warning = _("This browser cannot store your text, so copy it before you leave.")
            return tag("b", warning, class_="tint bad", role="alert")
        if not all(map(fits_link, self.state.draft.texts)):
            return _("It is too long for a link, but this browser keeps it.")
        return _("This browser keeps your text, and the page's address carries it.")


def with_button(told: Markup, label: str, action: str) -> Markup:
    button = ui.button(label, action, class_=action != "halt" and "primary")
    return tag("div", told, button, class_=f"with-button {action}")
