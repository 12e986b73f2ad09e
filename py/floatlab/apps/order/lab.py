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
from floatlab.apps.kit.page import figure
from floatlab.apps.kit.trees import sum_tree
from floatlab.apps.order import sums as words
from floatlab.apps.order.state import SUMS, OrderState
from floatlab.experiments import sums
from floatlab.floats.formats import FORMATS
from floatlab.floats.rounding import round_to
from floatlab.floats.text import show
from floatlab.i18n import _, clauses, ngettext, stopped, titled


class Lab(OrderState):
    @figure("entries")
    def settings(self) -> Markup:
        others = [name for name in FORMATS if name not in ui.MAIN_FORMATS]
        return join(
            ui.row(self.preset_choice(), self.format_choice()),
            fold(
                _("More: other formats, accumulator, lanes"),
                ui.row(
                    ui.radios(
                        "format:other",
                        _("Other formats"),
                        {name: FORMATS[name].label for name in others},
                        self.format.name,
                        "segments",
                    ),
                    ui.accumulator_menu(self),
                    ui.entry(self, "lanes", _("Lanes of strided")),
                ),
            ),
            self.preset == "random"
            and ui.row(
                ui.slider(self, "size", _("Terms")),
                ui.slider(self, "spread", _("Spread, in powers of ten")),
                ui.entry(self, "seed", _("Seed")),
            ),
        )

    @figure("entries")
    def numbers(self) -> Markup:
        terms, count = self.terms, len(self.terms.values)
        hint = _("Type or paste your own numbers")
        box = ui.text_area(self, "values", terms.text or "", hint, rows=1)
        label = ngettext("{n:,} term. Type your own", "{n:,} terms. Type your own", count)
        drag = tag("span", _("Drag to rearrange"), class_="label")
        return join(
            ui.row(
                ui.labelled(label.format(n=count), box, ui.problem(self, "values"), kind="wide"),
                1 < count <= words.MOST_MOVABLE
                and "values" not in self.refused
                and tag("div", drag, words.movable(terms.values.tolist()), class_="control"),
            ),
            self.question(),
            bool(terms.notes) and note(stopped(titled(_("In your text"), clauses(terms.notes)))),
            "values" in self.unlinked
            and note(_("These numbers are too long for a link, so they stay on this page.")),
        )

    @figure(*SUMS, "step")
    def trees(self) -> Markup:
        terms, results, count = self.terms, self.results, len(self.terms.values)
        sides = []
        for (colour, way), result, other in zip(
            self.ways.items(), results, results[::-1], strict=True
        ):
            tree = sums.tree_of(terms, way) if count else None
            menu = ui.menu(
                self, colour, _("Order {name}").format(name=colour.upper()), ui.ORDER_NAMES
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
                    tree and sum_tree(tree, self.step, colour),
                    words.result_line(result, other),
                    class_=f"side {colour}",
                )
            )
        return tag("div", sides, class_="sides narrow" if count <= 4 or count > 8 else "sides")

    @figure(*SUMS, "step")
    def story(self) -> Markup:
        terms, (a, b), count = self.terms, self.results, len(self.terms.values)
        at = self.last_step if self.step is None else min(self.step, self.last_step)
        stepper = tag(
            "div",
            ui.button("‹", "advance", -1, aria_label=_("Previous step")),
            ui.button(_("Step through ›") if self.step is None else _("Next step ›"), "advance", 1),
            tag(
                "input",
                type="range",
                name="step",
                min=0,
                max=self.last_step,
                value=at,
                aria_label=_("Step"),
            ),
            tag("span", _("step {at:,} of {last:,}").format(at=at, last=self.last_step)),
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
            self.steps() if count and self.step is not None else None,
            sentence(verdict, truth, *self.reasons()),
            count > 8
            and note(
                _("Each red dot is an addition that rounded."),
                count > sums.MAX_DRAWN and cut.format(n=sums.MAX_DRAWN),
            ),
            self.code("print(a, b)"),
        )

    def steps(self) -> Markup:
        told = (
            tag(
                "p",
                words.explain_step(sums.tree_of(self.terms, way), self.step, way),
                class_=f"told {colour}",
            )
            for colour, way in self.ways.items()
        )
        return tag("div", told, class_="sides")

    def reasons(self) -> list[Markup]:
        values = self.terms.values
        if spoiled := words.explain_overflowing_input(
            values, round_to(values, self.format), self.format
        ):
            return [spoiled]
        if not np.isfinite(values).all():
            return [say(_("An infinity or NaN among the terms decides the sum."))]
        reasons: list[Markup] = []
        if self.preset == "ones" and values[0] != 1:
            message = _("{format} counts too far to draw, so the first term is a head start.")
            reasons.append(say(message, format=self.format.label))
        if change := sums.loss(sums.rounded_total(self.terms, self.format), self.terms.total):
            message = _("Rounding the inputs to {format} changed their sum by {change}.")
            reasons.append(say(message, format=self.format.label, change=about(change, 2)))
        if len(values) > sums.MAX_DRAWN:
            return [*reasons, say(_("Any other difference built up in the additions."))]
        if len(values) < 2:
            return reasons
        for (colour, way), result in zip(self.ways.items(), self.results, strict=True):
            tree = sums.tree_of(self.terms, way)
            reasons.append(words.explain_tree(tree, way, colour, said="".join(reasons)))
            if show(tree.value) != show(result):
                message = _("Its total, {total}, was then rounded to {format}.")
                reasons.append(say(message, total=number(tree.value), format=self.format.label))
        return reasons
