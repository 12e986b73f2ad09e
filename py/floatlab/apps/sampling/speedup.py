"""Is this speedup real? On simulated runs, or the reader's own."""

import math

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import counter, field, one_of, optional
from floatlab.apps.kit.markup import badge, fold, join, note, say, sentence, snippet, table, tag
from floatlab.apps.kit.plot import Axis, Plot
from floatlab.apps.kit.scales import around
from floatlab.apps.kit.section import figure
from floatlab.apps.kit.uploads import file_input, take
from floatlab.apps.sampling.state import Seeded, between, simulated
from floatlab.errors import InputError
from floatlab.experiments import sampling
from floatlab.floats.text import brief
from floatlab.i18n import _, stopped
from floatlab.readers.encoding import decode_text
from floatlab.readers.timings import MAX_BENCHMARKS, read_timings
from floatlab.readers.timings.series import TOKEN_RATE, Series
from floatlab.stats.intervals import welch_band
from floatlab.stats.speedup import Speedup
from floatlab.timing import report
from floatlab.timing.matching import Match, TimingComparison, UnclearHeadingError, default_partner

SOURCES = {"simulated": _("Simulated"), "own": _("Your own")}
READINGS = {"auto": _("As the text says"), "times": _("Times"), "rates": _("Rates")}
SIDES = {"before": _("Before"), "after": _("After")}
TRIALS, MOST_DOTS, MOST_IN_CODE = 200, 300, 40


class SpeedupLab(Seeded):
    source = field("", optional(one_of(list(SOURCES))))  # blank: their own, if there are any
    gain = field("0.7", between(0, 10), [brief(n / 10) for n in range(31)])
    spread = field("0.8", between(0.01, 5), [brief(n / 10) for n in range(1, 31)])
    runs = counter("5", 1, 200, [*range(2, 11), 12, 15, 20, 30, 40, 50, 70, 100, 200])
    before = field("", read_timings)
    after = field("", read_timings)
    numbers = field("auto", one_of(list(READINGS)))
    old = counter("0", 0, MAX_BENCHMARKS)  # which of a file's benchmarks; 0 is the likeliest
    new = counter("0", 0, MAX_BENCHMARKS)

    @property
    def own(self) -> bool:
        return bool(self.source == "own" if self.source else self.before or self.after)

    def entered(self, name: str) -> None:
        if name in SIDES:  # other text has other benchmarks
            self.enter("old", "0")
            self.enter("new", "0")
            if not (self.source or self.own):  # the boxes stay when they are emptied
                self.enter("source", "own")

    def do_open(self, event: str, side: str) -> None:
        ((_name, data),) = take(event)
        self.enter(side, decode_text(data))

    def match(self) -> Match:
        """The benchmarks that the reader chose, or else the first and its likeliest partner."""
        pool = self.after or self.before
        first = self.before[self.old - 1] if 0 < self.old <= len(self.before) else self.before[0]
        if 0 < self.new <= len(pool):
            return first, pool[self.new - 1]
        return first, default_partner(first, pool)

    @figure("entries")
    def speedup_settings(self) -> Markup:
        chosen = "own" if self.own else "simulated"
        source = ui.radios("source", _("Runs"), SOURCES, chosen, "segments")
        if self.own:
            reading = ui.choice(self, "numbers", _("The numbers are"), READINGS)
            return join(ui.row(source, reading), ui.row(map(self.box, SIDES)), self.menus())
        return join(
            ui.row(
                source,
                ui.slider(self, "runs", _("Runs a side")),
                self.redraw_button(_("Run again")),
            ),
            ui.row(
                ui.slider(self, "gain", _("True gain, tok/s")),
                ui.slider(self, "spread", _("Noise (standard deviation), tok/s")),
            ),
        )

    def box(self, side: str) -> Markup:
        hint = _("12.1 ms, 11.8 ms, … or JSON from hyperfine, pytest-benchmark or llama-bench")
        area = ui.text_area(self, side, self.texts[side], hint, aria_label=SIDES[side])
        opening = _("Open a file for {side}").format(side=SIDES[side])
        chooser = file_input(f"open:{side}", aria_label=opening)
        return tag(
            "div",
            ui.labelled(SIDES[side], area, ui.problem(self, side)),
            tag("label", chooser, _("Open a file…"), class_="as-button"),
            side in self.unlinked
            and note(_("This is too long for a link, so it stays on the page.")),
            class_="control wide",
        )

    def menus(self) -> Markup | None:
        pools = {"old": self.before, "new": self.after or self.before}
        if not self.before or max(map(len, pools.values())) < 2:
            return None
        menus = []
        for (name, pool), label, chosen in zip(
            pools.items(), SIDES.values(), self.match(), strict=True
        ):
            options = (
                tag("option", series.name or _("the list"), value=place, selected=series is chosen)
                for place, series in enumerate(pool, 1)
            )
            title = _("{side}: which benchmark").format(side=label)
            menus.append(ui.labelled(title, tag("select", options, name=name), kind="wide"))
        return ui.row(menus)

    @figure("source", "gain", "spread", "runs", "seed", "before", "after", "numbers", "old", "new")
    def speedup(self) -> Markup:
        if not self.own:
            before, after = sampling.speeds(self.gain, self.spread, self.runs, seed=self.seed)[:, 0]
            sides = [Series(before, TOKEN_RATE)], [Series(after, TOKEN_RATE)]
            comparison = TimingComparison.of(*sides, threshold=0)  # a simulation does not drift
            return join(judged(comparison), self.known_truth(), details(comparison))
        if not self.before:
            return sentence(_("Paste or open two sets of timings. They stay in your browser."))
        try:
            old, new = self.match()
            comparison = TimingComparison.of([old], [new], self.numbers)
        except UnclearHeadingError as error:
            advice = _("Choose Times or Rates above.")
            return sentence(badge(False, _("No comparison:")), stopped(error), advice)
        except InputError as error:
            return sentence(badge(False, _("No comparison:")), stopped(error))
        cautions = note(tag("b", _("Your own measurements.")), *report.cautions(comparison))
        return join(judged(comparison), cautions, details(comparison))

    def known_truth(self) -> Markup:
        called = sampling.times_called_real(self.gain, self.spread, self.runs, TRIALS, self.seed)
        band = welch_band((self.spread, self.runs), (self.spread, self.runs))
        message = (
            _("The gain is real, and {called} of {trials} such experiments find it.")
            if self.gain
            else _("There is no gain, yet {called} of {trials} such experiments find a change.")
        )
        noise = _(
            "With this noise and this many runs, the 95% band on a difference of mean speeds "
            "is {band} tok/s."
        )
        return simulated(
            _("The speed before is {n} tok/s, and rates are turned into times.").format(
                n=sampling.USUAL_SPEED
            ),
            say(message, called=tag("b", called), trials=TRIALS),
            math.isfinite(band) and say(noise, band=tag("b", f"±{brief(band, 2)}")),
        )


