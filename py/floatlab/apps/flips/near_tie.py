"""Two nearly equal logits, which the reader drags."""

from markupsafe import Markup

from floatlab.apps.flips.state import LOGIT_RANGE, FlipsState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import badge, join, literal, say, snippet, tag, tinted
from floatlab.apps.kit.section import Section, figure
from floatlab.experiments.flips.near_tie import SMALL_RTOL, NearTie
from floatlab.floats.text import brief
from floatlab.i18n import _, for_later

SCALE = (19.625, 19.75, 19.875, 20, 20.125, 20.25, 20.375)  # BF16 has just these values here
ANIMALS = {"cat": (for_later("cat"), "a"), "dog": (for_later("dog"), "b")}


class NearTieSection(Section):
    state: FlipsState

    @figure("entries")
    def near_tie(self) -> Markup:
        state = self.state
        # The dog comes first in the vocabulary, so a tie goes against the likelier cat.
        tie = NearTie(state.dog, state.cat, state.error, state.format)
        winner, loser = ("cat", "dog") if tie.winner else ("dog", "cat")
        if not tie.can_flip:
            same = badge(True, _("Yes."))
            why = _("{winner} leads by {margin}, and the error cannot close that gap.")
        elif tie.closest_lead:
            same = badge(False, _("Not always."))
            why = _("{winner} leads by only {margin}, so the error can put {loser} ahead.")
        else:
            same = badge(False, _("Not always."))
            why = _(
                "{winner} leads by {margin}, but both can come out as the same {format} number, "
                "and a tie goes to {loser}, the first in the vocabulary."
            )
        names = {"winner": _animal(winner), "loser": _animal(loser)}
        before, after = (f"{chance:.1%}" for chance in tie.chances)
        small = _(
            "At most {share}% of a logit. The chance of {winner} is {before}, or at worst {after}."
        )
        answers = [
            (
                _("Is the error under {small:.1%}?").format(small=SMALL_RTOL),
                badge(tie.is_small, _("Yes.") if tie.is_small else _("No.")),
                say(
                    small,
                    share=brief(100 * tie.relative_error, 2),
                    before=before,
                    after=after,
                    **names,
                ),
            ),
            (
                _("Is the token the same?"),
                same,
                say(why, margin=brief(tie.margin, 6), format=state.format.label, **names),
            ),
        ]
        numbers = ", ".join(map(literal, (state.dog, state.cat, state.error)))
        return join(
            _lanes(tie),
            ui.row(
                ui.slider(state, "error", _("Error of each logit, ±")),
                ui.format_choice(state, label=_("Stored in")),
            ),
            tag(
                "div",
                (
                    tag("p", tag("b", q), " ", a, " ", tag("br"), more, class_="says")
                    for q, a, more in answers
                ),
                class_="sides answers",
            ),
            snippet(
                "from floatlab.experiments.flips.near_tie import NearTie",
                "",
                f'tie = NearTie.of({numbers}, "{state.format.name}")',
                "print(tie.relative_error, tie.can_flip)",
            ),
        )


def _animal(name: str) -> Markup:
    label, colour = ANIMALS[name]
    return tinted(_(label), colour)


def _along(value: float) -> str:
    return f"{100 * (value - SCALE[0]) / (SCALE[-1] - SCALE[0]):.2f}%"


def _lanes(tie: NearTie) -> Markup:
    """Each logit is the thumb of a slider, with its error bar behind it."""

    def lane(name: str, logit: float) -> Markup:
        (message, colour), (low, high) = ANIMALS[name], tie.reach(logit)
        label = _(message)
        reach = _("{logit}, and with the error from {low} to {high}")
        thumb = tag(
            "input",
            type="range",
            name=name,
            min=LOGIT_RANGE[0],
            max=LOGIT_RANGE[1],
            step=0.005,
            value=logit,
            aria_label=_("The logit of {token}").format(token=label),
            aria_valuetext=reach.format(logit=logit, low=brief(low, 6), high=brief(high, 6)),
        )
        return tag(
            "div",
            tag("span", label, " ", brief(logit, 7), class_="name", style=f"left:{_along(logit)}"),
            tag("span", class_="reach", style=f"--low:{_along(low)};--high:{_along(high)}"),
            thumb,
            class_=f"lane {colour}",
        )

    low, high = tie.overlap
    return join(
        tag("div", _("Drag the two logits"), class_="label"),
        tag(
            "div",
            tag(
                "span",
                class_="overlap",
                style=f"--low:{_along(low)};--high:{_along(high)}",
                hidden=not tie.can_flip,
            ),
            lane("cat", tie.second),
            lane("dog", tie.first),
            tag(
                "div",
                (tag("span", brief(x, 5), style=f"left:{_along(x)}") for x in SCALE[1:-1]),
                class_="scale",
                aria_hidden="true",
            ),
            class_="lanes",
        ),
    )
