"""Every converter, tested on a thousand random numbers."""

from markupsafe import Markup

from floatlab.apps.bits.state import BitsState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import badge, join, note, say, sentence, snippet, table
from floatlab.apps.kit.section import Section, figure
from floatlab.experiments.converters import CONVERTERS
from floatlab.experiments.sweep import SAMPLE_SIZE, sample
from floatlab.i18n import _


class RandomTests(Section):
    state: BitsState

    def do_redraw(self, _value: str) -> None:
        self.state.enter("seed", str(self.state.seed + 1))

    @figure("seed", "converter")
    def samples(self) -> Markup:
        wrong = {
            name: sample(each.convert, self.state.seed, self.state.xp).wrong.total()
            for name, each in CONVERTERS.items()
        }
        rows = [
            (
                each.label,
                _("{wrong} of {n:,}").format(wrong=wrong[name], n=SAMPLE_SIZE),
                badge(not wrong[name], _("fails") if wrong[name] else _("passes")),
            )
            for name, each in CONVERTERS.items()
        ]
        passing = sum(not count for count in wrong.values())
        return join(
            table([_("Converter"), _("Wrong answers"), ""], rows),
            sentence(
                say(
                    _("{passing} of the {n} converters pass, though only one is right."),
                    passing=passing,
                    n=len(wrong),
                )
            ),
            ui.row(
                ui.button(_("Draw another thousand"), "redraw"),
                note(_("seed {n}").format(n=self.state.seed)),
            ),
            snippet(
                *self.state.converter_code("sample"),
                f"print(sample(convert, seed={self.state.seed}).wrong)",
            ),
        )
