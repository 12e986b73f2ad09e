"""The ladder of tests, and the rung on which each bug is first caught."""

from collections.abc import Generator, Sequence

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import badge, join, note, say, sentence, snippet, tag
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.oracles.parts import colour, program
from floatlab.apps.oracles.state import OraclesState
from floatlab.experiments.oracles.ladder import (
    LADDER_TESTS,
    LADDER_VERSIONS,
    LadderResult,
    MismatchCount,
    count_mismatches,
)
from floatlab.experiments.oracles.rungs import RUNGS, Rung
from floatlab.i18n import _, listing
from floatlab.mutation.versions import Version


def rung_cell(climb: LadderResult | None, rung: Rung) -> Markup:
    if climb is None:
        return tag("td", tag("span", "…", class_="waiting"))
    if rung is climb.first:
        return tag("td", tag("span", _("✗ first"), class_="bad first"))
    passed = not climb.failing(rung)
    return tag("td", tag("span", _("✓ pass") if passed else _("✗ fail"), class_=colour(passed)))


def ladder_table(climbs: Sequence[LadderResult], chosen: str) -> Markup:
    """The bugs in the order that they are caught, and last those still to run."""
    ranked = sorted(climbs, key=lambda climb: climb.height)
    rows: dict[str, LadderResult | None] = {climb.version.name: climb for climb in ranked}
    rows |= {name: None for name in LADDER_VERSIONS if name not in rows}

    def row(name: str) -> Markup:
        button = tag("input", type="radio", name="version", value=name, checked=name == chosen)
        kind = not LADDER_VERSIONS[name].is_bug and tag("small", _("correct"))
        heading = tag("th", tag("label", button, name, " ", kind), scope="row")
        return tag("tr", heading, (rung_cell(rows[name], rung) for rung in RUNGS))

    titles = (
        tag("th", tag("b", n), rung.title, scope="col") for n, rung in enumerate(RUNGS, start=1)
    )
    head = tag("thead", tag("tr", tag("th", _("Version"), scope="col"), titles))
    return tag("table", head, tag("tbody", map(row, rows)), class_="ladder")


def tally(climbs: Sequence[LadderResult]) -> Markup:
    bugs = [climb for climb in climbs if climb.version.is_bug]
    best = max(sum(bool(climb.failing(rung)) for climb in bugs) for rung in RUNGS)
    message = _(
        "The ladder catches {caught} of the {bugs} bugs, and no single rung more than {best}. "
        "It fails {alarms} of the {correct} correct versions. Choose a version to see its tests."
    )
    return sentence(
        say(
            message,
            caught=tag("b", sum(bool(climb.first) for climb in bugs)),
            bugs=len(bugs),
            best=tag("b", best),
            alarms=sum(bool(climb.first) for climb in climbs if not climb.version.is_bug),
            correct=len(climbs) - len(bugs),
        )
    )


def rung_tests(climb: LadderResult, rung: Rung) -> Markup:
    def line(name: str, summary: str) -> Markup:
        result = climb.results[name]
        count = result["wrong"] > 0 and tag("em", _("{wrong} of {values} wrong").format(**result))
        return tag("li", badge(not result["wrong"], name), tag("small", summary), count)

    lines = (line(test.name, test.summary) for test in climb.tests(rung))
    return tag("div", tag("span", rung.title, class_="label"), tag("ul", lines))


def explanation(climb: LadderResult) -> Markup:
    if climb.first:
        message = _("It is first caught on rung {n}, by {tests}.")
        tests = tag("b", listing(climb.failing(climb.first)))
        caught = say(message, n=climb.height + 1, tests=tests)
    else:
        caught = say(_("It passes every rung."))
    return join(
        tag("h3", climb.version.name),
        note(climb.version.summary),
        tag("p", caught, data_says=True),
        tag("div", (rung_tests(climb, rung) for rung in RUNGS), class_="rungs"),
        program(climb.version.patch),
    )


class Ladder(Section):
    state: OraclesState

    @figure("entries")
    def ladder_settings(self) -> Markup:
        options = {"ends": _("First and last head"), "all": _("Every head")}
        return ui.row(
            ui.choice(self.state, "tested", _("The recurrence's own test looks at"), options),
            ui.entry(self.state, "ladder_seed", _("Seed of the inputs")),
        )

    def climbing(
        self, version: Version, earlier: Sequence[LadderResult]
    ) -> Generator[tuple[float, Markup], None, dict[str, MismatchCount]]:
        """A test at a time, with the rows so far on show."""
        progress, results = (
            (len(earlier) / len(LADDER_VERSIONS), ladder_table(earlier, self.state.version)),
            {},
        )
        for test in LADDER_TESTS:
            yield progress
            results[test.name] = count_mismatches(test, version, self.state.ladder_seed)
        return results

    @figure("tested", "version", "ladder_seed")
    def ladder(self) -> Slow:
        state = self.state
        climbs: dict[str, LadderResult] = {}
        for name, version in LADDER_VERSIONS.items():
            key = f"ladder {name} {state.ladder_seed}"
            results = yield from remembered(key, self.climbing(version, [*climbs.values()]))
            climbs[name] = LadderResult(version, results, state.tested)
        return join(
            ladder_table([*climbs.values()], state.version),
            tally([*climbs.values()]),
            explanation(climbs[state.version]),
            snippet(
                "from floatlab.experiments.oracles.ladder import RUNGS, climb",
                "",
                f'run = climb("{state.version}", seed={state.ladder_seed}, heads="{state.tested}")',
                "for rung in RUNGS:",
                "    print(rung.name, run.failing(rung))",
            ),
        )
