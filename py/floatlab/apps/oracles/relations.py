"""The four metamorphic relations, each on the correct engine and on a mutant."""

from collections.abc import Callable, Generator
from typing import TypeVar

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import about, fold, join, note, say, sentence, snippet, tag
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.oracles.parts import checks, once, program
from floatlab.apps.oracles.state import CHUNK_ORDERS, OraclesState
from floatlab.apps.oracles.strips import (
    VISIBLE,
    draft_rows,
    engine_name,
    gap_row,
    holds,
    letters,
    spans,
    strip,
    strip_row,
)
from floatlab.experiments.oracles import sessions
from floatlab.experiments.oracles.sessions import ENGINE_BUGS, GUESSES, TARGETS, Gaps
from floatlab.floats.text import brief
from floatlab.i18n import _, for_later
from floatlab.model.text import decode
from floatlab.mutation.runs import PROMPT_LENGTH, Setup
from floatlab.mutation.versions import UNCHANGED
from floatlab.translated import Messages

Result = TypeVar("Result", bound=Gaps)

HALVES = (PROMPT_LENGTH // 2,)
# Why a relation can pass the very bug that it exists to catch.
BLIND_SPOTS = Messages(
    {
        "pages": for_later(
            "The shuffle left the prompt's pages in place, so ignoring the table does no harm."
        ),
        "chunks": for_later("With no cut, nothing has to be carried from one chunk to the next."),
        "restore": for_later("The saved session is empty, so there is no history to forget."),
        "drafts": for_later("Every guess is right, so nothing has to be taken back."),
    }
)


class Relations(Section):
    state: OraclesState

    def do_cut(self, ticked: str, place: str) -> None:
        state = self.state
        cuts = {*state.cuts, int(place)} if ticked else set(state.cuts) - {int(place)}
        state.enter("cuts", ",".join(map(str, sorted(cuts))))

    def mutant(self, relation: str) -> str:
        return str(self.state.bug or TARGETS[relation])

    def both(
        self, relation: str, run: Callable[..., Result], *settings: object
    ) -> Generator[float, None, dict[str, Result]]:
        results = {}
        for name in (UNCHANGED.name, self.mutant(relation)):
            results[name] = yield from once(run, name, self.state.seed, *settings)
        return results

    def relation_settings(self, control: Markup) -> Markup:
        bugs = {"": _("the one it exists to catch")} | {name: name for name in ENGINE_BUGS}
        more = ui.row(
            ui.menu(self.state, "bug", _("Mutant"), bugs),
            ui.entry(self.state, "seed", _("Prompt seed")),
        )
        return join(ui.row(control), fold(_("More: another mutant, another prompt"), more))

    def by_token(self, how: Markup, results: dict[str, Gaps]) -> Markup:
        prompt = letters(_("prompt"), decode(Setup.of(seed=self.state.seed).prompt))
        return strip(prompt, how, map(gap_row, results, results.values()))

    def conclusion(self, relation: str, correct: Gaps, broken: Gaps) -> Markup:
        bug = ENGINE_BUGS[self.mutant(relation)]
        if not holds(broken):
            message, reason = _("{bug} does not: {summary}."), None
        elif bug.name == TARGETS[relation]:
            message, reason = _("So does {bug}."), BLIND_SPOTS[relation]
        else:
            message = _("So does {bug}: {summary}.")
            reason = _("A relation sees only a bug that treats its two ways differently.")
        if not holds(correct):
            return sentence(_("Even the correct engine breaks this relation."))
        return sentence(
            _("The correct engine gives the same bits both ways."),
            say(message, bug=tag("b", bug.name), summary=bug.summary),
            reason,
        )

    def sources(self, relation: str, run: Callable[..., Gaps], *settings: object) -> Markup:
        bug, name = self.mutant(relation), run.__name__
        return join(
            program(ENGINE_BUGS[bug].patch),
            snippet(
                f"from floatlab.experiments.oracles.sessions import {name}",
                "",
                f"for engine in {[UNCHANGED.name, bug]}:",
                f"    print({name}(engine, {', '.join(map(repr, (self.state.seed, *settings)))}))",
            ),
        )

    def relation(self, name: str, how: Markup, run: Callable[..., Gaps], setting: object) -> Slow:
        results = yield from self.both(name, run, setting)
        return join(
            self.by_token(how, results),
            self.conclusion(name, *results.values()),
            self.sources(name, run, setting),
        )

    @figure("entries")
    def page_settings(self) -> Markup:
        return self.relation_settings(ui.slider(self.state, "page_size", _("Cells in a page")))

    @figure("seed", "bug", "page_size")
    def paging(self) -> Slow:
        state = self.state
        how = spans(_("stored in page"), sessions.page_places(state.seed, state.page_size))
        return self.relation("pages", how, sessions.paged, state.page_size)

    @figure("entries")
    def cut_settings(self) -> Markup:
        label = _("Cut after token")
        boxes = (
            tag(
                "label",
                tag(
                    "input", type="checkbox", name=f"cut:{n}", value=1, checked=n in self.state.cuts
                ),
                tag("span", n),
            )
            for n in range(1, PROMPT_LENGTH)
        )
        group = tag("div", boxes, class_="segments", role="group", aria_label=label)
        return self.relation_settings(
            tag("div", tag("span", label, class_="label"), group, class_="control")
        )

    @figure("seed", "bug", "cuts")
    def chunking(self) -> Slow:
        how = spans(_("fed in chunk"), sessions.chunk_numbers(self.state.cuts))
        return self.relation("chunks", how, sessions.chunked, self.state.cuts)

    @figure("entries")
    def save_settings(self) -> Markup:
        return self.relation_settings(ui.slider(self.state, "save_at", _("Tokens before the save")))

    @figure("seed", "bug", "save_at")
    def restoring(self) -> Slow:
        parts = [_("saved") if t < self.state.save_at else _("again") for t in range(PROMPT_LENGTH)]
        how = spans(_("saved, or fed again"), parts)
        return self.relation("restore", how, sessions.restored, self.state.save_at)

    @figure("entries")
    def draft_settings(self) -> Markup:
        options = {"none": _("None")} | {str(n + 1): n + 1 for n in range(GUESSES)}
        return self.relation_settings(ui.choice(self.state, "wrong", _("The wrong guess"), options))

    @figure("seed", "bug", "wrong")
    def drafting(self) -> Slow:
        state = self.state
        results = yield from self.both("drafts", sessions.drafted, state.wrong)
        correct, broken = results.values()
        guesses = (
            tag("td", tag("mark", guess) if at == state.wrong else guess)
            for at, guess in enumerate(correct["draft"].translate(VISIBLE))
        )
        prompt = decode(Setup.of(seed=state.seed).prompt).translate(VISIBLE)
        return join(
            strip(
                strip_row(
                    say(_("draft after {prompt}"), prompt=tag("code", prompt)),
                    [guesses, tag("td"), tag("td", tag("small", _("next logits")))],
                    "letters",
                ),
                map(draft_rows, results, results.values()),
            ),
            len(broken["verified"]) < len(broken["greedy"])
            and note(_("∅ is a token that it did not write, since it rejected a right guess.")),
            self.conclusion("drafts", correct, broken),
            self.sources("drafts", sessions.drafted, state.wrong),
        )

    @figure("entries")
    def order_settings(self) -> Markup:
        orders = {name: name for name in CHUNK_ORDERS}
        return self.relation_settings(ui.choice(self.state, "order", _("The chunks add"), orders))

    @figure("seed", "bug", "order")
    def owed(self) -> Slow:
        results = yield from self.both("chunks", sessions.chunked, HALVES, self.state.order)
        (correct, broken), bug = results.values(), self.mutant("chunks")
        rtol, atol = map(brief, Setup.of().tolerances)
        if holds(correct):
            message = _("The same operations in the same order: equal bits are owed, and given.")
        else:
            message = _(
                "Another order moves the correct engine's logits by up to {noise}, so asking for "
                "equal bits is now a false alarm."
            )

        def tolerant(name: str, result: Gaps) -> tuple[bool, str, str]:
            largest = about(max(result["gaps"]), 2)
            return result["close"], engine_name(name), _("largest gap {gap}").format(gap=largest)

        return join(
            tag("h3", _("Asking for equal bits")),
            self.by_token(spans(_("fed in chunk"), sessions.chunk_numbers(HALVES)), results),
            tag("h3", _("Allowing rtol {rtol} and atol {atol}").format(rtol=rtol, atol=atol)),
            checks(map(tolerant, results, results.values())),
            sentence(
                say(message, noise=tag("b", about(max(correct["gaps"]), 2))),
                say(
                    _("With a tolerance, {bug} passes.")
                    if broken["close"]
                    else _("A tolerance still catches {bug}."),
                    bug=tag("b", bug),
                ),
            ),
            self.sources("chunks", sessions.chunked, HALVES, self.state.order),
        )
