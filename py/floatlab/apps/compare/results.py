"""The workbench's answers."""

import shlex
from collections.abc import Callable
from typing import Any

import param
from markupsafe import Markup

from floatlab.apps.compare import findings
from floatlab.apps.compare.inputs import Inputs
from floatlab.apps.compare.saved_report import attachment
from floatlab.apps.compare.state import INPUTS, SIDES
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.logits import metrics_table
from floatlab.apps.kit.markup import copyable, download, join, literal, note, sentence, snippet, tag
from floatlab.apps.kit.section import Slow, figure
from floatlab.compare.comparison import Comparison
from floatlab.compare.report import Report
from floatlab.errors import InputError
from floatlab.floats.closeness import RULES
from floatlab.i18n import _, stopped
from floatlab.jsontext import json_text

SHOWN = (*INPUTS, "tensor")
MOST_PROBLEMS = 5
OPTIONS = ("rule", "rtol", "atol", "format")
FILE_OPTIONS = ("dtype", "expected_dtype", "reference_dtype", "shape", "decimal")


class ComparePage(Inputs):
    saving: Any = param.Boolean(False, doc="A sample's report is made only when it is asked for.")

    def picked(self, report: Report) -> Comparison | None:
        """The tensor whose row the reader clicked."""
        is_there = self.tensor is not None and self.tensor < len(report.tensors)
        return report.tensors[self.tensor] if is_there else None

    def chosen(self, report: Report) -> Comparison:
        return self.picked(report) or report.focus

    def drawn(self, draw: Callable[[Report, Comparison], Markup]) -> Slow:
        report = yield from self.result()
        if not isinstance(report, Report):
            return note(_("Nothing to show until there are two sides to compare."))
        return draw(report, self.chosen(report))

    @figure(*SHOWN)
    def verdict(self) -> Slow:
        report = yield from self.result()
        if isinstance(report, InputError):
            message = _("They cannot be compared: {reason}.").format(
                reason=str(report).rstrip("?？")
            )
            return tag("p", message, class_="says problem", role="alert")
        if report is None:
            waiting = [role for role in SIDES if not self.read(role)]
            prompts = {
                "actual": _("Now give the actual output: the one that is in doubt."),
                "expected": _("Now give the expected output: the one that you trust."),
            }
            return sentence(
                _("Some input cannot be read: see the message beside it.")
                if not waiting
                else prompts[waiting[0]]
            )
        chosen, numbers = self.chosen(report), {each: n for n, each in enumerate(report.tensors)}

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
        if self.is_own:
            return join()
        options = {
            "rule": self.rule.name != "torch" and repr(self.rule.name),
            "rtol": self.rtol is not None and literal(self.rtol),
            "atol": self.atol is not None and literal(self.atol),
            "format": self.format and repr(self.format.name),
            "equal_nan": self.nan,
            "reference": self.sample == "cancelling" and "outputs.reference",
        }
        given = "".join(f", {name}={text}" for name, text in options.items() if text)
        return snippet(
            "from floatlab import assert_close",
            "from floatlab.experiments.outputs import sample",
            "",
            f'outputs = sample("{self.sample}")',
            "try:",
            f"    assert_close(outputs.actual, outputs.expected{given})",
            '    print("close")',
            "except AssertionError as diagnosis:",
            "    print(diagnosis)",
        )

    @figure("entries")
    def settings(self) -> Slow:
        """The default tolerances depend on the dtypes, so these wait for the comparison."""
        report = yield from self.result()
        used = self.chosen(report).scan.tolerance if isinstance(report, Report) else None
        return ui.row(
            ui.choice(self, "rule", _("Rule"), {name: name for name in RULES}),
            ui.slider(self, "rtol", _("rtol, relative"), used.rtol if used else None),
            ui.slider(self, "atol", _("atol, absolute"), used.atol if used else None),
            self.check("nan", _("NaN matches NaN")),
        )

    @figure(*SHOWN)
    def mismatches(self) -> Slow:
        return self.drawn(lambda _report, tensor: findings.mismatches(tensor))

    @figure(*SHOWN)
    def places(self) -> Slow:
        return self.drawn(lambda _report, tensor: findings.places(tensor))

    @figure(*SHOWN)
    def frontier(self) -> Slow:
        return self.drawn(lambda _report, tensor: findings.frontier(tensor))

    @figure(*SHOWN)
    def calibration(self) -> Slow:
        def draw(report: Report, _tensor: Comparison) -> Markup:
            tensor = self.picked(report) or report.calibrated
            left_out = [
                tag("p", stopped(reason), class_="says problem", role="alert")
                for reason in report.uncalibrated[:MOST_PROBLEMS]
            ]
            if not tensor.calibration:
                advice = _("Give at least one other correct output to get a tolerance.")
                return join(left_out, sentence(advice))
            return join(
                left_out,
                not self.is_own and note(_("The sample brings two more orders, and one bug.")),
                findings.calibration(report, tensor, lambda line: copyable(line, "assertion")),
                not self.is_own
                and snippet(
                    "from floatlab.compare.report import compare",
                    "from floatlab.compare.work import finish",
                    "from floatlab.experiments.outputs import sample",
                    "",
                    f'report = finish(compare(sample("{self.sample}").request()))',
                    "print(*report.calibration.sentences)",
                ),
            )

        return self.drawn(draw)

    @figure(*INPUTS)
    def logits_results(self) -> Slow:
        return self.drawn(
            lambda report, _tensor: join(report.logits and metrics_table(report.logits))
        )

    def do_save(self, _text: str) -> None:
        self.saving = True

    @figure(*SHOWN, "saving")
    def save(self) -> Slow:
        def draw(report: Report, _tensor: Comparison) -> Markup:
            if not (self.is_own or self.saving):
                return ui.button(_("Make the sample's report"), "save")
            return join(
                ui.row(
                    download(
                        _("Save as a page"),
                        "floatlab-report.html",
                        attachment(report, self.picked(report)),
                    ),
                    download(
                        _("Save as JSON"), "floatlab-report.json", json_text(report.to_json())
                    ),
                ),
                all(self.is_own and self.files[role] for role in SIDES)
                and [tag("h3", _("The same from a terminal")), copyable(self.command(), "command")],
            )

        return self.drawn(draw)

    def command(self) -> str:
        words = ["floatlab", "compare"]
        for role, files in self.files.items():
            names = [f"./{file.name}" if file.name[:1] == "-" else file.name for file in files]
            words += names if role in SIDES or not names else [f"--{role}", *names]
        changed = self.linked_texts()
        for name in filter(changed.__contains__, (*OPTIONS, *FILE_OPTIONS)):
            words.append(f"--{name.replace('_', '-')}={changed[name].strip()}")
        switches = {
            "--equal-nan": self.nan,
            "--logits": self.logits,
            "--header": self.header,
            "--no-header": self.header is False,
            "--ignore-labels": self.ignore_labels,
        }
        return shlex.join([*words, *filter(switches.get, switches)])
