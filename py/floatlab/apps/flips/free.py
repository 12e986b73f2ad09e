"""The two versions write on from one prompt, each reading its own text."""

from collections.abc import Iterator

from markupsafe import Markup

from floatlab.apps.flips.parts import VISIBLE, pair_snippet, side_names, token
from floatlab.apps.flips.state import FREE, FlipsState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import join, say, sentence, tag
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.experiments.flips.contenders import Contender
from floatlab.experiments.flips.free import FreeRun, free_running_steps
from floatlab.floats.text import brief
from floatlab.i18n import _


class FreeRunning(Section):
    state: FlipsState

    def writing(self) -> Slow:
        state = self.state
        actual, expected = state.contenders
        for run in free_running_steps(actual, expected, state.prompt, state.dice):
            picture = (
                _texts(actual, expected, state.prompt, run),
                tag("p", _("Writing…"), class_="says"),
            )
            yield len(run.actual) / run.length, tag("div", picture)
        return tag("div", picture[0], sentence(*_story(run)))

    @figure(*FREE, "write")
    def free(self) -> Slow:
        """Writing takes seconds, so it waits to be asked, and does not hold up the rest."""
        state = self.state
        if state.write or state.linked_texts().keys().isdisjoint(FREE):
            key = state.result_key("free", state.prompt, str(state.dice))
            drawn = Markup((yield from remembered(key, self.writing())))
        else:
            start = ui.button(_("Let them write"), "write", 1, class_="primary")
            drawn = tag("div", _texts(*state.contenders, state.prompt, FreeRun()), tag("p", start))
        line = f"print(free_running(actual, expected, text, seed={state.dice}))"
        return join(drawn, pair_snippet(state, "free", "free_running", state.prompt, line))


def _texts(actual: Contender, expected: Contender, prompt: str, run: FreeRun) -> Markup:
    at = run.first_difference.step if run.first_difference else len(run.actual)

    def side(name: Markup, text: str, colour: str) -> Markup:
        first, rest = text[at : at + 1], text[at + 1 :]
        written = tag(
            "div",
            tag("span", prompt, class_="given"),
            text[:at],
            first and tag("mark", first.translate(VISIBLE), "\n" * (first == "\n")),
            tag("span", rest, class_="tint"),
            class_="written",
        )
        return tag("div", tag("p", name, class_="note"), written, class_=f"side {colour}")

    sides = map(side, side_names(actual, expected), (run.expected, run.actual), "ab")
    return tag("div", sides, class_="sides")


def _story(run: FreeRun) -> Iterator[str]:
    if first_difference := run.first_difference:
        message = _(
            "They part at character {place}: {expected} against {actual}. Expected preferred its "
            "own by {margin}, and the logits there differ by up to {error}."
        )
        yield say(
            message,
            place=first_difference.step + 1,
            expected=token(run.expected[first_difference.step], "a"),
            actual=token(run.actual[first_difference.step], "b"),
            margin=brief(first_difference.margin, 2),
            error=brief(first_difference.error, 2),
        )
        if later := len(run.actual) - first_difference.step - 1:
            message = _(
                "From there each reads its own text, and they match at {same} of the next {later} "
                "places."
            )
            yield message.format(same=run.later_matches, later=later)
    elif not run.broken:
        message = _(
            "They wrote the same {count} characters. That does not make their logits equal."
        )
        yield message.format(count=len(run.actual))
    if run.broken:
        yield _("Writing stopped, because a side's logits are NaN or infinite.")
