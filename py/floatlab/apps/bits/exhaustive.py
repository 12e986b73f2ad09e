"""One converter, tested on every FP32 input."""

import inspect
import time

import param
from markupsafe import Markup

from floatlab.apps.bits.state import BitsState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    code_block,
    fold,
    join,
    number,
    say,
    sentence,
    snippet,
    table,
    tag,
)
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.kit.views import Views
from floatlab.experiments.converters import CONVERTERS
from floatlab.experiments.sweep import KINDS, PATTERNS, SweepCounts, sweep
from floatlab.i18n import _

_REPAINT_SECONDS = 0.25


class ExhaustiveTest(Section):
    state: BitsState
    sweeping = param.Boolean(doc="Not a field: opening a link never starts a long job.")
    kept = ("tallies",)

    def __init__(self, state: BitsState, views: Views) -> None:
        super().__init__(state, views)
        self.tallies: dict[str, SweepCounts] = {}  # by converter: a sweep is slow to repeat
        state.param.watch(lambda event: self.do_sweep(""), "converter")

    def do_sweep(self, start: str) -> None:
        self.sweeping = bool(start)

    @figure("entries", "sweeping")
    def sweep_settings(self) -> Markup:
        chosen = CONVERTERS[self.state.converter]
        source = "\n\n".join(map(inspect.getsource, (chosen.convert, *chosen.calls)))
        label = _("Stop") if self.sweeping else _("Test all {n:,} inputs").format(n=PATTERNS)
        start = ui.button(label, "sweep", "" if self.sweeping else "1", class_="primary")
        options = {name: each.label for name, each in CONVERTERS.items()}
        return join(
            ui.row(
                ui.radios("converter", _("Converter"), options, self.state.converter, "chips"),
                tag("div", start, class_="control end"),
            ),
            fold(_("Its source"), code_block(source)),
        )

    @figure("sweeping")
    def exhaustive(self) -> Slow:
        if self.sweeping:
            shown = 0.0
            for tally in sweep(CONVERTERS[self.state.converter].convert, self.state.xp):
                self.tallies[self.state.converter], done = tally, tally.tested / PATTERNS
                if time.perf_counter() < shown + _REPAINT_SECONDS:
                    yield done
                else:
                    shown = time.perf_counter()
                    yield done, self._report()
            self.sweeping = False
        return self._report()

    def _report(self) -> Markup:
        tally = self.tallies.get(self.state.converter, SweepCounts())
        counts = {
            "tested": tag("b", f"{tally.tested:,}"),
            "wrong": tag("b", f"{tally.wrong.total():,}"),
        }
        if not tally.tested:
            message = _("Not run yet. Which inputs do you expect this converter to get wrong?")
        elif tally.tested < PATTERNS:
            message = (
                _("{tested} inputs tested so far, {wrong} wrong.")
                if self.sweeping
                else _("Stopped after {tested} inputs, {wrong} wrong. The rest are untested.")
            )
        elif tally.wrong:
            message = _("Of all {tested} inputs, {wrong} are wrong.")
        else:
            message = _("All {tested} inputs are right. That is a proof, not a sample.")
        kinds = [(KINDS[kind], f"{count:,}") for kind, count in tally.wrong.items()]
        return tag(
            "div",
            tag("progress", value=tally.tested / PATTERNS, aria_label=_("Inputs tested")),
            sentence(say(message, **counts)),
            tag(
                "div",
                kinds
                and [
                    table([_("Kind of mistake"), _("Inputs")], kinds),
                    _counterexamples(tally),
                ],
            ),
            snippet(
                *self.state.converter_code("sweep"),
                "*_, tally = sweep(convert)",
                "print(tally.tested, tally.wrong)",
            ),
        )


def _counterexamples(tally: SweepCounts) -> Markup:
    rows = [
        (
            tag(
                "a",
                tag("code", f"0x{example.pattern:08X}"),
                href=f"#value=fp32:{example.pattern:#x}",
                data_adds=True,
                data_shows="settings",
                title=KINDS[example.kind],
            ),
            *map(number, (example.value, example.actual, example.expected)),
        )
        for example in tally.examples
    ]
    return table(
        [_("First counterexamples"), _("Value"), _("It gave"), _("Right answer")], rows, "cards"
    )
