"""The opening experiment: a next-token distribution to drag, and draws from it."""

from itertools import accumulate

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import counter, field
from floatlab.apps.kit.markup import join, say, sentence, snippet, tag, tinted
from floatlab.apps.kit.section import figure
from floatlab.apps.kit.svg import DOT
from floatlab.apps.sampling.state import Seeded, simulated
from floatlab.errors import InputError
from floatlab.experiments import sampling
from floatlab.floats.text import parse_numbers
from floatlab.i18n import _

TOKENS = {_("mat"): "a", _("floor"): "b", _("sofa"): "truth", _("other"): "loss"}
MOST_DRAWS, MOST_SHOWN = 100_000, 1000


def read_odds(text: str) -> list[int]:
    odds = parse_numbers(text.replace(",", " ")).tolist()
    whole = all(0 <= x <= 100 and x.is_integer() for x in odds)
    if not (len(odds) == len(TOKENS) and whole and sum(odds) == 100):
        raise InputError(_("the odds are four whole percentages that add up to 100"))
    return list(map(int, odds))


class Tokens(Seeded):
    odds = field("62,14,8,16", read_odds)
    draws = counter("1", 0, MOST_DRAWS)
    # The bar in hand, the odds when it was taken up, and the odds that it last left.
    held: tuple[int, list[int], list[int]] = (-1, [], [])

    def do_drag(self, percent: str, token: str) -> None:
        """Scale from where the drag began, so that the others come back from 0 as they were."""
        index, (held, start, last) = int(token), self.held
        start = start if (held, last) == (index, self.odds) else self.odds
        self.enter("odds", ",".join(map(str, sampling.drag(start, index, int(percent)))))
        self.held = index, start, self.odds

    def do_draw(self, count: str) -> None:
        self.enter("draws", str(min(self.draws + int(count), MOST_DRAWS)))

    def do_clear(self, _value: str) -> None:
        self.enter("draws", "0")
        self.do_redraw("")

    @figure("odds", "draws", "seed")
    def next_token(self) -> Markup:
        points, tokens = sampling.draw(self.odds, self.draws, self.seed)
        counts = sampling.tally(self.odds, tokens)
        buttons = (
            ui.button(_("Draw once"), "draw", 1, class_="primary"),
            ui.button(_("Draw 1,000"), "draw", 1000),
            ui.button(_("Clear"), "clear"),
        )
        return join(
            tag("p", _("The cat sat on the …"), class_="prompt"),
            tag("div", map(self.bar, range(len(TOKENS)), counts), class_="odds"),
            self.strip(points[-MOST_SHOWN:].tolist()),
            tag("div", buttons, class_="controls buttons"),
            sentence(
                self.last_draw(float(points[-1]), int(tokens[-1]))
                if self.draws
                else _("Nothing is drawn yet."),
                self.draws > 1 and self.shares(counts),
                self.draws == MOST_DRAWS and _("That is the most that this page draws."),
            ),
            simulated(
                _("Drag a bar to change the odds: the same points then fall on other tokens.")
            ),
            snippet(
                "from floatlab.experiments.sampling import draw, tally",
                "",
                f"odds = {self.odds}",
                f"points, tokens = draw(odds, {self.draws}, seed={self.seed})",
                "print(tally(odds, tokens))",
            ),
        )

    def bar(self, index: int, count: int) -> Markup:
        (name, colour), percent = list(TOKENS.items())[index], self.odds[index]
        track = tag(
            "input",
            type="range",
            name=f"drag:{index}",
            min=0,
            max=100,
            value=percent,
            style=f"--odds: {percent / 100}",
            aria_label=_("Odds of {token}").format(token=name),
            aria_valuetext=f"{percent}%",
        )
        drawn = tag("span", _("drawn {n:,}×").format(n=count), class_="note")
        return tag(
            "div", tinted(name, colour), track, tag("b", f"{percent}%"), drawn, class_=colour
        )

    def strip(self, points: list[float]) -> Markup:
        """The odds laid end to end, with a dot for each recent draw."""
        segments = (
            tag("span", name, class_=colour, style=f"width: {percent}%")
            for (name, colour), percent in zip(TOKENS.items(), self.odds, strict=True)
        )
        # The heights only keep the dots apart.
        dots = "".join(f"M{x:.2f} {10 + 7919 * x % 80:.0f}{DOT}" for x in points[:-1])
        cloud = tag(
            "svg",
            tag("path", d=dots, class_="dots ink"),
            viewBox="0 0 100 100",
            preserveAspectRatio="none",
        )
        return tag(
            "div",
            tag("div", segments, class_="lengths"),
            cloud,
            (tag("i", style=f"left: {x:.2f}%") for x in points[-1:]),
            class_="strip",
            role="img",
            aria_label=_("The odds laid end to end from 0 to 100, and the points drawn on them"),
        )

    def last_draw(self, point: float, token: int) -> Markup:
        edges = [0, *accumulate(self.odds)]
        return say(
            _("The last point fell at {point}, between {low} and {high}, so the token is {token}."),
            point=tag("b", f"{point:.2f}"),
            low=edges[token],
            high=edges[token + 1],
            token=tinted(*list(TOKENS.items())[token]),
        )

    def shares(self, counts: list[int]) -> Markup:
        top = self.odds.index(max(self.odds))
        return say(
            _("In {draws:,} draws, {token} came {share:.1%} of the time; its odds are {odds}%."),
            draws=self.draws,
            token=tinted(*list(TOKENS.items())[top]),
            share=counts[top] / self.draws,
            odds=self.odds[top],
        )
