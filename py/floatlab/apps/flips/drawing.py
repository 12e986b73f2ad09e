"""The drawings of flips/. `site/css/flips.css` styles them."""

import math
from collections.abc import Iterator

from markupsafe import Markup

from floatlab.apps.kit.markup import badge, in_a_row, join, say, sentence, table, tag, tinted
from floatlab.compare.logits import LogitsReport
from floatlab.compare.words.logits import percent, rough
from floatlab.experiments.flips.contenders import Contender
from floatlab.experiments.flips.forced import ForcedRun
from floatlab.experiments.flips.free import FreeRun
from floatlab.experiments.flips.near_tie import NearTie
from floatlab.experiments.flips.traps import Metric, Trap
from floatlab.floats.text import brief
from floatlab.i18n import _, ngettext, pgettext
from floatlab.model.text import decode

LOGIT_RANGE = (19.75, 20.25)
SCALE = (19.625, 19.75, 19.875, 20, 20.125, 20.25, 20.375)  # BF16 has just these values here
ANIMALS = {"cat": (_("cat"), "a"), "dog": (_("dog"), "b")}
VISIBLE = str.maketrans({" ": "␣", "\n": "↵"})


def animal(name: str) -> Markup:
    return tinted(*ANIMALS[name])


def along(value: float) -> str:
    return f"{100 * (value - SCALE[0]) / (SCALE[-1] - SCALE[0]):.2f}%"


def near_tie(tie: NearTie) -> Markup:
    """Each logit is the thumb of a slider, with its error bar behind it."""

    def lane(name: str, logit: float) -> Markup:
        (label, colour), (low, high) = ANIMALS[name], tie.reach(logit)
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
            tag("span", label, " ", brief(logit, 7), class_="name", style=f"left:{along(logit)}"),
            tag("span", class_="reach", style=f"--low:{along(low)};--high:{along(high)}"),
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
                style=f"--low:{along(low)};--high:{along(high)}",
                hidden=not tie.can_flip,
            ),
            lane("cat", tie.second),
            lane("dog", tie.first),
            tag(
                "div",
                (tag("span", brief(x, 5), style=f"left:{along(x)}") for x in SCALE[1:-1]),
                class_="scale",
                aria_hidden="true",
            ),
            class_="lanes",
        ),
    )


def described(contender: Contender) -> str:
    how = contender.summation
    message = (
        _("{version} in {format}, {order}")
        if how.accumulator is how.format
        else _("{version} in {format}, {order}, adding in {accumulator}")
    )
    return message.format(
        version=contender.version.name,
        format=how.format.label,
        order=how.order.name,
        accumulator=how.accumulator.label,
    )


def side_names(actual: Contender, expected: Contender) -> list[Markup]:
    return [
        tag("span", in_a_row(tinted(_("Expected:"), "a"), described(expected))),
        tag("span", in_a_row(tinted(_("Actual:"), "b"), described(actual))),
    ]


def pair_names(actual: Contender, expected: Contender) -> Markup:
    return tag("p", side_names(actual, expected), class_="note pair")


def token(text: str, colour: str = "ink") -> Markup:
    return tag("code", text.translate(VISIBLE), class_=f"token tint {colour}")


def race(actual: Contender, expected: Contender, prompt: str, race: FreeRun) -> Markup:
    at = race.first_difference.step if race.first_difference else len(race.actual)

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

    sides = map(side, side_names(actual, expected), (race.expected, race.actual), "ab")
    return tag("div", sides, class_="sides")


def race_story(race: FreeRun) -> Iterator[str]:
    if first_difference := race.first_difference:
        message = _(
            "They part at character {place}: {expected} against {actual}. Expected preferred its "
            "own by {margin}, and the logits there differ by up to {error}."
        )
        yield say(
            message,
            place=first_difference.step + 1,
            expected=token(race.expected[first_difference.step], "a"),
            actual=token(race.actual[first_difference.step], "b"),
            margin=brief(first_difference.margin, 2),
            error=brief(first_difference.error, 2),
        )
        if later := len(race.actual) - first_difference.step - 1:
            message = _(
                "From there each reads its own text, and they match at {same} of the next {later} "
                "places."
            )
            yield message.format(same=race.later_matches, later=later)
    elif not race.broken:
        message = _(
            "They wrote the same {count} characters. That does not make their logits equal."
        )
        yield message.format(count=len(race.actual))
    if race.broken:
        yield _("Writing stopped, because a side's logits are NaN or infinite.")


