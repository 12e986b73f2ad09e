"""The verdict, the tolerances and the logits."""

from collections.abc import Callable, Generator

from markupsafe import Markup

from floatlab.apps.compare import findings
from floatlab.apps.compare.inputs import checkbox
from floatlab.apps.compare.state import INPUTS, SHOWN, SIDES, CompareState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.logits import metrics_table
from floatlab.apps.kit.markup import copyable, join, literal, note, sentence, snippet, tag
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.compare.comparison import Comparison
from floatlab.compare.report import Report
from floatlab.errors import InputError
from floatlab.floats.closeness import RULES
from floatlab.i18n import _, stopped

MOST_PROBLEMS = 5


def with_report(state: CompareState, draw: Callable[[Report], Markup | Slow]) -> Slow:
    """Wait for the comparison, and draw its report if there is one."""
    report = yield from state.result()
    if not isinstance(report, Report):
        return note(_("Nothing to show until there are two sides to compare."))
    drawn = draw(report)
    return (yield from drawn) if isinstance(drawn, Generator) else drawn


class Results(Section):
    state: CompareState

    @figure(*SHOWN)
    def verdict(self) -> Slow:
        report = yield from self.state.result()
        if isinstance(report, InputError):
            message = _("They cannot be compared: {reason}.").format(
                reason=str(report).rstrip("?？")
            )
            return tag("p", message, class_="says problem", role="alert")
        if report is None:
            waiting = [role for role in SIDES if not self.state.read(role)]
            prompts = {
                "actual": _("Now give the actual output: the one that is in doubt."),
                "expected": _("Now give the expected output: the one that you trust."),
            }
            return sentence(
                _("Some input cannot be read: see the message beside it.")
                if not waiting
                else prompts[waiting[0]]
            )
        chosen, numbers = (
            self.state.chosen(report),
            {each: n for n, each in enumerate(report.tensors)},
        )

        def name_cell(tensor: Comparison, name: str) -> Markup:
            pressed = "true" if tensor is chosen else "false"
            return ui.button(name, "tensor", numbers[tensor], aria_pressed=pressed)

        return join(
            findings.whole_verdict(report),
            findings.overview(report, name_cell),
            chosen is not report.focus and findings.tensor_verdict(chosen),
            self.code(),
        )

    def code(self) -> Markup:
        if self.state.is_own:
            return join()
        options = {
            "rule": self.state.rule.name != "torch" and repr(self.state.rule.name),
            "rtol": self.state.rtol is not None and literal(self.state.rtol),
            "atol": self.state.atol is not None and literal(self.state.atol),
            "format": self.state.format and repr(self.state.format.name),
            "equal_nan": self.state.nan,
            "reference": self.state.sample == "cancelling" and "outputs.reference",
        }
        given = "".join(f", {name}={text}" for name, text in options.items() if text)
        return snippet(
            "from floatlab import assert_close",
            "from floatlab.experiments.outputs import sample",
            "",
            f'outputs = sample("{self.state.sample}")',
            "try:",
            f"    assert_close(outputs.actual, outputs.expected{given})",
            '    print("close")',
            "except AssertionError as diagnosis:",
            "    print(diagnosis)",
        )

    @figure("entries")
    def settings(self) -> Slow:
        """The default tolerances depend on the dtypes, so these wait for the comparison."""
        report = yield from self.state.result()
        used = self.state.chosen(report).scan.tolerance if isinstance(report, Report) else None
        return ui.row(
            ui.choice(self.state, "rule", _("Rule"), {name: name for name in RULES}),
            ui.slider(self.state, "rtol", _("rtol, relative"), used.rtol if used else None),
            ui.slider(self.state, "atol", _("atol, absolute"), used.atol if used else None),
            checkbox(self.state, "nan", _("NaN matches NaN")),
        )

    @figure(*SHOWN)
    def frontier(self) -> Slow:
        return with_report(
            self.state, lambda report: findings.frontier(self.state.chosen(report), self.views)
        )

    @figure(*SHOWN)
    def calibration(self) -> Slow:
        def draw(report: Report) -> Markup:
            tensor = self.state.picked(report) or report.calibrated
            left_out = [
                tag("p", stopped(reason), class_="says problem", role="alert")
                for reason in report.uncalibrated[:MOST_PROBLEMS]
            ]
            if not tensor.calibration:
                advice = _("Give at least one other correct output to get a tolerance.")
                return join(left_out, sentence(advice))
            return join(
                left_out,
                not self.state.is_own
                and note(_("The sample brings two more orders, and one bug.")),
                findings.calibration(report, tensor, lambda line: copyable(line, "assertion")),
                not self.state.is_own
                and snippet(
                    "from floatlab.compare.report import compare",
                    "from floatlab.compare.work import finish",
                    "from floatlab.experiments.outputs import sample",
                    "",
                    f'report = finish(compare(sample("{self.state.sample}").request()))',
                    "print(*report.calibration.sentences)",
                ),
            )

        return with_report(self.state, draw)

    @figure(*INPUTS)
    def logits_results(self) -> Slow:
        return with_report(
            self.state, lambda report: join(report.logits and metrics_table(report.logits))
        )
