"""One pair under one rule: whether it passes, and an assertion that says the same."""

import math
from dataclasses import replace

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.links import fragment_of
from floatlab.apps.kit.markup import badge, copyable, join, literal, say, sentence, snippet, tag
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.tolerance import words
from floatlab.apps.tolerance.allowance import AllowancePlot
from floatlab.apps.tolerance.state import PAIR, ToleranceState
from floatlab.experiments.assertions import PairAssertion
from floatlab.floats.text import compact
from floatlab.i18n import _


class OnePair(Section):
    state: ToleranceState

    @figure("entries")
    def settings(self) -> Markup:
        state = self.state
        rtol, atol = state.rule.tolerances(state.rtol, state.atol, state.format)
        return join(
            ui.row(
                ui.entry(state, "actual", _("Actual"), kind="medium"),
                ui.entry(state, "expected", _("Expected"), kind="medium"),
                words.rule_choice(state),
            ),
            ui.row(
                ui.slider(state, "rtol", _("rtol, relative"), rtol),
                ui.slider(state, "atol", _("atol, absolute"), atol),
            ),
        )

    @figure(*PAIR)
    def picture(self) -> Markup:
        state, rule = self.state, self.state.rule
        judgement = state.judgement(rule)
        call = words.isclose_call(state, repr(rule.name))
        return join(
            self.views.plot(AllowancePlot).update(rule, judgement),
            sentence(
                badge(judgement.passed, _("Close.") if judgement.passed else _("Not close.")),
                words.departure(state, rule) or words.reason(state, judgement),
            ),
            snippet("from floatlab import isclose", "", f"print({call})"),
        )

    @figure(*PAIR)
    def pair_assertion(self) -> Markup:
        pair = self.state.assertion(self.state.rule)
        least = pair.least_rtol
        use = least is not None and ui.button(
            _("Use the least rtol"), "set", fragment_of(rtol=compact(least))
        )
        return join(
            tag("h3", _("The assertion for this pair")),
            copyable(_source(pair), "assertion"),
            sentence(
                badge(pair.passes, _("It passes.") if pair.passes else _("It fails.")),
                _least_rtol_in_words(pair, least),
            ),
            use and ui.row(use),
        )


def _least_rtol_in_words(pair: PairAssertion, least: float | None) -> Markup:
    if least is None:
        message = _("With this atol, no rtol passes.")
    elif least == 0:
        message = _("The least rtol that passes is {rtol}: the pair needs none.")
    elif math.isinf(replace(pair, rtol=least).allowed):
        message = _("The least rtol that passes is {rtol}, which makes the bound infinite.")
    else:
        message = _("With this atol, the least rtol that passes is {rtol}.")
    return say(message, rtol=tag("b", compact(least or 0), class_="number"))


def _source(pair: PairAssertion) -> str:
    """A whole program. It gives both tolerances, since PyTorch takes both or neither."""
    return "\n".join(
        [
            f"import {pair.rule.function.partition('.')[0]}",
            f"actual, expected = {_float_literal(pair.actual)}, {_float_literal(pair.expected)}",
            pair.rule.assertion.format(
                rtol=_float_literal(pair.rtol), atol=_float_literal(pair.atol)
            ),
        ]
    )


def _float_literal(value: float) -> str:
    """Never an int: PyTorch fails an int against a float, and large ints subtract exactly."""
    text = literal(value)
    return f"{text}.0" if text.lstrip("-").isdigit() else text
