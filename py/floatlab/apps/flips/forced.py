"""Both versions read one text: its flips, the metrics, the margins and the verdict."""

import math
from collections.abc import Generator
from typing import TypedDict

from markupsafe import Markup

from floatlab.apps.flips.parts import pair_names, pair_snippet
from floatlab.apps.flips.state import FORCED, FlipsState
from floatlab.apps.flips.tokens import Guesses, guesses_at, marked_text, opened_token
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit import logits as draw_logits
from floatlab.apps.kit.markup import join, note, sentence, tag
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.compare.logits import LogitsReport
from floatlab.compare.logits_verdict import needs_rerun, second_opinion
from floatlab.compare.words.logits import percent, rough
from floatlab.experiments.flips.forced import ForcedRun, teacher_forced_steps
from floatlab.floats.text import brief
from floatlab.i18n import _

_Progress = float | tuple[float, Markup]


class _Summary(TypedDict):
    """What the figures need of a run, in a form that `remembered` can keep."""

    markup: dict[str, str]  # by figure
    margin: list[float]  # this and the rest have an entry for each position
    swing: list[float]
    flipped: list[bool]
    guesses: list[Guesses | None]


class TeacherForcing(Section):
    state: FlipsState

    @figure(*FORCED)
    def marked(self) -> Slow:
        return self._figure("marked", "print(report.positions.flipped.nonzero())")

    @figure(*FORCED)
    def report(self) -> Slow:
        return self._figure("report", "print(report)")

    @figure(*FORCED, "position")
    def margins(self) -> Slow:
        state = self.state
        if len(state.passage) < 2:
            return _ask_for_text()
        run = yield from self._summary()
        plot = self.views.plot(draw_logits.MarginsPlot)
        points = {
            str(at): _("{position} (flip)").format(position=at) if flipped else str(at)
            for at, flipped in enumerate(run["flipped"])
        }
        return join(
            pair_names(*state.contenders),
            plot.update(run["margin"], run["swing"], run["flipped"], "position", state.position),
            ui.point_menu(state, "position", _("Click a point, or open a position"), points),
            tag("div", state.position is not None and self._opened(run, state.position)),
            Markup(run["markup"]["margins"]),
            self._code('print(*report.bands, sep="\\n")'),
        )

    @figure(*FORCED, "rerun")
    def verdict(self) -> Slow:
        state = self.state
        first = yield from self._figure("verdict", "print(report.verdict)")
        if not state.rerun or len(state.passage) < 2:
            return first
        actual, expected = state.contenders
        for forced in teacher_forced_steps(actual, expected, state.passage):
            yield forced.share_done / 2
        if not needs_rerun(forced.report):
            return first
        for wide in teacher_forced_steps(actual.in_fp32(), expected.in_fp32(), state.passage):
            yield (1 + wide.share_done) / 2
        lines = (
            "from floatlab.compare.logits_verdict import second_opinion",
            "rerun = teacher_forced(actual.in_fp32(), expected.in_fp32(), text).report",
            "print(second_opinion(report, rerun))",
        )
        return join(
            pair_names(actual, expected),
            draw_logits.verdict_sentence(second_opinion(forced.report, wide.report)),
            note(_("Before the run in FP32, the verdict was: cannot tell.")),
            self._code(*lines),
        )

    def _figure(self, name: str, line: str) -> Slow:
        """A figure that is all in the summary. `line` ends its code."""
        if len(self.state.passage) < 2:
            return _ask_for_text()
        run = yield from self._summary(shows_text=name == "marked")
        names = pair_names(*self.state.contenders)
        return join(names, Markup(run["markup"][name]), self._code(line))

    def _summary(self, shows_text: bool = False) -> Generator[_Progress, None, _Summary]:
        """With `shows_text`, the marked text is drawn as it grows."""
        sides, text = self.state.contenders, self.state.passage

        def work() -> Generator[_Progress, None, _Summary]:
            for forced in teacher_forced_steps(*sides, text):
                if forced.share_done < 1 and shows_text:
                    yield forced.share_done, join(pair_names(*sides), marked_text(forced))
                elif forced.share_done < 1:
                    yield forced.share_done
            return _summarise(forced)

        return remembered(self.state.result_key("forced", text), work())

    def _opened(self, run: _Summary, at: int) -> Markup:
        if at > (last := len(run["margin"]) - 1):
            return note(_("The last position of this text is {last}.").format(last=last))
        text = self.state.passage
        return opened_token(text, at, run["guesses"][at], run["margin"][at], run["swing"][at])

    def _code(self, *lines: str) -> Markup:
        first = "report = teacher_forced(actual, expected, text).report"
        return pair_snippet(
            self.state, "forced", "teacher_forced", self.state.passage, first, *lines
        )


def _ask_for_text() -> Markup:
    return note(_("Type or paste a text of two characters or more."))


def _summarise(forced: ForcedRun) -> _Summary:
    report, positions = forced.report, forced.report.positions
    again = ui.button(_("Run both sides in FP32"), "rerun", 1, class_="primary")
    verdict = draw_logits.verdict_sentence(report.verdict)
    return {
        "markup": {
            "marked": marked_text(forced),
            "report": join(draw_logits.metrics_table(report), _pairing(report)),
            "margins": join(draw_logits.margins_table(report), _flips_by_margin(report)),
            "verdict": join(verdict, needs_rerun(report) and again),
        },
        "margin": positions.margin.tolist(),
        "swing": positions.swing.tolist(),
        "flipped": positions.flipped.tolist(),
        "guesses": [guesses_at(forced, at) for at in range(report.rows)],
    }


def _pairing(report: LogitsReport) -> Markup:
    perplexity = report.perplexity
    if not perplexity or not 0 < perplexity.standard_error < math.inf:
        return join()
    message = _(
        "The perplexities are {errors} paired standard errors apart. Taken as two unrelated "
        "samples, they would have a standard error of {unpaired}, which is {times} times as large."
    )
    return sentence(
        message.format(
            errors=f"{abs(perplexity.loss_difference) / perplexity.loss_standard_error:.1f}",
            unpaired=rough(perplexity.unpaired_error),
            times=rough(perplexity.unpaired_error / perplexity.standard_error),
        )
    )


def _flips_by_margin(report: LogitsReport) -> Markup:
    if not report.flips:
        return sentence(_("Nothing flipped."))
    message = _(
        "Every flip is at a margin of {widest} or less. Of all the positions, {share} are "
        "that close."
    )
    close = percent(report.close_positions, report.compared)
    return sentence(message.format(widest=brief(report.widest_flip, 2), share=close))
