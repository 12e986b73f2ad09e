"""The two figures that stand by themselves: a near-tie, and the metrics' traps."""

from collections.abc import Callable

from markupsafe import Markup

from floatlab.apps.flips import drawing as draw
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import field, format_field, one_of
from floatlab.apps.kit.markup import badge, join, literal, say, sentence, snippet, tag
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.section import Slow, figure
from floatlab.apps.kit.state import State
from floatlab.errors import InputError, quoted
from floatlab.experiments.flips.near_tie import SMALL_RTOL, NearTie
from floatlab.experiments.flips.traps import TRAPS, evaluate_traps
from floatlab.floats.text import brief, parse_number
from floatlab.i18n import _


def between(low: float, high: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        if not low <= (number := parse_number(text)) <= high:
            message = _("{text} is not a number from {low} to {high}")
            raise InputError(message.format(text=quoted(text), low=low, high=high))
        return number

    return read


class Lessons(State):
    cat = field("20.05", between(*draw.LOGIT_RANGE))
    dog = field("20.01", between(*draw.LOGIT_RANGE))
    error = field("0.025", between(0, 0.125), [brief(n / 200) for n in range(26)])
    format = format_field(ui.MAIN_FORMATS)
    trap = field("agreement", one_of(list(TRAPS)))

    @figure("entries")
    def near_tie(self) -> Markup:
        # The dog comes first in the vocabulary, so a tie goes against the likelier cat.
        tie = NearTie(self.dog, self.cat, self.error, self.format)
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
        names = {"winner": draw.animal(winner), "loser": draw.animal(loser)}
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
                say(why, margin=brief(tie.margin, 6), format=self.format.label, **names),
            ),
        ]
        numbers = ", ".join(map(literal, (self.dog, self.cat, self.error)))
        return join(
            draw.near_tie(tie),
            ui.row(
                ui.slider(self, "error", _("Error of each logit, ±")),
                ui.format_choice(self, label=_("Stored in")),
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
                f'tie = NearTie.of({numbers}, "{self.format.name}")',
                "print(tie.relative_error, tie.can_flip)",
            ),
        )

    @figure("entries")
    def trap_settings(self) -> Markup:
        titles = {name: trap.title for name, trap in TRAPS.items()}
        return ui.row(ui.radios("trap", _("Metric to fool"), titles, self.trap, "chips"))

    @figure("trap")
    def traps(self) -> Slow:
        values = yield from remembered("flips traps", evaluate_traps())
        return join(
            draw.trap(TRAPS[self.trap], values[self.trap]),
            sentence(TRAPS[self.trap].lesson),
            snippet(
                "from floatlab.experiments.flips.traps import TRAPS",
                "",
                f'trap = TRAPS["{self.trap}"]',
                'print(trap.harmless.report(), trap.bug.report(), sep="\\n\\n")',
            ),
        )
