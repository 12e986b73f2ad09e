"""The same pair under every rule."""

import math

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import badge, join, number, say, sentence, snippet, table, tag
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.tolerance import words
from floatlab.apps.tolerance.state import PAIR, ToleranceState
from floatlab.floats.closeness import RULES, Judgement, Rule
from floatlab.floats.formats import FORMATS
from floatlab.floats.text import brief
from floatlab.i18n import _, listing


class FiveRules(Section):
    state: ToleranceState

    @figure("entries")
    def disputes(self) -> Markup:
        disputed = {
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
        names = ("actual", "expected", "rtol", "atol")
        cases = {label: dict(zip(names, texts, strict=True)) for label, texts in disputed.items()}
        formats = {name: format.label for name, format in FORMATS.items()}
        return ui.row(
            ui.presets(self.state, _("Cases"), cases),
            ui.menu(self.state, "format", _("Format, for torch's defaults"), formats),
        )

    @figure(*PAIR)
    def rules(self) -> Markup:
        state = self.state
        judgements = {name: state.judgement(rule) for name, rule in RULES.items()}
        passing = [name for name, judgement in judgements.items() if judgement.passed]
        if len(passing) in (0, len(RULES)):
            summary = say(_("Every rule passes them.") if passing else _("Every rule fails them."))
        else:
            summary = say(
                _("The rules disagree: they are close only under {rules}."),
                rules=tag("b", listing(passing)),
            )
        pair = say(
            _("Actual {a}, expected {b}."),
            a=number(state.actual, state.expected),
            b=number(state.expected, state.actual),
        )
        rows = map(self._row, RULES.values(), judgements.values())
        departure = next(filter(None, (words.departure(state, r) for r in RULES.values())), None)
        return join(
            table([_("Rule"), _("Passes when"), ""], rows, "cards"),
            sentence(
                pair,
                summary,
                departure or (not self._is_finite and words.reason(state, judgements["math"])),
                None in (state.rtol, state.atol)
                and _("A blank tolerance is each rule's own default."),
                (state.rtol is None) != (state.atol is None)
                and _("The real torch asks for both or neither."),
            ),
            snippet(
                "from floatlab import isclose",
                "",
                f"for rule in {list(RULES)}:",
                f"    print(rule, {words.isclose_call(state, 'rule')})",
            ),
        )

    @property
    def _is_finite(self) -> bool:
        return math.isfinite(self.state.actual) and math.isfinite(self.state.expected)

    def _row(self, rule: Rule, judgement: Judgement) -> tuple[Markup, Markup, Markup]:
        gap, allowed = words.inequality(judgement)
        sizes = {
            "a": abs(self.state.actual),
            "b": abs(self.state.expected),
            "rtol": judgement.rtol,
            "atol": judgement.atol,
        }
        filled = rule.formula.format(**{name: brief(x, 7) for name, x in sizes.items()})
        general = rule.formula.format(a="|actual|", b="|expected|", rtol="rtol", atol="atol")
        working = f"{gap} {'≤' if judgement.passed else '≰'} {filled} = ", tag("b", allowed)
        return (
            tag("code", rule.function),
            join(
                tag("small", f"d ≤ {general}", class_="note"),
                tag("br"),
                working if self._is_finite else _("not used: a side is not finite"),
            ),
            badge(judgement.passed, _("close") if judgement.passed else _("not close")),
        )
