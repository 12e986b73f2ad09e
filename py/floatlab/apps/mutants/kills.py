"""A kill matrix: the whole of it, a score for each test, and the mutants that survived."""

from collections import Counter

from markupsafe import Markup

from floatlab.apps.kit.markup import fold, join, say, sentence, table, tag
from floatlab.apps.kit.patches import diff
from floatlab.i18n import _, for_later, listing, ngettext, titled
from floatlab.mutation.patches import Mutant
from floatlab.mutation.runner import ASSERTION, ERROR, HANG, PASSED, Matrix, Outcome, Row
from floatlab.translated import Messages

_KINDS = Messages(
    {
        "axis": for_later("a wrong axis"),
        "slice": for_later("a slice off by one"),
        "epsilon": for_later("a dropped epsilon or maximum"),
        "accumulator": for_later("a narrower accumulator"),
        "update": for_later("swapped updates"),
        "operator": for_later("another operator"),
        "condition": for_later("another condition"),
        "function": for_later("another function"),
        "constant": for_later("another constant"),
        "statement": for_later("a dropped statement"),
    }
)
_ENDINGS = Messages(
    {
        PASSED: for_later("passed"),
        ASSERTION: for_later("caught by an assertion"),
        ERROR: for_later("stopped by an error"),
        HANG: for_later("stopped as a hang"),
    }
)
_PER_BLOCK = 10  # mutants: on a phone, beside the tests' names, each is wide enough to tap


def kinds(mutants: list[Mutant]) -> Markup:
    counts = Counter(mutant.kind for mutant in mutants)
    items = (tag("li", tag("b", counts[kind]), " ", text) for kind, text in _KINDS.items())
    return tag("ul", items, class_="kinds")


def grid(matrix: Matrix, total: int, chosen: str, per_block: int = _PER_BLOCK) -> Markup:
    """A column for each mutant, in the order of the source, and a line for each test."""

    def column(row: Row) -> str:
        ends = (row.outcomes[t].kind if t in row.outcomes else "unrun" for t in matrix.tests)
        cells = "".join(f'<i class="{kind}"></i>' for kind in ends)
        killers = listing(row.killers) or _("survived")
        label = titled(listing([row.mutant.name, row.mutant.summary]), killers)
        choice = tag(
            "input",
            type="radio",
            name="inspect",
            value=row.mutant.name,
            checked=row.mutant.name == chosen,
            aria_label=label,
        )
        return tag("label", choice, Markup(cells), title=label, class_=not row.killers and "alive")

    names = tag("div", (tag("span", test, title=test) for test in matrix.tests), class_="names")
    columns = [*map(column, matrix.rows), *[tag("span")] * (total - len(matrix.rows))]
    legend = (
        [tag("i", class_=kind), " ", text, " "]
        for kind, text in _ENDINGS.items()
        if kind != HANG or any(matrix.kills(test, [HANG]) for test in matrix.tests)
    )
    blocks = (
        tag("div", names, columns[start : start + per_block])
        for start in range(0, total, per_block)
    )
    return join(
        tag("div", blocks, class_="kills", role="radiogroup", aria_label=_("The kill matrix")),
        tag(
            "p",
            (tag("span", entry) for entry in legend),
            tag("span", tag("i", class_="alive"), " ", _("survived every test")),
            tag("span", _("Click a column to see why.")),
            class_="note legend",
        ),
    )


def ending(outcome: Outcome) -> Markup:
    place = outcome.line and say(_("at line {n}"), n=outcome.line)
    words = join(
        tag("b" if outcome.failed else "span", _ENDINGS[outcome.kind]),
        (place and [" ", place]) or None,
    )
    return (
        say(_("{title}: {text}"), title=words, text=outcome.message) if outcome.message else words
    )


def describe(mutant: Mutant) -> Markup:
    return say(_("Line {n}: {change}"), n=mutant.line, change=mutant.summary)


def story(row: Row) -> Markup:
    endings = [(test, ending(outcome)) for test, outcome in row.outcomes.items()]
    outcomes = tag("div", table([_("Test"), ""], endings, "cards"), data_says=True)
    return join(tag("h3", describe(row.mutant)), diff(row.mutant), outcomes)


def scores(matrix: Matrix) -> Markup:
    def score(test: str) -> Markup:
        share = matrix.kills(test) / max(len(matrix.rows), 1)
        return join(tag("meter", value=f"{share:.3f}", aria_label=test), f"{share:.0%}")

    head = [_("Test"), _("Score"), _("By assertion"), _("By error or hang"), _("Only this test")]
    rows = (
        [
            test,
            score(test),
            matrix.kills(test, [ASSERTION]),
            matrix.kills(test, [ERROR, HANG]),
            matrix.sole_kills(test),
        ]
        for test in matrix.tests
    )
    return table(head, rows, "scores")


def conclusion(matrix: Matrix) -> Markup:
    alive, redundant = len(matrix.survivors), matrix.redundant_tests()
    survived = ngettext(
        "{n} mutant survived every test.", "{n} mutants survived every test.", alive
    )
    nothing = _("These add nothing, since the others make every one of their kills: {tests}.")
    return sentence(
        say(survived, n=tag("b", alive)),
        say(nothing, tests=tag("b", listing(redundant)))
        if redundant
        else _("Every test kills a mutant that the others miss."),
    )


def survivors(matrix: Matrix) -> Markup:
    patches = ([tag("h3", describe(row.mutant)), diff(row.mutant)] for row in matrix.survivors)
    return fold(_("The survivors, as diffs"), patches)
