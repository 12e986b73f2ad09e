"""tolerance/: what "equal" means, and how to choose rtol and atol from evidence."""

import math
from collections.abc import Iterator

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import (
    accumulator_field,
    counter,
    field,
    format_field,
    one_of,
    tolerance_field,
)
from floatlab.apps.kit.markup import (
    about,
    badge,
    copyable,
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
from floatlab.apps.tolerance.allowance import allowance_plot, cloud_axis, cloud_plot, inequality
from floatlab.compare.calibration import ErrorSamples
from floatlab.experiments.calibration import measure, measure_steps
from floatlab.floats.closeness import RULES, Judgement, Rule
from floatlab.floats.formats import FORMATS
from floatlab.floats.text import brief, parse_number
from floatlab.i18n import _, listing

PAIR = ("actual", "expected", "rtol", "atol", "rule", "format")
EVIDENCE = ("format", "accumulator", "length")

DISPUTES = {
    _("9 against 10"): ("9", "10", "0.1", "0"),
    _("10 against 9"): ("10", "9", "0.1", "0"),
    _("Sum or max"): ("1.15", "1", "0.1", "0.1"),
    _("Tiny numbers"): ("1e-9", "9e-9", "", ""),
    _("Two NumPy rules"): ("1.000002", "1", "", ""),
    _("Almost zero"): ("1e-15", "0", "", ""),
    _("One FP32 step"): ("100000008", "1e8", "", ""),
    _("Only atol given"): ("1000.0001", "1000", "", "1e-6"),
    "NaN": ("nan", "nan", "", ""),
}


class TolerancePage(State):
    previewed = ("set",)
    actual = field("99.9990463256836", parse_number)
    expected = field("100", parse_number)
    rtol = tolerance_field("1e-6", "rtol", -12, 0)
    atol = tolerance_field("1e-8", "atol", -12, 1)
    rule = field("math", one_of(RULES))
    format = format_field()
    accumulator = accumulator_field()
    length = counter("256", 16, 2048, [16, 32, 64, 128, 256, 512, 1024, 2048])
    threshold = tolerance_field("", "atol", -8, 2)

    def judged(self, rule: Rule) -> Judgement:
        return rule.judge(self.actual, self.expected, self.rtol, self.atol, self.format)

    @property
    def clouds(self) -> ErrorSamples:
        return measure(self.format, self.accumulator, self.length, self.xp)

    def runs(self) -> Iterator[float]:
        return measure_steps(self.format, self.accumulator, self.length, self.xp)

    def do_place(self, place: str) -> None:
        across = float(place.partition(",")[0])
        self.enter("threshold", brief(cloud_axis(self.clouds).value_at(across), 2))

    def rule_choice(self) -> Markup:
        return ui.radios("rule", _("Rule"), {name: name for name in RULES}, self.rule.name, "chips")

    def call(self, rule: str) -> str:
        given = {"rtol": self.rtol, "atol": self.atol}
        options = "".join(f", {name}={literal(x)}" for name, x in given.items() if x is not None)
        pair = f"{literal(self.actual)}, {literal(self.expected)}"
        return f'isclose({pair}{options}, rule={rule}, format="{self.format.name}")'

    @figure("entries")
    def settings(self) -> Markup:
        rtol, atol = self.rule.tolerances(self.rtol, self.atol, self.format)
        return join(
            ui.row(
                ui.entry(self, "actual", _("Actual"), kind="medium"),
                ui.entry(self, "expected", _("Expected"), kind="medium"),
                self.rule_choice(),
            ),
            ui.row(
                ui.slider(self, "rtol", _("rtol, relative"), rtol),
                ui.slider(self, "atol", _("atol, absolute"), atol),
            ),
        )

    @figure(*PAIR)
    def picture(self) -> Markup:
        verdict = self.judged(self.rule)
        return join(
            allowance_plot(self.rule, verdict),
            sentence(
                badge(verdict.passed, _("Close.") if verdict.passed else _("Not close.")),
                self.reason(verdict),
            ),
            snippet(
                "from floatlab import isclose", "", f"print({self.call(repr(self.rule.name))})"
            ),
        )

    def reason(self, verdict: Judgement) -> Markup:
        if math.isnan(self.actual) and math.isnan(self.expected):
            return say(_("Only assert_allclose passes NaN against NaN by default."))
        if math.isnan(self.actual) or math.isnan(self.expected):
            return say(_("NaN is close to no number."))
        if math.isinf(self.actual) or math.isinf(self.expected):
            return say(_("An infinity is close only to itself."))
        if verdict.gap == 0:
            return say(_("Equal numbers pass at any tolerance."))
        gap, allowed = inequality(verdict)
        if verdict.allowed == 0:
            return say(
                _("They differ by {gap}, and here the rule allows no difference at all."), gap=gap
            )
        causes = {
            "rtol": _("At this size rtol decides."),
            "atol": _("At this size atol decides."),
            "both": _("At this size both count."),
        }
        message = _("They differ by {gap}, and {allowed} is allowed. {cause}")
        return say(
            message,
            gap=tag("b", gap),
            allowed=tinted(allowed, "a"),
            cause=causes[verdict.decided_by],
        )

    @figure("entries")
    def disputes(self) -> Markup:
        names = ("actual", "expected", "rtol", "atol")
        cases = {label: dict(zip(names, texts, strict=True)) for label, texts in DISPUTES.items()}
        formats = {name: format.label for name, format in FORMATS.items()}
        return ui.row(
            ui.presets(self, _("Cases"), cases),
            ui.menu(self, "format", _("Format, for torch's defaults"), formats),
        )

    @figure(*PAIR)
    def rules(self) -> Markup:
        rows, passing = [], []
        special = not (math.isfinite(self.actual) and math.isfinite(self.expected))
        for rule in RULES.values():
            verdict = self.judged(rule)
            gap, allowed = inequality(verdict)
            sizes = {
                "a": abs(self.actual),
                "b": abs(self.expected),
                "rtol": verdict.rtol,
                "atol": verdict.atol,
            }
            filled = rule.formula.format(**{name: brief(x, 7) for name, x in sizes.items()})
            general = rule.formula.format(a="|actual|", b="|expected|", rtol="rtol", atol="atol")
            working = f"{gap} {'≤' if verdict.passed else '≰'} {filled} = ", tag("b", allowed)
            rows.append(
                (
                    tag("code", rule.function),
                    join(
                        tag("small", f"d ≤ {general}", class_="note"),
                        tag("br"),
                        _("not used: a side is not finite") if special else working,
                    ),
                    badge(verdict.passed, _("close") if verdict.passed else _("not close")),
                )
            )
            passing += [rule.name] * verdict.passed
        if len(passing) in (0, len(RULES)):
            summary = say(_("Every rule passes them.") if passing else _("Every rule fails them."))
        else:
            summary = say(
                _("The rules disagree: they are close only under {rules}."),
                rules=tag("b", listing(passing)),
            )
        pair = say(
            _("Actual {a}, expected {b}."),
            a=number(self.actual, self.expected),
            b=number(self.expected, self.actual),
        )
        return join(
            table([_("Rule"), _("Passes when"), ""], rows, "cards"),
            sentence(
                pair,
                summary,
                special and self.reason(verdict),
                None in (self.rtol, self.atol)
                and _("A blank tolerance is each rule's own default."),
                (self.rtol is None) != (self.atol is None)
                and _("The real torch asks for both or neither."),
            ),
            snippet(
                "from floatlab import isclose",
                "",
                f"for rule in {list(RULES)}:",
                f"    print(rule, {self.call('rule')})",
            ),
        )

    @figure("entries")
    def evidence_settings(self) -> Markup:
        formats = dict.fromkeys([*ui.MAIN_FORMATS, self.format.name])
        return ui.row(
            ui.format_choice(self, formats),
            ui.accumulator_menu(self),
            ui.slider(self, "length", _("Terms in each dot product")),
        )

    @figure(*EVIDENCE, "threshold")
    def calibration(self) -> Slow:
        yield from self.runs()
        clouds = self.clouds
        atol = clouds.best_threshold if self.threshold is None else self.threshold
        return cloud_plot(clouds, atol)

    @figure("entries")
    def threshold_setting(self) -> Slow:
        yield from self.runs()
        label = _("Threshold (atol): drag it, or click the plot")
        best = ui.button(_("Best threshold"), "set", "threshold=")
        return ui.row(
            ui.slider(self, "threshold", label, self.clouds.best_threshold),
            tag("div", best, class_="control end"),
        )

    @figure(*EVIDENCE, "threshold", "rule")
    def assertion(self) -> Slow:
        yield from self.runs()
        clouds = self.clouds
        atol = clouds.best_threshold if self.threshold is None else self.threshold
        alarms, misses = clouds.mistakes(atol)
        counts = say(
            _(
                "False alarms: {alarms} of {correct} correct runs. Misses: {misses} of "
                "{buggy} buggy runs."
            ),
            alarms=tag("b", alarms),
            correct=len(clouds.noise),
            misses=tag("b", misses),
            buggy=len(clouds.bugs),
        )
        noise, bug = (
            tinted(about(clouds.noise.max(), 2), "a"),
            tinted(about(clouds.bugs.min(), 2), "loss"),
        )
        if clouds.separable:
            message = _(
                "Any threshold from the worst noise, {noise}, up to the smallest bug, {bug}, "
                "separates them."
            )
        else:
            message = _(
                "{none} Honest noise reaches {noise}, and a bug can be as small as {bug}. "
                "Try a wider accumulator, or fewer terms."
            )
        line = self.rule.assertion.format(rtol=0, atol=literal(atol))
        warning = _("measured false alarms: {alarms}, misses: {misses}").format(
            alarms=alarms, misses=misses
        )
        accumulator = f'FORMATS["{self.accumulator.name}"]' if self.accumulator else None
        return join(
            sentence(
                badge(not alarms and not misses, counts),
                say(
                    message, none=tag("b", _("No threshold separates them.")), noise=noise, bug=bug
                ),
            ),
            tag("h3", _("The assertion")),
            ui.row(self.rule_choice()),
            copyable(f"{line}  # {warning}" if alarms or misses else line, "assertion"),
            note(
                _(
                    "rtol is 0 because a dot product can cancel to near zero while its error "
                    "stays as large. math.isclose takes one pair of numbers; the others take "
                    "whole arrays."
                )
            ),
            snippet(
                "from floatlab.experiments.calibration import measure",
                "from floatlab.floats.formats import FORMATS",
                "",
                f'clouds = measure(FORMATS["{self.format.name}"], {accumulator}, {self.length})',
                f"print(clouds.mistakes({literal(atol)}))  # false alarms, misses",
            ),
        )


class Chapter(Page):
    state_class = TolerancePage
    previewed = ("set",)


PAGE = Chapter