def judged(comparison: TimingComparison) -> Markup:
    result = comparison.speedup
    return join(
        tag(
            "div",
            tag("div", tag("h3", _("Each run, and the median")), runs_plot(comparison)),
            tag("div", tag("h3", _("The ratio of medians, and its interval")), ratio_plot(result)),
            class_="sides",
        ),
        sentence(
            tag("b", report.SPEEDUP_LABELS[result.verdict], class_=f"tint {colour_of(result)}"),
            report.ratio_sentence(result),
            report.advice(result),
            report.difference_sentence(comparison).replace(" -", " −"),
        ),
    )


def colour_of(result: Speedup) -> str:
    return {"faster": "good", "slower": "bad"}.get(result.verdict, "ink")


def details(comparison: TimingComparison) -> Markup:
    head, *rows = report.summary_rows(comparison)
    result = comparison.speedup
    if len(result.before) + len(result.after) <= MOST_IN_CODE:
        data = [f"before = {result.before.tolist()}", f"after = {result.after.tolist()}"]
    else:
        data = ["# " + _("Put your own times here."), "before, after = [9, 8, 9, 10], [5, 4, 6, 5]"]
    threshold = f", threshold={result.threshold}" if result.threshold else ""
    return join(
        fold(_("Percentiles of each side"), table(head, rows, "cards summaries")),
        snippet(
            "from floatlab.stats.speedup import Speedup",
            "",
            *data,
            f"result = Speedup.of(before, after{threshold})",
            "print(result.verdict, result.median_ratio, result.interval, result.runs_needed)",
        ),
    )


def runs_plot(comparison: TimingComparison) -> Markup:
    """A long list is thinned evenly by rank, so its picture keeps its shape and its ends."""
    size, unit = report.display_unit(comparison)
    before, after = comparison.speedup.before / size, comparison.speedup.after / size
    label = _("time, {unit}").format(unit=unit) if unit else _("time")
    x = around(min(before.min(), after.min()), max(before.max(), after.max()), label, most=4)
    plot = Plot(x, Axis(-0.6, 1.6, ticks={1: _("before"), 0: _("after")}))
    for row, times, kind in ((1, before, "a"), (0, after, "b")):
        places = np.linspace(0, len(times) - 1, min(len(times), MOST_DOTS)).round().astype(int)
        heights = row + 0.5 * (np.arange(len(places)) * 0.618 % 1 - 0.5)
        plot.dots(np.sort(times)[places], heights, f"cloud {kind}" + " ringed" * (len(times) <= 30))
        plot.line(np.median(times), [row - 0.38, row + 0.38], kind)
        plot.tell_range(plot.y.ticks[row], times)
    return plot.draw(_("The time of every run, before and after"), "short runs")


def ratio_plot(result: Speedup) -> Markup:
    is_small = result.verdict == "within-threshold"
    margins = [1 / (1 + result.threshold), 1 + result.threshold] if is_small else []
    shown = [1, result.median_ratio, *margins, *(x for x in result.interval if 0 < x < math.inf)]
    x = around(min(0.98, *shown), max(1.02, *shown), _("before ÷ after: above 1 is faster"), most=4)
    plot = Plot(x, Axis(-1, 1))
    if margins:
        plot.band(margins, -1, 1, "faint")
        plot.label(margins[0] ** 0.5, 0.6, _("within drift"), side="middle")
    plot.upright(1, "ink thin dashed")
    plot.label(1, 1, _("no change"), dy=-4, side="middle")
    ends = [
        end if 0 < end < math.inf else math.copysign(math.inf, end - 1) for end in result.interval
    ]
    plot.band(ends, -0.3, -0.1, colour_of(result))
    plot.line(ends, -0.2, colour_of(result) + " dashed" * (result.verdict == "too-few"))
    plot.mark(
        result.median_ratio, -0.2, report.ratio_text(result.median_ratio) + "×", colour_of(result)
    )
    plot.told.append(report.ratio_sentence(result))
    return plot.draw(_("The ratio of medians, with its interval, beside 1"), "short ratio")
