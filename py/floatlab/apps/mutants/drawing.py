"""The mutation table's frame, the evidence behind a cell, and the map of tolerances."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import starmap

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit.markup import (
    about,
    badge,
    fold,
    join,
    note,
    number,
    say,
    sentence,
    table,
    tag,
)
from floatlab.apps.kit.patches import diff
from floatlab.apps.kit.plot import Axis, Plot, text_at
from floatlab.floats.arrays import Array
from floatlab.floats.text import brief, show
from floatlab.i18n import _
from floatlab.model.text import decode
from floatlab.mutation import analysis
from floatlab.mutation.contracts import CONTRACTS, Breach, first_breach
from floatlab.mutation.runs import Setup
from floatlab.mutation.styles import (
    OUTCOMES,
    RELATIONS,
    SANE_LOGIT,
    STYLES,
    UNIT_ULPS,
    Evidence,
    Style,
)
from floatlab.mutation.versions import Version

RTOL_AXIS = Axis(-8, 0.5, "rtol", log=True, zero=True)
ATOL_AXIS = Axis(-8, 1.5, "atol", log=True, zero=True)
RTOLS = np.array([0, *np.logspace(-8, 0.5, 86)])


def matrix(
    rows: Mapping[str, str], columns: Mapping[str, str], cell: Callable[[str, str], Markup]
) -> Markup:
    """Rows and columns are names, each with its summary."""

    def heading(name: str, summary: str) -> Markup:
        return join(tag("b", name.replace("_", "_\u200b")), tag("small", summary))

    body = [[heading(row, rows[row]), *(cell(row, test) for test in columns)] for row in rows]
    kind = "matrix wide" if len(columns) > len(STYLES) else "matrix"
    return table(["", *starmap(heading, columns.items())], body, kind, names=["", *columns])


def verdict_badge(version: Version, passed: bool) -> tuple[str, Markup]:
    """Its colour, and itself."""
    good = passed != version.is_bug
    return "good" if good else "bad", badge(good, OUTCOMES[version.is_bug, passed])


def contract(breach: Breach) -> Markup:
    if breach.layer is None:
        message = _("First broken: {operator}, outside the layers. It owes {contract}.")
    else:
        message = _("First broken: {operator} in layer {layer}. It owes {contract}.")
    operator, owed = tag("code", breach.operator), CONTRACTS[breach.operator]
    return say(message, operator=operator, layer=breach.layer, contract=owed)


def explanation(version: Version, style: Style, setup: Setup) -> Markup:
    evidence = style.run(version, setup)
    _colour, outcome = verdict_badge(version, evidence.passed)
    title = say(
        _("{version} under {test}: {outcome}"),
        version=version.name,
        test=style.name,
        outcome=outcome,
    )
    if evidence.experts:
        body = unit_evidence(version, evidence, setup)
    elif style.name in RELATIONS:
        body = relation_evidence(style, evidence)
    elif evidence.tolerances:
        body = differential_evidence(version, evidence, setup, evidence.tolerances)
    else:
        message = _(
            "The test feeds the prompt {prompt}, and expects only that all {n} logits lie "
            "within ±{limit}. The largest is {largest}."
        )
        largest = about(float(abs(evidence.actual).max()))
        body = sentence(
            say(
                message,
                prompt=tag("code", repr(decode(setup.prompt))),
                n=evidence.actual.size,
                limit=brief(SANE_LOGIT),
                largest=largest,
            )
        )
    breach = first_breach(version, setup) if version.is_bug else None
    return join(
        tag("h3", title, data_says=True),
        body,
        breach and note(contract(breach)),
        fold(_("The patch"), diff(version.patch)) if version.patch.edits else None,
    )


def relation_evidence(style: Style, evidence: Evidence) -> Markup:
    message = _(
        "The test needs no reference. It takes two ways through the same engine, and expects "
        "that {relation}. Of {n} values, {failed} differ."
    )
    failed = tag("b", int((~evidence.agrees).sum()))
    return sentence(say(message, relation=style.summary, n=evidence.actual.size, failed=failed))


def unit_evidence(version: Version, evidence: Evidence, setup: Setup) -> Markup:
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


def differential_evidence(
    version: Version, evidence: Evidence, setup: Setup, tolerances: tuple[float, float]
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
    layers = np.arange(len(errors))
    ticks = {float(layer): str(layer) for layer in layers[::8]}
    y = Axis.covering(
        [*errors, tolerances[1]], _("largest difference from the reference"), zero=not errors.all()
    )
    plot = Plot(Axis(0, len(errors) - 1, _("layer"), ticks=ticks), y)
    if atol := tolerances[1]:
        plot.line([0, len(errors)], atol, "ink thin dashed")
        plot.label(len(errors), atol, "atol", "ink", dy=-5)
    plot.line(layers, errors, "a")
    plot.tell(version.name, layers, errors)
    plot.dots(rerouted, errors[rerouted], "b square")
    if broken is not None:
        plot.mark(
            broken,
            errors[broken],
            _("first broken: layer {n}").format(n=broken),
            "bad",
            dy=20 if y.percent(errors[broken]) > 18 else -22,
        )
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
        plot.draw(_("The difference from the reference after each layer"), "short"),
        rerouted
        and note(
            say(
                _("{square} marks a layer where some token went to other experts."),
                square=tag("b", "■", class_="tint b"),
            )
        ),
        table([_("Worst logits"), _("Expected"), _("Actual")], rows, "cards"),
    )


@lru_cache(maxsize=8)
def windows(setup: Setup, versions: tuple[Version, ...]) -> Array:
    return np.array(analysis.atol_windows(setup, RTOLS, versions)).T


def tolerance_map(setup: Setup, versions: list[Version]) -> Markup:
    lows, highs = windows(setup.cache_key, tuple(versions))
    plot = Plot(RTOL_AXIS, ATOL_AXIS)
    plot.band(RTOLS, np.zeros_like(lows), lows, "b")
    plot.band(RTOLS, highs, np.full_like(highs, np.inf), "bad")
    plot.band(RTOLS, np.minimum(lows, highs), highs, "good")
    plot.line(RTOLS, lows, "b thin")
    plot.line(RTOLS, highs, "bad thin")
    plot.tell(_("False alarms below"), RTOLS, lows)
    plot.tell(_("A bug is missed above"), RTOLS, highs)
    plot.marks.append(text_at(2, 0, _("a bug is missed"), "strong bad", "start", dy=15))
    if lows[0]:
        plot.marks.append(text_at(2, 100, _("false alarm"), "strong b", "start", dy=-8))
    if lows[0] < highs[0]:
        middle = 100 - float(ATOL_AXIS.percent([lows[0], highs[0]]).mean())
        plot.marks.append(text_at(2, middle, _("just right"), "strong good", "start", dy=4))
    plot.mark(*setup.tolerances, _("your tolerance"), "ink", dy=21)
    return plot.draw(
        _("Where over rtol and atol every bug is caught with no false alarm"), "tall", "place"
    )
