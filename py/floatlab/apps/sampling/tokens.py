"""The opening experiment: a next-token distribution to drag, and draws from it."""

from itertools import accumulate

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import join, say, sentence, snippet, tag, tinted
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.kit.svg import DOT
from floatlab.apps.sampling.common import simulated
from floatlab.apps.sampling.state import MOST_DRAWS, SamplingState
from floatlab.experiments import sampling
from floatlab.i18n import _, for_later

TOKENS = (  # with their tints
    (for_later("mat"), "a"),
    (for_later("floor"), "b"),
    (for_later("sofa"), "truth"),
    (for_later("other"), "loss"),
)
MOST_SHOWN = 1000


class Tokens(Section):
    state: SamplingState
    # The bar in hand, the odds when it was taken up, and the odds that it last left.
    held: tuple[int, list[int], list[int]] = (-1, [], [])

    def do_drag(self, percent: str, token: str) -> None:
        """Scale from where the drag began, so that the others come back from 0 as they were."""
        index, (held, start, last) = int(token), self.held
        start = start if (held, last) == (index, self.state.odds) else self.state.odds
        self.state.enter("odds", ",".join(map(str, sampling.drag(start, index, int(percent)))))
        self.held = index, start, self.state.odds

    def do_draw(self, count: str) -> None:
        self.state.enter("draws", str(min(self.state.draws + int(count), MOST_DRAWS)))

    def do_clear(self, _value: str) -> None:
        self.state.enter("draws", "0")
        self.state.do_redraw()

    @figure("odds", "draws", "seed")
    def next_token(self) -> Markup:
        points, tokens = sampling.draw(self.state.odds, self.state.draws, self.state.seed)
        counts = sampling.tally(self.state.odds, tokens)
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
                if self.state.draws
                else _("Nothing is drawn yet."),
                self.state.draws > 1 and self.shares(counts),
                self.state.draws == MOST_DRAWS and _("That is the most that this page draws."),
            ),
            simulated(
                _("Drag a bar to change the odds: the same points then fall on other tokens.")
            ),
            snippet(
                "from floatlab.experiments.sampling import draw, tally",
                "",
                f"odds = {self.state.odds}",
                f"points, tokens = draw(odds, {self.state.draws}, seed={self.state.seed})",
                "print(tally(odds, tokens))",
            ),
        )

    def bar(self, index: int, count: int) -> Markup:
        (name, colour), percent = TOKENS[index], self.state.odds[index]
        track = tag(
            "input",
            type="range",
            name=f"drag:{index}",
            min=0,
            max=100,
            value=percent,
            style=f"--odds: {percent / 100}",
            aria_label=_("Odds of {token}").format(token=_(name)),
            aria_valuetext=f"{percent}%",
        )
        drawn = tag("span", _("drawn {n:,}×").format(n=count), class_="note")
        return tag(
            "div", tinted(_(name), colour), track, tag("b", f"{percent}%"), drawn, class_=colour
        )

    def strip(self, points: list[float]) -> Markup:
        """The odds laid end to end, with a dot for each recent draw."""
        segments = (
            tag("span", _(name), class_=colour, style=f"width: {percent}%")
            for (name, colour), percent in zip(TOKENS, self.state.odds, strict=True)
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
        edges = [0, *accumulate(self.state.odds)]
        return say(
            _("The last point fell at {point}, between {low} and {high}, so the token is {token}."),
            point=tag("b", f"{point:.2f}"),
            low=edges[token],
            high=edges[token + 1],
            token=token_name(token),
        )

    def shares(self, counts: list[int]) -> Markup:
        top = self.state.odds.index(max(self.state.odds))
        return say(
            _("In {draws:,} draws, {token} came {share:.1%} of the time; its odds are {odds}%."),
            draws=self.state.draws,
            token=token_name(top),
            share=counts[top] / self.state.draws,
            odds=self.state.odds[top],
        )


def token_name(index: int) -> Markup:
    name, colour = TOKENS[index]
    return tinted(_(name), colour)
