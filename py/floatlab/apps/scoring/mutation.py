"""The reader's three bugs: which test catches which, and a recorded reply that exposes each."""

from collections.abc import Generator

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import badge, join, note, say, sentence, snippet, table, tag
from floatlab.apps.kit.patches import diff
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.scoring import drawing as draw
from floatlab.apps.scoring.state import ScoringState
from floatlab.experiments.scoring import bugs
from floatlab.experiments.scoring.bugs import BUGS, TESTS
from floatlab.i18n import _, for_later
from floatlab.translated import Messages

SUMMARIES = Messages(
    {
        "smoke": for_later("any label will do"),
        "example": for_later("one tidy case"),
        "letters": for_later("as greedy, on A to D"),
        "ratings": for_later("as greedy, on 1 to 10"),
        "no-label": for_later("as greedy, on words"),
    }
)
CAUSES = Messages(
    {
        "overwrite": for_later(
            "The model lists a letter twice, with and without a space. Once the space is "
            "stripped, the unlikely one overwrites the likely one."
        ),
        "prefix": for_later(
            "The token 1 also counts for the label 10. They tie, and the first label wins, so the "
            "choice goes wrong only when the scale is reversed."
        ),
        "uniform": for_later(
            "No label is listed, so all get an equal share and the first wins. A run of such "
            "answers looks like a model that is fond of A."
        ),
    }
)


def kills() -> Generator[float, None, dict[str, dict[str, str]]]:
    """For each bug, the tests that catch it and their messages."""
    found: dict[str, dict[str, str]] = {}
    yield 0.0
    for row in bugs.run():
        found[row.mutant.name] = {test: row.outcomes[test].message for test in row.killers}
        yield len(found) / len(BUGS)
    return found


class Mutation(Section):
    state: ScoringState

    @figure()
    def kill_table(self) -> Slow:
        found = yield from remembered("scoring kills", kills())

        def heading(name: str, summary: str) -> Markup:
            return join(tag("b", name), tag("small", summary))

        def cell(message: str | None) -> Markup:
            if message is None:
                return tag("div", badge(False, _("missed")), class_="cell bad")
            return tag("div", badge(True, _("caught")), tag("small", message), class_="cell good")

        rows = (
            [heading(name, bug.summary), *map(cell, map(found[name].get, TESTS))]
            for name, bug in BUGS.items()
        )
        return join(
            table(["", *(heading(test, SUMMARIES[test]) for test in TESTS)], rows, "matrix"),
            note(_("The counts are recorded responses on which the bug changes the answer.")),
            snippet(
                "from floatlab.experiments.scoring.bugs import BUGS, SOURCE, TESTS",
                "from floatlab.mutation.runner import kill_matrix",
                "",
                "for row in kill_matrix(SOURCE, BUGS.values(), TESTS):",
                "    print(row.mutant.name, row.killers)",
            ),
        )

    @figure("bug")
    def witness(self) -> Markup:
        reply, decision = bugs.witness(self.state.bug)
        return join(
            ui.row(ui.choice(self.state, "bug", _("Watch a bug"), {name: name for name in BUGS})),
            diff(self.state.bug),
            draw.reply_stages(reply, decision, _("The buggy decision"), "bad"),
            sentence(
                say(
                    _("Greedy decoding wrote {text}, and this reader picks {label}."),
                    text=tag("b", reply.text),
                    label=tag("b", decision and decision.label, class_="tint bad"),
                ),
                CAUSES[self.state.bug.name],
                draw.link_to(reply, _("See the correct reader on it.")),
            ),
        )
