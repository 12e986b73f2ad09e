"""bits/: what a format can hold, and that a small function can be tested on every input."""

import inspect
import math
import time
from typing import Any

import numpy as np
import param
from markupsafe import Markup

from floatlab.apps.bits import patterns as draw
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import field, one_of, seed_field
from floatlab.apps.kit.markup import (
    about,
    badge,
    code_block,
    fold,
    join,
    literal,
    note,
    number,
    say,
    sentence,
    snippet,
    table,
    tag,
    tinted,
)
from floatlab.apps.kit.page import Page
from floatlab.apps.kit.section import Slow, figure
from floatlab.apps.kit.state import State
from floatlab.experiments.converters import CONVERTERS
from floatlab.experiments.inspector import flipped, read_typed, store
from floatlab.experiments.sweep import KINDS, PATTERNS, SAMPLE_SIZE, SweepCounts, sample, sweep
from floatlab.floats.arrays import Namespace
from floatlab.floats.formats import BF16, FORMATS, FP16
from floatlab.i18n import _, listing

EXAMPLES = {
    "0.1": "0.1",
    "70000": "70000",
    "65520": "65520",
    "1e-7": "1e-7",
    "−0": "-0",
    "NaN": "nan",
}
REPAINT_SECONDS = 0.25


class BitsPage(State):
    value = field("0.1", read_typed)
    seed = seed_field()
    converter = field("no-nan-guard", one_of(list(CONVERTERS)))
    sweeping: Any = param.Boolean(doc="Not a field: opening a link never starts a long job.")
    previewed = ("set",)
    kept = ("tallies",)

    def __init__(self, xp: Namespace = np) -> None:
        super().__init__(xp)
        self.tallies: dict[
            str, SweepCounts
        ] = {}  # by converter: a sweep takes too long to throw away
        self.param.watch(lambda event: self.do_sweep(""), "converter")

    def do_flip(self, bit: str, format: str) -> None:
        self.enter("value", flipped(self.value, FORMATS[format], int(bit)))

    def do_redraw(self, _value: str) -> None:
        self.enter("seed", str(self.seed + 1))

    def do_sweep(self, start: str) -> None:
        self.sweeping = bool(start)

    @figure("entries")
    def settings(self) -> Markup:
        examples = {label: {"value": text} for label, text in EXAMPLES.items()}
        return ui.row(
            ui.entry(self, "value", _("Type a number, or click a bit"), kind="wide"),
            ui.presets(self, _("Examples"), examples),
        )

    @figure("value")
    def inspector(self) -> Markup:
        stored = [store(self.value, format) for format in FORMATS.values()]
        exact = [each.format.label for each in stored if each.exact]
        parts = [
            say(_("{formats} can hold it exactly."), formats=listing(exact))
            if exact
            else _("No format holds it exactly: each stores its nearest value.")
        ]
        if math.isnan(stored[0].value):
            parts = [_("This is NaN. Every format has one, and most have many patterns for it.")]
        for fate, message in (
            ("overflow", _("It overflows {formats}.")),
            ("underflow", _("It becomes zero in {formats}.")),
            ("subnormal", _("It is subnormal in {formats}, so it has fewer digits there.")),
        ):
            if names := [each.format.label for each in stored if each.fate == fate]:
                parts.append(say(message, formats=listing(names)))
        bits = self.value.bits
        key = note(
            tinted(_("sign"), "ink"),
            "·",
            tinted(_("exponent"), "b"),
            "·",
            tinted(_("fraction"), "a"),
        )
        return join(
            tag("p", number(stored[0].value), class_="unseen", data_says=True),
            sentence(bits and _("Read as bits of {format}.").format(format=bits[0].label), *parts),
            key,
            map(draw.format_row, stored[1:] + stored[:1]),
            snippet(
                "from floatlab.experiments.inspector import read_typed, store",
                "from floatlab.floats.formats import FORMATS",
                "",
                f"number = read_typed({self.value.text!r})",
                "for format in FORMATS.values():",
                "    stored = store(number, format)",
                '    print(format.name, f"{stored.pattern:0{format.bits}b}", stored.value)',
            ),
        )

    @figure("value")
    def steps(self) -> Markup:
        half, brain = store(self.value, FP16), store(self.value, BF16)
        names = {"fp16": tinted("FP16", "a"), "bf16": tinted("BF16", "b")}
        if half.step and brain.step:
            message = _("At your number {fp16} steps by {half}, and {bf16} by {brain}.")
            here = say(message, **names, half=about(half.step), brain=about(brain.step))
        elif math.isnan(half.value):
            here = say(_("NaN has no size, and so no step."))
        else:
            here = say(_("Your number is beyond {fp16}."), **names)
        ends = say(
            _("{fp16} ends at {half}; {bf16} goes on to {brain}."),
            **names,
            half=about(FP16.largest),
            brain=about(BF16.largest),
        )
        size = abs(store(self.value, FORMATS["fp64"]).value)
        return join(
            draw.step_plot(size),
            sentence(here, ends),
            snippet(
                "from floatlab.floats.formats import BF16, FP16",
                "from floatlab.floats.spacing import step_near",
                "",
                f"print(step_near({literal(size)}, FP16), step_near({literal(size)}, BF16))",
            ),
        )

    @figure("seed", "converter")
    def samples(self) -> Markup:
        wrong = {
            name: sample(each.convert, self.seed, self.xp).wrong.total()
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
                note(_("seed {n}").format(n=self.seed)),
            ),
            self.code("sample", f"print(sample(convert, seed={self.seed}).wrong)"),
        )

    def code(self, function: str, *lines: str) -> Markup:
        return snippet(
            "from floatlab.experiments.converters import CONVERTERS",
            f"from floatlab.experiments.sweep import {function}",
            "",
            f'convert = CONVERTERS["{self.converter}"].convert',
            *lines,
        )

    @figure("entries", "sweeping")
    def sweep_settings(self) -> Markup:
        chosen = CONVERTERS[self.converter]
        source = "\n\n".join(map(inspect.getsource, (chosen.convert, *chosen.calls)))
        label = _("Stop") if self.sweeping else _("Test all {n:,} inputs").format(n=PATTERNS)
        start = ui.button(label, "sweep", "" if self.sweeping else "1", class_="primary")
        options = {name: each.label for name, each in CONVERTERS.items()}
        return join(
            ui.row(
                ui.radios("converter", _("Converter"), options, self.converter, "chips"),
                tag("div", start, class_="control end"),
            ),
            fold(_("Its source"), code_block(source)),
        )

    @figure("sweeping")
    def exhaustive(self) -> Slow:
        if self.sweeping:
            shown = 0.0
            for tally in sweep(CONVERTERS[self.converter].convert, self.xp):
                self.tallies[self.converter], done = tally, tally.tested / PATTERNS
                if time.perf_counter() < shown + REPAINT_SECONDS:
                    yield done
                else:
                    shown = time.perf_counter()
                    yield done, self.report()
            self.sweeping = False
        return self.report()

    def report(self) -> Markup:
        tally = self.tallies.get(self.converter, SweepCounts())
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
                    draw.counterexamples(tally),
                ],
            ),
            self.code("sweep", "*_, tally = sweep(convert)", "print(tally.tested, tally.wrong)"),
        )


class Chapter(Page):
    state_class = BitsPage
    previewed = ("set",)


PAGE = Chapter
