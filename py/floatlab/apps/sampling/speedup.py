"""Is this speedup real? On simulated runs, or the reader's own."""

import math

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    badge,
    fold,
    join,
    note,
    say,
    sentence,
    snippet,
    table,
    tag,
    tinted,
)
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.kit.uploads import file_input, take
from floatlab.apps.kit.views import Views
from floatlab.apps.sampling.common import redraw_button, simulated
from floatlab.apps.sampling.speedup_plots import (
    RatioPlot,
    RunId,
    RunsPlot,
    drawn_runs,
    times_by_side,
    verdict_tint,
)
from floatlab.apps.sampling.state import READINGS, SIDES, SOURCES, SamplingState
from floatlab.errors import InputError
from floatlab.experiments import sampling
from floatlab.floats.arrays import Array
from floatlab.floats.text import brief
from floatlab.i18n import _, stopped
from floatlab.readers.encoding import decode_text
from floatlab.readers.timings.series import TOKEN_RATE, Series
from floatlab.stats.intervals import welch_band
from floatlab.timing import report
from floatlab.timing.matching import TimingComparison, UnclearHeadingError

TRIALS, MOST_IN_CODE = 200, 40


class SpeedupLab(Section):
    state: SamplingState

    def do_open(self, event: str, side: str) -> None:
        ((_name, data),) = take(event)
        self.state.enter(side, decode_text(data))

    @figure("entries")
    def speedup_settings(self) -> Markup:
        chosen = "own" if self.state.own else "simulated"
        source = ui.radios("source", _("Runs"), SOURCES, chosen, "segments")
        if self.state.own:
            reading = ui.choice(self.state, "numbers", _("The numbers are"), READINGS)
            return join(ui.row(source, reading), ui.row(map(self.box, SIDES)), self.menus())
        return join(
            ui.row(
                source,
                ui.slider(self.state, "runs", _("Runs a side")),
                redraw_button(_("Run again")),
            ),
            ui.row(
                ui.slider(self.state, "gain", _("True gain, tok/s")),
                ui.slider(self.state, "spread", _("Noise (standard deviation), tok/s")),
            ),
        )

    def box(self, side: str) -> Markup:
        hint = _("12.1 ms, 11.8 ms, … or JSON from hyperfine, pytest-benchmark or llama-bench")
        area = ui.text_area(self.state, side, self.state.texts[side], hint, aria_label=SIDES[side])
        opening = _("Open a file for {side}").format(side=SIDES[side])
        chooser = file_input(f"open:{side}", aria_label=opening)
        return tag(
            "div",
            ui.labelled(SIDES[side], area, ui.problem(self.state, side)),
            tag("label", chooser, _("Open a file…"), class_="as-button"),
            side in self.state.unlinked
            and note(_("This is too long for a link, so it stays on the page.")),
            class_="control wide",
        )

    def menus(self) -> Markup | None:
        pools = {"old": self.state.before, "new": self.state.after or self.state.before}
        if not self.state.before or max(map(len, pools.values())) < 2:
            return None
        menus = []
        for (name, pool), label, chosen in zip(
            pools.items(), SIDES.values(), self.state.match(), strict=True
        ):
            options = (
                tag("option", series.name or _("the list"), value=place, selected=series is chosen)
                for place, series in enumerate(pool, 1)
            )
            title = _("{side}: which benchmark").format(side=label)
            menus.append(ui.labelled(title, tag("select", options, name=name), kind="wide"))
        return ui.row(menus)

    @figure(
        "source",
        "gain",
        "spread",
        "runs",
        "seed",
        "before",
        "after",
        "numbers",
        "old",
        "new",
        "run",
    )
    def speedup(self) -> Markup:
        if not self.state.own:
            before, after = sampling.speeds(
                self.state.gain, self.state.spread, self.state.runs, seed=self.state.seed
            )[:, 0]
            sides = [Series(before, TOKEN_RATE)], [Series(after, TOKEN_RATE)]
            comparison = TimingComparison.of(*sides, threshold=0)  # a simulation does not drift
            return join(self.judged(comparison), self.known_truth(), details(comparison))
        if not self.state.before:
            return sentence(_("Paste or open two sets of timings. They stay in your browser."))
        try:
            old, new = self.state.match()
            comparison = TimingComparison.of([old], [new], self.state.numbers)
        except UnclearHeadingError as error:
            advice = _("Choose Times or Rates above.")
            return sentence(badge(False, _("No comparison:")), stopped(error), advice)
        except InputError as error:
            return sentence(badge(False, _("No comparison:")), stopped(error))
        cautions = note(tag("b", _("Your own measurements.")), *report.cautions(comparison))
        return join(self.judged(comparison), cautions, details(comparison))

    def judged(self, comparison: TimingComparison) -> Markup:
        times, unit = times_by_side(comparison)
        side, number = self.state.run or ("before", 0)
        opened = (side, number) if 0 < number <= len(times[side]) else None
        runs = {f"{side}:{n}": run_name(side, n) for side, n in drawn_runs(times, opened)}
        return join(
            both_plots(self.views, comparison, opened),
            ui.point_menu(self.state, "run", _("Open a run"), runs),
            opened and opened_run(side, number, times[side], unit),
            verdict_sentence(comparison),
        )

    def known_truth(self) -> Markup:
        called = sampling.times_called_real(
            self.state.gain, self.state.spread, self.state.runs, TRIALS, self.state.seed
        )
        band = welch_band(
            (self.state.spread, self.state.runs), (self.state.spread, self.state.runs)
        )
        message = (
            _("The gain is real, and {called} of {trials} such experiments find it.")
            if self.state.gain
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


def both_plots(views: Views, comparison: TimingComparison, opened: RunId | None = None) -> Markup:
    result, (times, unit) = comparison.speedup, times_by_side(comparison)
    return tag(
        "div",
        tag(
            "div",
            tag("h3", _("Each run, and the median")),
            views.plot(RunsPlot).update(times, unit, opened),
        ),
        tag(
            "div",
            tag("h3", _("The ratio of medians, and its interval")),
            views.plot(RatioPlot).update(result),
        ),
        class_="sides",
    )


def verdict_sentence(comparison: TimingComparison) -> Markup:
    result = comparison.speedup
    return sentence(
        tinted(report.SPEEDUP_LABELS[result.verdict], verdict_tint(result)),
        report.ratio_sentence(result),
        report.advice(result),
        report.difference_sentence(comparison).replace(" -", " −"),
    )


def run_name(side: str, number: int) -> str:
    return _("{side}, run {n:,}").format(side=SIDES[side], n=number)


def opened_run(side: str, number: int, times: Array, unit: str) -> Markup:
    """Where one run stands among those of its side."""
    time = times[number - 1]
    message = _(
        "It took {time}, and its side's median is {median}. Quicker runs on that side: "
        "{quicker:,}. Slower ones: {slower:,}."
    )
    words = message.format(
        time=f"{brief(time, 6)} {unit}".strip(),
        median=f"{brief(float(np.median(times)), 6)} {unit}".strip(),
        quicker=int((times < time).sum()),
        slower=int((times > time).sum()),
    )
    return tag("div", note(tag("b", stopped(run_name(side, number))), words), class_="opened-point")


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
