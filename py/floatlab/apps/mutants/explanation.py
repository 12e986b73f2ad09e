"""The evidence behind the chosen cell of the table."""

from markupsafe import Markup

from floatlab.apps.kit.markup import about, fold, join, note, number, say, sentence, table, tag
from floatlab.apps.kit.patches import diff
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.kit.views import Views
from floatlab.apps.mutants.bugs import broken_contract
from floatlab.apps.mutants.cells import outcome_badge
from floatlab.apps.mutants.layer_errors import LayerErrorsPlot
from floatlab.apps.mutants.settings import setup_snippet
from floatlab.apps.mutants.state import SETUP, MutantsState
from floatlab.floats.closeness import Tolerances
from floatlab.floats.text import brief, show
from floatlab.i18n import _
from floatlab.model.text import decode
from floatlab.mutation import analysis
from floatlab.mutation.contracts import first_breach, trace
from floatlab.mutation.runs import Setup
from floatlab.mutation.styles import RELATIONS, SANE_LOGIT, STYLES, UNIT_ULPS, Evidence, Style
from floatlab.mutation.versions import UNCHANGED, Version


class Explanation(Section):
    state: MutantsState

    @figure(*SETUP, "cell")
    def why(self) -> Slow:
        (version, style), setup = self.state.cell, self.state.setup
        yield from self.state.run_models([version])
        for traced in (UNCHANGED, version) if version.is_bug else ():
            yield 0.8
            trace(traced, setup.cache_key)
        yield 0.9
        tests = "STYLES" if style.name in STYLES else "RELATIONS"
        code = setup_snippet(
            self.state.settings,
            f"from floatlab.mutation.styles import {tests}",
            "from floatlab.mutation.versions import VERSIONS",
            f'print({tests}["{style.name}"].run(VERSIONS["{version.name}"], setup).passed)',
        )
        return tag("div", _explain(version, style, setup, self.views), code, class_="after-run why")


def _explain(version: Version, style: Style, setup: Setup, views: Views) -> Markup:
    evidence = style.run(version, setup)
    _tint, outcome = outcome_badge(version, evidence.passed)
    title = say(
        _("{version} under {test}: {outcome}"),
        version=version.name,
        test=style.name,
        outcome=outcome,
    )
    if evidence.experts:
        body = _unit_evidence(version, evidence, setup)
    elif style.name in RELATIONS:
        body = _relation_evidence(style, evidence)
    elif evidence.tolerances:
        plot = views.plot(LayerErrorsPlot)
        body = _differential_evidence(version, evidence, setup, evidence.tolerances, plot)
    else:
        body = _smoke_evidence(evidence, setup)
    breach = first_breach(version, setup) if version.is_bug else None
    return join(
        tag("h3", title, data_says=True),
        body,
        breach and note(broken_contract(breach)),
        fold(_("The patch"), diff(version.patch)) if version.patch.edits else None,
    )


def _smoke_evidence(evidence: Evidence, setup: Setup) -> Markup:
    message = _(
        "The test feeds the prompt {prompt}, and expects only that all {n} logits lie "
        "within ±{limit}. The largest is {largest}."
    )
    largest = about(float(abs(evidence.actual).max()))
    return sentence(
        say(
            message,
            prompt=tag("code", repr(decode(setup.prompt))),
            n=evidence.actual.size,
            limit=brief(SANE_LOGIT),
            largest=largest,
        )
    )


def _relation_evidence(style: Style, evidence: Evidence) -> Markup:
    message = _(
        "The test needs no reference. It takes two ways through the same engine, and expects "
        "that {relation}. Of {n} values, {failed} differ."
    )
    failed = tag("b", int((~evidence.agrees).sum()))
    return sentence(say(message, relation=style.summary, n=evidence.actual.size, failed=failed))


def _unit_evidence(version: Version, evidence: Evidence, setup: Setup) -> Markup:
    inputs = " + ".join(f"{show(output)} × {show(weight)}" for output, weight in evidence.experts)
    actual, expected = float(evidence.actual), float(evidence.expected)
    if not evidence.passed:
        reason = _("That is more than the {n} ULPs that rounding could explain.")
    elif not version.is_bug:
        reason = _("That is within {n} ULPs.")
    elif not analysis.patches_the_merge(version):
        reason = _("The bug is elsewhere, in code that a test of this one function never runs.")
    else:
        reason = _("The faulty line ran, but at this weight it happens to give the right answer.")
    return join(
        table(
            [_("Output × weight"), _("Expected"), _("Actual")],
            [(inputs, number(expected), number(actual, expected))],
        ),
        sentence(
            say(
                _("The test calls {function} alone, with stand-in experts."),
                function=tag("code", "mix_experts"),
            ),
            say(reason, n=UNIT_ULPS),
        ),
    )


def _differential_evidence(
    version: Version,
    evidence: Evidence,
    setup: Setup,
    tolerances: Tolerances,
    plot: LayerErrorsPlot,
) -> Markup:
    actual, expected = evidence.actual, evidence.expected
    rows = [
        (
            _("position {t}, next {character}").format(t=at[0], character=repr(decode(at[1:]))),
            number(float(expected[at]), float(actual[at])),
            number(float(actual[at]), float(expected[at])),
        )
        for at in analysis.worst_elements(actual, expected, evidence.agrees, count=3)
    ]
    broken = analysis.first_broken_layer(version, setup, tolerances)
    rerouted = analysis.changed_routes(version, setup)
    errors = analysis.layer_errors(version, setup)
    return join(
        sentence(
            say(
                _(
                    "For the prompt {prompt}, {failed} of {n} logits fail at rtol {rtol}, "
                    "atol {atol}. The largest difference is {largest}."
                ),
                prompt=tag("code", repr(decode(setup.prompt))),
                failed=tag("b", int((~evidence.agrees).sum())),
                n=actual.size,
                rtol=brief(tolerances[0]),
                atol=brief(tolerances[1]),
                largest=tag("b", about(analysis.largest_error(version, setup), 2)),
            ),
            (
                _("No layer is out of tolerance.")
                if evidence.passed
                else _("No layer is out of tolerance: the output head magnified the difference.")
            )
            if broken is None
            else say(_("The first layer out of tolerance is layer {n}."), n=broken),
        ),
        plot.update(version.name, errors, tolerances[1], rerouted, broken),
        table([_("Worst logits"), _("Expected"), _("Actual")], rows, "cards"),
    )
