"""The two versions running free, teacher-forced, and judged. Slow figures go in this order."""

from collections.abc import Generator

from markupsafe import Markup

from floatlab.apps.flips import drawing as draw
from floatlab.apps.flips.versions import FORCED, FREE, SIDES, Versions
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit import logits as draw_logits
from floatlab.apps.kit.markup import join, note, sentence, snippet, tag
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.section import Slow, figure
from floatlab.compare.logits_verdict import needs_rerun, second_opinion
from floatlab.experiments.flips.forced import teacher_forced_steps
from floatlab.experiments.flips.free import FreeRun, free_running_steps
from floatlab.i18n import _

REPORT = "report = teacher_forced(actual, expected, text).report"

Progress = float | tuple[float, Markup]


class Results(Versions):
    def key(self, *inputs: str) -> str:
        return repr(["flips", *(side.name for side in self.contenders), *inputs])

    def code(self, module: str, function: str, text: str, *lines: str) -> Markup:
        def made(side: str) -> str:
            version, format, order, accumulator = self.traits(side)
            given = [version, format, order, *([accumulator.name] if accumulator else [])]
            return f"{side} = Contender.of({', '.join(map(repr, given))})".replace("'", '"')

        return snippet(
            "from floatlab.experiments.flips.contenders import Contender",
            f"from floatlab.experiments.flips.{module} import {function}",
            "",
            *map(made, SIDES),
            f"text = {text!r}",
            *lines,
        )

    def writing(self) -> Generator[Progress, None, Markup]:
        actual, expected = self.contenders
        for race in free_running_steps(actual, expected, self.prompt, self.dice):
            picture = (
                draw.race(actual, expected, self.prompt, race),
                tag("p", _("Writing…"), class_="says"),
            )
            yield len(race.actual) / race.length, tag("div", picture)
        return tag("div", picture[0], sentence(*draw.race_story(race)))

    @figure(*FREE, "write")
    def free(self) -> Slow:
        """Writing takes seconds, so it waits to be asked, and does not hold up the rest."""
        if self.write or self.linked_texts().keys().isdisjoint(FREE):
            key = self.key("free", self.prompt, str(self.dice))
            drawn = Markup((yield from remembered(key, self.writing())))
        else:
            start = ui.button(_("Let them write"), "write", 1, class_="primary")
            drawn = tag("div", draw.race(*self.contenders, self.prompt, FreeRun()), tag("p", start))
        line = f"print(free_running(actual, expected, text, seed={self.dice}))"
        return join(drawn, self.code("free", "free_running", self.prompt, line))

    def comparing(self) -> Generator[Progress, None, dict[str, str]]:
        """Every figure of the teacher-forced run. The marked text is drawn as it grows."""
        names = draw.pair_names(*self.contenders)
        for forced in teacher_forced_steps(*self.contenders, self.passage):
            marked = join(names, draw.marked_text(forced))
            if forced.share_done < 1:
                yield forced.share_done, tag("div", marked)
        report = forced.report
        again = ui.button(_("Run both sides in FP32"), "rerun", 1, class_="primary")
        return {
            "marked": tag("div", marked),
            "report": join(names, draw_logits.metrics_table(report), draw.pairing(report)),
            "margins": join(names, draw_logits.margins_table(report), draw.flips_by_margin(report)),
            "verdict": join(
                names, draw_logits.verdict_sentence(report.verdict), needs_rerun(report) and again
            ),
        }

    def compared(self, name: str, *lines: str) -> Slow:
        if len(self.passage) < 2:
            return note(_("Type or paste a text of two characters or more."))
        drawn = yield from remembered(self.key("forced", self.passage), self.comparing())
        code = self.code("forced", "teacher_forced", self.passage, REPORT, *lines)
        return join(Markup(drawn[name]), code)

    @figure(*FORCED)
    def marked(self) -> Slow:
        return self.compared("marked", "print(report.positions.flipped.nonzero())")

    @figure(*FORCED)
    def report(self) -> Slow:
        return self.compared("report", "print(report)")

    @figure(*FORCED)
    def margins(self) -> Slow:
        return self.compared("margins", 'print(*report.bands, sep="\\n")')

    @figure(*FORCED, "rerun")
    def verdict(self) -> Slow:
        first = yield from self.compared("verdict", "print(report.verdict)")
        if not self.rerun or len(self.passage) < 2:
            return first
        actual, expected = self.contenders
        for forced in teacher_forced_steps(actual, expected, self.passage):
            yield forced.share_done / 2
        if not needs_rerun(forced.report):
            return first
        for wide in teacher_forced_steps(actual.in_fp32(), expected.in_fp32(), self.passage):
            yield (1 + wide.share_done) / 2
        lines = (
            "from floatlab.compare.logits_verdict import second_opinion",
            REPORT,
            "rerun = teacher_forced(actual.in_fp32(), expected.in_fp32(), text).report",
            "print(second_opinion(report, rerun))",
        )
        return join(
            draw.pair_names(actual, expected),
            draw_logits.verdict_sentence(second_opinion(forced.report, wide.report)),
            note(_("Before the run in FP32, the verdict was: cannot tell.")),
            self.code("forced", "teacher_forced", self.passage, *lines),
        )
