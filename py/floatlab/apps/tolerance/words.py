"""Words, controls and code that several sections share."""

import math

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import literal, say, tag, tinted
from floatlab.apps.tolerance.state import ToleranceState
from floatlab.floats.closeness import RULES, Judgement, Rule, isclose
from floatlab.floats.text import brief
from floatlab.i18n import _


def rule_choice(state: ToleranceState) -> Markup:
    return ui.radios("rule", _("Rule"), {name: name for name in RULES}, state.rule.name, "chips")


def inequality(judgement: Judgement) -> tuple[str, str]:
    """Its two sides, with enough digits to tell them apart."""
    sides = ((brief(judgement.gap, n), brief(judgement.allowed, n)) for n in range(3, 18))
    return next((pair for pair in sides if pair[0] != pair[1]), (brief(judgement.gap),) * 2)


def departure(state: ToleranceState, rule: Rule) -> Markup | None:
    """A sentence for a pair on which the real function and `isclose` disagree."""
    pair = state.assertion(rule)
    close = isclose(pair.actual, pair.expected, rtol=pair.rtol, atol=pair.atol, rule=rule.name)
    if pair.passes == close:
        return None
    message = _(
        "The difference or its bound is not finite here. This is the answer of the real "
        "{function}; floatlab.isclose gives the other."
    )
    return say(message, function=rule.function)


def reason(state: ToleranceState, judgement: Judgement) -> Markup:
    """Why the pair passes or fails."""
    if math.isnan(state.actual) and math.isnan(state.expected):
        return say(_("Only assert_allclose passes NaN against NaN by default."))
    if math.isnan(state.actual) or math.isnan(state.expected):
        return say(_("NaN is close to no number."))
    if math.isinf(state.actual) or math.isinf(state.expected):
        return say(_("An infinity is close only to itself."))
    if judgement.gap == 0:
        return say(_("Equal numbers pass at any tolerance."))
    gap, allowed = inequality(judgement)
    if judgement.allowed == 0:
        return say(
            _("They differ by {gap}, and here the rule allows no difference at all."), gap=gap
        )
    causes = {
        "rtol": _("At this size rtol decides."),
        "atol": _("At this size atol decides."),
        "both": _("At this size both count."),
    }
    return say(
        _("They differ by {gap}, and {allowed} is allowed. {cause}"),
        gap=tag("b", gap),
        allowed=tinted(allowed, "a", series="allowed"),
        cause=causes[judgement.decided_by],
    )


def isclose_call(state: ToleranceState, rule: str) -> str:
    """Source that judges the pair. `rule` is source too."""
    given = {"rtol": state.rtol, "atol": state.atol}
    options = "".join(f", {name}={literal(x)}" for name, x in given.items() if x is not None)
    pair = f"{literal(state.actual)}, {literal(state.expected)}"
    return f'isclose({pair}{options}, rule={rule}, format="{state.format.name}")'


def measure_arguments(state: ToleranceState) -> str:
    """Source for the format, the accumulator and the length."""
    accumulator = f'FORMATS["{state.accumulator.name}"]' if state.accumulator else None
    return f'FORMATS["{state.format.name}"], {accumulator}, {state.length}'
