"""The opening experiment: the numbers, two trees, and what happened."""

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    about,
    fold,
    join,
    note,
    number,
    say,
    sentence,
    tag,
    tinted,
)
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.kit.trees import sum_tree
from floatlab.apps.order import choices, code
from floatlab.apps.order import sums as words
from floatlab.apps.order.state import SUMS, OrderState
from floatlab.experiments import sums
from floatlab.floats.formats import FORMATS
from floatlab.floats.rounding import round_to
from floatlab.floats.text import show
from floatlab.i18n import _, clauses, ngettext, stopped, titled


class Lab(Section):
    state: OrderState

    @figure("entries")
    def settings(self) -> Markup:
        state = self.state
        others = [name for name in FORMATS if name not in ui.MAIN_FORMATS]
        return join(
            ui.row(choices.preset_choice(state), choices.format_choice(state)),
            fold(
                _("More: other formats, accumulator, lanes"),
                ui.row(
                    ui.radios(
                        "format:other",
                        _("Other formats"),
                        {name: FORMATS[name].label for name in others},
                        state.format.name,
                        "segments",
                    ),
                    ui.accumulator_menu(state),
                    ui.entry(state, "lanes", _("Lanes of strided")),
                ),
            ),
            state.preset == "random"
            and ui.row(
                ui.slider(state, "size", _("Terms")),
                ui.slider(state, "spread", _("Spread, in powers of ten")),
                ui.entry(state, "seed", _("Seed")),
            ),
        )

    @figure("entries")
    def numbers(self) -> Markup:
        state = self.state
        terms, count = state.terms, len(state.terms.values)
        hint = _("Type or paste your own numbers")
        box = ui.text_area(state, "values", terms.text or "", hint, rows=1)
        label = ngettext("{n:,} term. Type your own", "{n:,} terms. Type your own", count)
        drag = tag("span", _("Drag to rearrange"), class_="label")
        return join(
            ui.row(
                ui.labelled(label.format(n=count), box, ui.problem(state, "values"), kind="wide"),
                1 < count <= words.MOST_MOVABLE
                and "values" not in state.refused
                and tag("div", drag, words.movable(terms.values.tolist()), class_="control"),
            ),
            choices.readings(state),
            bool(terms.notes) and note(stopped(titled(_("In your text"), clauses(terms.notes)))),
            "values" in state.unlinked
            and note(_("These numbers are too long for a link, so they stay on this page.")),
        )

    @figure(*SUMS, "step")
    def trees(self) -> Markup:
        state = self.state
        terms, results, count = state.terms, state.results, len(state.terms.values)
        sides = []
        for (colour, way), result, other in zip(
            state.ways.items(), results, results[::-1], strict=True
        ):
            tree = sums.tree_of(terms, way) if count else None
            menu = ui.menu(
                state, colour, _("Order {name}").format(name=colour.upper()), ui.ORDER_NAMES
            )
            sides.append(
                tag(
                    "div",
                    tag(
                        "div",
                        menu,
                        tag("p", way.order.summary, class_="note summary"),
                        class_="heading",
                    ),
                    tree and sum_tree(tree, state.step, colour),
                    words.result_line(result, other),
                    class_=f"side {colour}",
                )
            )
        return tag("div", sides, class_="sides narrow" if count <= 4 or count > 8 else "sides")

    @figure(*SUMS, "step")
    def story(self) -> Markup:
        state = self.state
        terms, (a, b), count = state.terms, state.results, len(state.terms.values)
        at = state.last_step if state.step is None else min(state.step, state.last_step)
        stepper = tag(
            "div",
            ui.button("‹", "advance", -1, aria_label=_("Previous step")),
            ui.button(
                _("Step through ›") if state.step is None else _("Next step ›"), "advance", 1
            ),
            tag(
                "input",
                type="range",
                name="step",
                min=0,
                max=state.last_step,
                value=at,
                aria_label=_("Step"),
            ),
            tag("span", _("step {at:,} of {last:,}").format(at=at, last=state.last_step)),
            class_="stepper",
        )
        if show(a) == show(b):
            verdict = say(_("Both orders give {a}."), a=number(a))
        else:
            verdict = say(_("The orders disagree."))
        truth = say(_("The true sum is {total}."), total=tinted(number(terms.total), "truth"))
        cut = _("The trees are those of the first {n:,} terms; the results are those of all.")
        return join(
            stepper,
            self.steps() if count and state.step is not None else None,
            sentence(verdict, truth, *self.reasons()),
            count > 8
            and note(
                _("Each red dot is an addition that rounded."),
                count > sums.MAX_DRAWN and cut.format(n=sums.MAX_DRAWN),
            ),
            code.sums_snippet(state, "print(a, b)"),
        )

    def steps(self) -> Markup:
        state = self.state
        told = (
            tag(
                "p",
                words.explain_step(sums.tree_of(state.terms, way), state.step, way),
                class_=f"told {colour}",
            )
            for colour, way in state.ways.items()
        )
        return tag("div", told, class_="sides")

    def reasons(self) -> list[Markup]:
        state = self.state
        values = state.terms.values
        if spoiled := words.explain_overflowing_input(
            values, round_to(values, state.format), state.format
        ):
            return [spoiled]
        if not np.isfinite(values).all():
            return [say(_("An infinity or NaN among the terms decides the sum."))]
        reasons: list[Markup] = []
        if state.preset == "ones" and values[0] != 1:
            message = _("{format} counts too far to draw, so the first term is a head start.")
            reasons.append(say(message, format=state.format.label))
        if change := sums.loss(sums.rounded_total(state.terms, state.format), state.terms.total):
            message = _("Rounding the inputs to {format} changed their sum by {change}.")
            reasons.append(say(message, format=state.format.label, change=about(change, 2)))
        if len(values) > sums.MAX_DRAWN:
            return [*reasons, say(_("Any other difference built up in the additions."))]
        if len(values) < 2:
            return reasons
        for (colour, way), result in zip(state.ways.items(), state.results, strict=True):
            tree = sums.tree_of(state.terms, way)
            reasons.append(words.explain_tree(tree, way, colour, said="".join(reasons)))
            if show(tree.value) != show(result):
                message = _("Its total, {total}, was then rounded to {format}.")
                reasons.append(say(message, total=number(tree.value), format=state.format.label))
        return reasons