def marked_text(forced: ForcedRun) -> Markup:
    """A mark is on the character that the two sides guessed differently."""
    report, text = forced.report, decode(forced.tokens)
    pieces: list[object] = []
    start = 0
    for position in report.positions.flipped.nonzero()[0].tolist():
        pieces += [text[start : position + 1], flip(forced, position)]
        start = position + 2
    pieces += [text[start : report.rows + 1], tag("span", text[report.rows + 1 :], class_="given")]
    if report.compared < report.rows:
        message = _("At {count} of {rows} positions a side's logits are NaN or infinite.")
    elif report.flips:
        message = ngettext(
            "The top token flipped at {flips} of {rows} positions. Point at the mark, or tab "
            "to it, to see the candidates.",
            "The top token flipped at {flips} of {rows} positions. Point at a mark, or tab "
            "to it, to see the candidates.",
            report.flips,
        )
    else:
        message = ngettext(
            "The top token is the same at the {rows} position.",
            "The top token is the same at all {rows} positions.",
            report.rows,
        )
    told = message.format(count=report.rows - report.compared, flips=report.flips, rows=report.rows)
    return join(tag("div", pieces, class_="written forced"), sentence(told))


def flip(forced: ForcedRun, position: int) -> Markup:
    positions, character = forced.report.positions, decode([forced.tokens[position + 1]])
    tops = positions.expected_top[position], positions.actual_top[position]

    def chance(share: float, is_top: bool, colour: str) -> object:
        return tinted(f"▸ {share:.1%}", colour) if is_top else f"{share:.1%}"

    rows = (
        [
            token(decode([each.token])),
            chance(each.expected, each.token == tops[0], "a"),
            chance(each.actual, each.token == tops[1], "b"),
        ]
        for each in forced.candidates(position)
    )
    about = _("Position {place}, margin {margin}").format(
        place=position, margin=brief(positions.margin[position], 2)
    )
    tip = tag(
        "div",
        about,
        table(
            [_("Guess"), pgettext("a program", "Expected"), pgettext("a program", "Actual")], rows
        ),
        class_="tip",
        role="tooltip",
        id=f"flip-{position}",
    )
    mark = tag(
        "mark", character.translate(VISIBLE), tabindex=0, aria_describedby=f"flip-{position}"
    )
    return join(tag("span", mark, tip, class_="flip"), "\n" * (character == "\n"))


def pairing(report: LogitsReport) -> Markup:
    perplexity = report.perplexity
    if not perplexity or not 0 < perplexity.standard_error < math.inf:
        return join()
    message = _(
        "The perplexities are {errors} paired standard errors apart. Taken as two unrelated "
        "samples, they would have a standard error of {unpaired}, which is {times} times as large."
    )
    return sentence(
        message.format(
            errors=f"{abs(perplexity.loss_difference) / perplexity.loss_standard_error:.1f}",
            unpaired=rough(perplexity.unpaired_error),
            times=rough(perplexity.unpaired_error / perplexity.standard_error),
        )
    )


def flips_by_margin(report: LogitsReport) -> Markup:
    if not report.flips:
        return sentence(_("Nothing flipped."))
    message = _(
        "Every flip is at a margin of {widest} or less. Of all the positions, {share} are "
        "that close."
    )
    close = percent(report.close_positions, report.compared)
    return sentence(message.format(widest=brief(report.widest_flip, 2), share=close))


def trap(trap: Trap, values: list[list[float]]) -> Markup:
    def reading(metric: Metric, value: float, other: float, is_bug: bool) -> Markup:
        better = metric.prefers(value, other)
        return tag(
            "div",
            tag("div", metric.label, class_="label"),
            tag("b", f"{value:.1%}" if metric.is_share else rough(value)),
            " ",
            better and badge(not is_bug, _("looks better")),
            class_="reading",
        )

    def card(
        title: str, summary: str, own: list[float], other: list[float], is_bug: bool
    ) -> Markup:
        metrics = trap.fooled, trap.witness
        return tag(
            "div",
            tag("b", title, class_="tint"),
            tag("p", summary, class_="note change"),
            (reading(*each, is_bug) for each in zip(metrics, own, other, strict=True)),
            class_=f"side trap {'bad' if is_bug else 'good'}",
        )

    harmless, bug = values
    return tag(
        "div",
        card(_("No bug"), trap.harmless.summary, harmless, bug, is_bug=False),
        card(_("A bug"), trap.bug.summary, bug, harmless, is_bug=True),
        class_="sides narrow",
    )
