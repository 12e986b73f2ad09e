"""The workbench's controls: where files are dropped, and what is asked about them."""

from markupsafe import Markup

from floatlab.apps.compare.state import OWN, ROLES, SEVERAL, SIDES, TYPE_FIELDS, CompareState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import fold, join, note, tag
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.kit.uploads import file_input
from floatlab.errors import AmbiguousError, InputError
from floatlab.experiments.outputs import SAMPLES, sample
from floatlab.floats.formats import FORMATS
from floatlab.i18n import _, listing, spaced, stopped
from floatlab.readers import RAW_SUFFIXES
from floatlab.readers.hints import DTYPES, UntypedError
from floatlab.readers.tensors import Source


def checkbox(state: CompareState, name: str, label: str, implied: bool = False) -> Markup:
    checked = implied or bool(getattr(state, name))
    box = tag("input", type="checkbox", name=name, value="1", checked=checked, disabled=implied)
    return tag("label", box, label, class_="check")


class Inputs(Section):
    state: CompareState

    def drop(self, role: str, label: str) -> Markup:
        """A place for a file, with what it holds and what is wrong with that."""
        files = self.state.files[role] if self.state.is_own else []
        errors = [each for each in self.state.read(role) if files and isinstance(each, InputError)]
        names = listing(file.name for file in files)
        hint = _("Add files") if role in SEVERAL else _("Drop or choose a file")
        hint = _("Drop a file, or both") if role in SIDES else hint
        field = TYPE_FIELDS.get(role, "dtype")
        needs_type = role != "targets" and (
            any(isinstance(error, UntypedError) for error in errors)
            or any(file.name.lower().endswith(RAW_SUFFIXES) for file in files)
            or (files and role not in SEVERAL and getattr(self.state, field))
        )
        types = {"": _("not given")} | {name: name for name in DTYPES}
        zone = tag(
            "label",
            tag("b", label),
            tag("span", names or hint),
            file_input(f"open:{role}", aria_label=label),
            class_="drop filled" if files else "drop",
        )
        remove = ui.button("×", "remove", role, aria_label=_("Remove {names}").format(names=names))
        return tag(
            "div",
            tag("div", zone, bool(files) and remove, class_="held"),
            tag(
                "span", [spaced(stopped(error)) for error in errors], class_="problem", role="alert"
            ),
            tag(
                "div",
                bool(needs_type) and ui.menu(self.state, field, _("Type of its values"), types),
            ),
            class_="slot",
        )

    def side(self, role: str, label: str) -> Markup:
        own = self.state.texts[role] if self.state.is_own else ""
        named = _("{side}, as text").format(side=label)
        box = ui.text_area(self.state, role, own, _("or paste here"), rows=1, aria_label=named)
        return tag("div", self.drop(role, label), box, ui.problem(self.state, role), class_="given")

    def decimal_menu(self) -> Markup:
        marks = {
            "": _("as it seems"),
            "point": _("point; commas separate"),
            "comma": _("comma"),
            "thousands": _("point; commas group thousands"),
        }
        return ui.menu(self.state, "decimal", _("Decimal mark"), marks)

    def text_settings(self) -> Markup:
        """Beside the boxes, once the text raises a question that they answer."""
        read = (
            [each for role in ROLES for each in self.state.read(role)] if self.state.is_own else []
        )
        is_asked = any(isinstance(each, AmbiguousError) for each in read)
        is_asked |= any(
            "," in self.state.refused[side][0] for side in self.state.refused.keys() & SIDES
        )
        has_labels = any(isinstance(each, Source) and (each.notes or each.texts) for each in read)
        is_open = any(isinstance(each, Source) and "header" in each.doubts for each in read)
        rows = {"": _("as it seems"), "yes": _("Headings"), "no": _("Values")}
        controls = [
            (is_asked or (self.state.is_own and bool(self.state.decimal))) and self.decimal_menu(),
            (is_open or (self.state.is_own and self.state.header is not None))
            and ui.menu(self.state, "header", _("First row"), rows),
            (has_labels or (self.state.is_own and bool(self.state.ignore_labels)))
            and checkbox(self.state, "ignore_labels", _("Ignore labels, and compare by position")),
        ]
        return ui.row(*controls) if any(controls) else Markup()

    @figure("entries")
    def inputs(self) -> Markup:
        samples = {name: each.label for name, each in SAMPLES.items()} | {OWN: _("Your own")}
        return join(
            tag(
                "div",
                self.side("actual", _("Actual")),
                self.side("expected", _("Expected")),
                class_="sides narrow",
            ),
            self.text_settings(),
            ui.radios("sample", _("Or take a sample"), samples, self.state.sample, "chips"),
            note(not self.state.is_own and sample(self.state.sample).story),
            bool(self.state.unlinked)
            and note(_("This text is too long for a link, so it stays on this page.")),
        )

    @figure("entries")
    def knowledge(self) -> Markup:
        formats = {"": _("I do not know")} | {name: each.label for name, each in FORMATS.items()}
        return join(
            ui.row(
                ui.menu(self.state, "format", _("Narrowest format that it uses"), formats),
                self.drop("reference", _("Reference")),
            ),
            fold(
                _("More: the shape of a .bin, decimal commas"),
                ui.row(
                    ui.entry(self.state, "shape", _("Shape of a .bin")),
                    self.decimal_menu(),
                ),
            ),
        )

    @figure("entries")
    def evidence(self) -> Markup:
        return tag(
            "div",
            self.drop("good", _("Other correct outputs")),
            self.drop("bad", _("Outputs with a known bug")),
            class_="sides narrow",
        )

    @figure("entries")
    def logits_inputs(self) -> Markup:
        is_given = (
            self.state.files["targets"]
            if self.state.is_own
            else sample(self.state.sample).targets is not None
        )
        return ui.row(
            checkbox(self.state, "logits", _("These are logits"), implied=bool(is_given)),
            self.drop("targets", _("Target tokens")),
        )
