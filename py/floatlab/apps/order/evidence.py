"""The figures that follow it: losses, distance, spread, growth and equality."""

import math

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.links import fragment_of
from floatlab.apps.kit.markup import (
    about,
    badge,
    grouped,
    join,
    number,
    say,
    sentence,
    snippet,
    table,
    tag,
    tinted,
)
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.order import choices, code
from floatlab.apps.order.number_line import number_line
from floatlab.apps.order.spread import GrowthPlot, ShufflesPlot
from floatlab.apps.order.state import SUMS, OrderState
from floatlab.experiments import sums
from floatlab.floats.closeness import isclose
from floatlab.floats.orders import ORDERS
from floatlab.floats.spacing import NO_DISTANCE, neighbour, ulp_distance
from floatlab.floats.text import show
from floatlab.i18n import _, ngettext


class Evidence(Section):
    state: OrderState

    @figure(*SUMS)
    def ledger(self) -> Markup:
        state = self.state
        written, stored = (
            state.terms.total,
            sums.rounded_total(state.terms, state.format),
        )

        def lost(before: sums.Exact, after: sums.Exact) -> Markup:
            amount = sums.loss(before, after)
            if amount is None:
                return say(_("no finite amount"))
            return tinted(about(amount, 6), "loss") if amount else number(amount)

        (a, b), inputs = state.results, _("lost by rounding the inputs to {format}")
        rows = [
            (_("The sum as written"), *[number(written)] * 2),
            ("− " + inputs.format(format=state.format.label), *[lost(written, stored)] * 2),
            ("− " + _("lost by the additions"), lost(stored, a), lost(stored, b)),
            ("= " + _("The result"), number(a, b), number(b, a)),
        ]
        return join(
            table(["", tinted(state.a.name, "a"), tinted(state.b.name, "b")], rows, "ledger"),
            code.sums_snippet(
                state,
                f'stored = round_to(values, "{state.format.name}")',
                'print(ordered_sum(stored, "fp64", "exact") - [a, b])  # lost by the additions',
                imports=", round_to",
            ),
        )

    @figure(*SUMS)
    def line(self) -> Markup:
        state = self.state
        (a, b), truth, format = (
            state.results,
            sums.rounded_total(state.terms, state.format),
            state.format,
        )
        marks = [
            (a, f"{state.a.name} {grouped(a)}", "a"),
            (b, f"{state.b.name} {grouped(b)}", "b"),
            (truth, _("exact {sum}").format(sum=number(truth).striptags()), "truth"),
        ]
        if show(a) == show(b):
            marks[:2] = [(a, "", "a"), (b, _("both orders {sum}").format(sum=grouped(b)), "b")]
        distance = int(ulp_distance(a, b, format))
        if distance == NO_DISTANCE:
            apart = say(_("NaN has no place on the line, and no distance from anything."))
        else:
            message = ngettext(
                "The results are {n} ULP apart.", "The results are {n} ULPs apart.", distance
            )
            apart = say(message, n=tag("b", f"{distance:,}"))
        place, exact = sums.place_of(truth, format), tinted(_("exact sum"), "truth")
        if isinstance(truth, float):
            where = say(_("Once rounded, the inputs have no finite sum."))
        elif place is None:
            where = say(
                _("The {exact} is not within {format}'s range."), exact=exact, format=format.label
            )
        elif place.below == place.above:
            where = say(
                _("The {exact} is itself a value of {format}."), exact=exact, format=format.label
            )
        else:
            message = _(
                "The {exact} falls between {below} and {above}: {format} has nothing in between."
            )
            below, above = number(place.below, place.above), number(place.above, place.below)
            where = say(message, exact=exact, below=below, above=above, format=format.label)
        shown_code = code.sums_snippet(
            state, f'print(ulp_distance(a, b, "{format.name}"))', imports=", ulp_distance"
        )
        ticks = [
            (
                tinted(order.name, colour),
                *(number(neighbour(x, by, format), x) for by in (-1, 0, 1)),
            )
            for x, order, colour in ((a, state.a, "a"), (b, state.b, "b"))
            if math.isfinite(x)
        ]
        neighbours = table(["", _("Tick below"), _("Result"), _("Tick above")], ticks, "cards")
        return join(
            number_line(marks, format), sentence(apart, where), ticks and neighbours, shown_code
        )

    @figure("entries")
    def shuffle_settings(self) -> Markup:
        return ui.row(choices.preset_choice(self.state), choices.format_choice(self.state))

    @figure(*SUMS)
    def shuffles(self) -> Slow:
        state = self.state
        terms, count = state.terms, sums.shuffle_count(state.terms)
        results = np.empty(0)
        for batch in sums.shuffled_sums(terms, state.ways["a"], state.xp):
            results = np.concatenate([results, batch])
            yield len(results) / count
        truth = sums.rounded_total(terms, state.format)
        marks = [
            (x, order.name, colour)
            for x, order, colour in zip(state.results, (state.a, state.b), "ab", strict=True)
        ]
        if sums.place_of(truth, state.format):
            marks.append((float(truth), _("exact"), "truth"))
        distinct, spoiled = len(np.unique(results)), int((~np.isfinite(results)).sum())
        message = ngettext(
            "{count} random orders all gave the same result.",
            "{count} random orders gave {distinct} different results.",
            distinct,
        )
        shuffled = f"ordered_sum(values, {code.arguments(state, 'shuffled')}, seed=seed)"
        return join(
            self.views.plot(ShufflesPlot).update(results, marks),
            sentence(
                say(message, count=count, distinct=tag("b", distinct)),
                spoiled
                and say(_("{n} of the sums are infinite or NaN, and are not drawn."), n=spoiled),
            ),
            code.sums_snippet(
                state,
                f"results = [{shuffled} for seed in range({count})]",
                "print(set(map(str, results)))",
            ),
        )

    @figure("entries")
    def growth_settings(self) -> Markup:
        lengths = {"10000": "10,000", "100000": "100,000", "1000000": _("a million")}
        return ui.row(
            ui.choice(self.state, "longest", _("Up to this many terms"), lengths),
            choices.format_choice(self.state),
        )

    @figure("format", "accumulator", "lanes", "a", "b", "longest")
    def error_growth(self) -> Slow:
        state = self.state
        lengths = sums.lengths_up_to(state.longest)
        errors: dict[str, list[float]] = {order: [] for order in ORDERS}
        done = 0
        for length in lengths:
            for order, curve in errors.items():
                curve.append(sums.relative_error(state.way(order), length, state.xp))
                done += length
                yield done / (len(ORDERS) * sum(lengths))

        def ending(order: str, colour: str) -> Markup:
            error, name = errors[order][-1], tinted(order, colour, series=order)
            if math.isnan(error):
                return say(_("{order} has overflowed"), order=name)
            return say(
                _("{order} has a relative error of {error}"), order=name, error=about(error, 2)
            )

        tints = {state.b.name: "b", state.a.name: "a"}
        a, b = ending(state.a.name, "a"), ending(state.b.name, "b")
        return join(
            self.views.plot(GrowthPlot).update(errors, lengths, state.format, tints),
            sentence(say(_("At {n:,} terms, {a}, and {b}."), n=state.longest, a=a, b=b)),
            snippet(
                "from floatlab.experiments.sums import relative_error",
                "from floatlab.floats.summation import Summation",
                "",
                f"print(relative_error(Summation.of({code.arguments(state, state.a.name)}), "
                f"{state.longest}))",
            ),
        )

    @figure(*SUMS)
    def equal(self) -> Markup:
        state = self.state
        (a, b), format = state.results, state.format
        rtol = atol = sums.two_ulp_tolerance(format)
        tests = {
            "a == b": (0.0, 0.0),
            f"math.isclose(a, b, rel_tol={show(rtol)})": (rtol, 0.0),
            f"math.isclose(a, b, rel_tol={show(rtol)}, abs_tol={show(atol)})": (rtol, atol),
        }
        passed = [bool(isclose(a, b, rtol=r, atol=t)) for r, t in tests.values()]
        rows = [
            (tag("code", test), badge(ok, _("equal") if ok else _("not equal")))
            for test, ok in zip(tests, passed, strict=True)
        ]
        reasons = [
            _("They are the same number, so every test agrees."),
            _("They differ, but by less than a relative tolerance allows."),
            _("This near zero, only an absolute tolerance can call them equal."),
            _("They are too far apart: a tolerance cannot bring back what a sum has lost."),
        ]
        if isclose(a, b, rtol=0.25):
            reasons[-1] = _(
                "Both orders are correct, so a fair test of this sum needs a looser tolerance."
            )
        if math.isnan(a) or math.isnan(b):
            reasons[-1] = _("NaN is equal to nothing, and close to nothing, not even itself.")
        link = fragment_of(
            actual=show(a), expected=show(b), rtol=show(rtol), atol=show(atol), format=format.name
        )
        pair = say("a = {a}, b = {b}", a=tinted(number(a, b), "a"), b=tinted(number(b, a), "b"))
        return join(
            table([pair, ""], rows, "verdicts"),
            sentence(reasons[[*passed, True].index(True)]),
            tag(
                "a",
                _("Take these two to the tolerance chapter →"),
                href=f"../tolerance/#{link}",
                class_="onward",
            ),
            code.sums_snippet(
                state,
                f"print(a == b, isclose(a, b, rtol={show(rtol)}, atol={show(atol)}))",
                imports=", isclose",
            ),
        )
