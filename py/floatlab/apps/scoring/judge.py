"""How far to trust the decisions: flips, confident mistakes, and bias against noise."""

import re
from itertools import starmap

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import counter, field, whole_number
from floatlab.apps.kit.markup import (
    badge,
    join,
    minus,
    note,
    say,
    sentence,
    snippet,
    table,
    tag,
    tinted,
)
from floatlab.apps.kit.plot import Axis, Plot
from floatlab.apps.kit.section import figure
from floatlab.apps.kit.state import State
from floatlab.apps.scoring import drawing as draw
from floatlab.errors import InputError, quoted
from floatlab.experiments.scoring import judging
from floatlab.experiments.scoring.judging import REPORTED_OWN, REPORTED_PUBLIC, BothOrders, Tally
from floatlab.experiments.scoring.recordings import TOPICS, recording
from floatlab.floats import seeded
from floatlab.floats.text import TO_ASCII
from floatlab.i18n import _, ngettext, pgettext

IMPORT = "from floatlab.experiments.scoring import judging"
MOST_MISTAKES_SHOWN = 5
MOST_QUESTIONS = 10**9
SCORES = {
    _("Reported"): {"own": "80 of 85", "public": "230 of 300"},
    _("A fifth as many"): {"own": "16 of 17", "public": "46 of 60"},
    _("Ten times as many"): {"own": "800 of 850", "public": "2300 of 3000"},
}


def read_tally(text: str) -> Tally:
    plain = re.sub(r",(?=\d{3}\b)", "", text.translate(TO_ASCII))
    counts = re.split(r"/|(?:out +)?of", plain, flags=re.IGNORECASE)
    if len(counts) != 2:
        raise InputError(_("{text} is not a score such as 80 of 85").format(text=quoted(text)))
    total = whole_number(1, MOST_QUESTIONS)(counts[1].strip())
    return Tally(whole_number(0, total)(counts[0].strip()), total)


def percent_axis(low: int, every: int, label: str) -> Axis:
    ticks = {mark / 100: f"{mark}%" for mark in range(low, 101, every)}
    return Axis(low / 100, 1, label, ticks=ticks)


class Judge(State):
    sure = counter("80", 25, 100, [*range(25, 100, 5), 99])
    own = field("80 of 85", read_tally)
    public = field("230 of 300", read_tally)

    @figure()
    def greedy(self) -> Markup:
        same, right = judging.agreement(), judging.accuracy()
        return join(
            sentence(
                badge(
                    same.hits == same.total,
                    _("The reader agrees with greedy decoding on {count} responses.").format(
                        count=draw.out_of(same)
                    ),
                ),
                say(
                    _("With the options as written, it is right on {count} questions."),
                    count=tag("b", draw.out_of(right)),
                ),
            ),
            note(
                _(
                    "Measured with {model}; greedy decoding was a separate run. The "
                    "questions and their answers are model-labelled."
                ).format(model=recording().model)
            ),
            snippet(IMPORT, "", "print(judging.agreement(), judging.accuracy())"),
        )

    @figure()
    def flips(self) -> Markup:
        rows = [
            (
                draw.TOPIC_NAMES[topic],
                tag(
                    "div",
                    starmap(tile, enumerate(judging.pairs(topic))),
                    class_="tiles",
                    role="toolbar",
                    aria_label=draw.TOPIC_NAMES[topic],
                ),
                draw.out_of(judging.accuracy(topic)),
                draw.out_of(judging.flips(topic)),
            )
            for topic in TOPICS
        ]
        flips = judging.flips()
        message = _(
            "Reversing the options changed the answer on {count} questions: {rate} (95% interval "
            "{interval}). As written, the model was right on {flipped} of those, and on {steady} "
            "of the rest."
        )
        return join(
            table([_("Topic"), "", _("Right as written"), _("Flipped")], rows, "cards topics"),
            note(
                _(
                    "A tile is a question: as written above, reversed below. ✓ is right, ✗ is "
                    "wrong, and a frame marks a flip. Click a tile to open it."
                )
            ),
            sentence(
                say(
                    message,
                    count=tinted(draw.out_of(flips), "b"),
                    rate=draw.percent(flips.rate),
                    interval=draw.between(flips),
                    flipped=draw.percent(judging.accuracy_where(flipped=True).rate),
                    steady=draw.percent(judging.accuracy_where(flipped=False).rate),
                )
            ),
            snippet(IMPORT, "", "flips = judging.flips()", "print(flips, flips.interval)"),
        )

    @figure("entries")
    def sureness(self) -> Markup:
        return ui.row(ui.slider(self, "sure", _("Trust answers at least this confident, in %")))

    @figure("sure")
    def confidence(self) -> Markup:
        trusted = judging.confident(self.sure)
        wrong = [answer for answer in trusted if not answer.right]
        surest = {answer.reply.number: answer for answer in wrong[::-1]}  # each question once
        rows = [
            (
                draw.link_to(answer.reply, answer.reply.question.text),
                answer.option,
                answer.reply.question.answer,
                draw.percent(answer.decision.confidence),
            )
            for answer in wrong
            if surest[answer.reply.number] is answer
        ][:MOST_MISTAKES_SHOWN]
        message = ngettext(
            "{trusted} answers are at least {sure}% confident, and {wrong} of them is wrong.",
            "{trusted} answers are at least {sure}% confident, and {wrong} of them are wrong.",
            len(wrong),
        )
        head = [_("The surest mistakes"), _("It chose"), _("Right answer"), _("Confidence")]
        return join(
            confidence_plot(self.sure),
            sentence(
                say(
                    message,
                    trusted=draw.out_of(Tally(len(trusted), len(judging.answers()))),
                    sure=self.sure,
                    wrong=tinted(len(wrong), "loss"),
                )
            ),
            bool(rows) and table(head, rows, "cards mistakes"),
            snippet(
                IMPORT,
                "",
                f"trusted = judging.confident({self.sure})",
                "print(len(trusted), sum(not answer.right for answer in trusted))",
            ),
        )

    @figure("entries")
    def scores(self) -> Markup:
        return ui.row(
            ui.presets(self, _("Scores"), SCORES),
            self.score_box("own", _("Own questions")),
            self.score_box("public", _("Public questions")),
        )

    def score_box(self, name: str, label: str) -> Markup:
        text = re.sub(r"(?<=\d) of ", pgettext("80 of 85", " of "), self.texts[name])
        return ui.entry(self, name, label, text, kind="medium")

    @figure("own", "public")
    def bias(self) -> Markup:
        gap = judging.gap(self.own, self.public)
        size, low, high = (minus(f"{100 * x:.1f}") for x in (gap.size, *gap.interval))
        if gap.beyond_noise:
            verdict = _("More than noise.")
            reason = _("That leaves out 0, so the two sets of questions really differ.")
        else:
            verdict = _("Could be noise.")
            reason = _("That includes 0, so these counts cannot tell bias from luck.")
        message = _("The gap is {size} points, with a 95% interval from {low} to {high}.")
        reported = (self.own, self.public) == (REPORTED_OWN, REPORTED_PUBLIC)
        return join(
            scores_plot(self.own, self.public),
            sentence(
                tag("b", verdict), say(message, size=tag("b", size), low=low, high=high), reason
            ),
            note(
                _("These counts are reported: others measured them, on another system.")
                if reported
                else _("These counts are a what-if, not a measurement of ours.")
            ),
            snippet(
                "from floatlab.experiments.scoring.judging import Tally, gap",
                "",
                f"own, public = Tally{tuple(self.own)}, Tally{tuple(self.public)}",
                "print(own.interval, public.interval, gap(own, public))",
            ),
        )


def tile(place: int, pair: BothOrders) -> Markup:
    halves = (
        tag("span", "✓" if answer.right else "✗", class_="good" if answer.right else "bad")
        for answer in pair
    )
    reply = pair.written.reply
    label = _("{question} As written: {written}. Reversed: {reversed}.").format(
        question=reply.question.text, written=pair.written.option, reversed=pair.reversed.option
    )
    kind = "tile flipped" if pair.flipped else "tile"
    stop = -1 if place else 0  # the arrow keys reach the rest
    return draw.link_to(reply, halves, class_=kind, title=label, aria_label=label, tabindex=stop)


def confidence_plot(sure: int) -> Markup:
    rows = {float(-row): draw.TOPIC_NAMES[topic] for row, topic in enumerate(TOPICS)}
    y = Axis(0.5 - len(rows), 0.5, ticks=rows)
    plot = Plot(percent_axis(25, 25, _("confidence in the chosen option")), y)
    plot.band([sure / 100, 1], y.low, y.high, "a")
    plot.upright(sure / 100, "a thin")
    plot.label(sure / 100, y.high, _("trusted"), "strong a", dy=-5, side="middle")
    for row, topic in zip(rows, TOPICS, strict=True):
        answers = judging.answers(topic)
        heights = row + 0.6 * (seeded.uniform(len(answers), seed=0) - 0.5)  # keeps dots apart
        for right, kind in ((True, "good cloud"), (False, "bad square")):
            chosen = [index for index, answer in enumerate(answers) if answer.right == right]
            confidences = [answers[i].decision.confidence for i in chosen]
            plot.dots(confidences, heights[chosen], kind)
            name = _("{topic}, right answers") if right else _("{topic}, wrong answers")
            plot.tell_range(name.format(topic=rows[row]), confidences)
    description = _("Each answer by its confidence and topic. Wrong ones are drawn as squares.")
    return plot.draw(description, "topics")


def scores_plot(own: Tally, public: Tally) -> Markup:
    lowest = min(own.interval.low, public.interval.low)
    x = percent_axis(*((50, 10) if lowest >= 0.5 else (0, 20)), _("questions answered rightly"))
    plot = Plot(x, Axis(-0.6, 1.7, ticks={1: _("Own"), 0: _("Public")}))
    for row, tally, colour in ((1, own, "a"), (0, public, "b")):
        plot.band(tally.interval, row - 0.16, row + 0.16, colour)
        plot.line(tally.interval, row, colour)
        plot.mark(tally.rate, row, draw.percent(tally.rate, 1), colour, dy=-13)
        plot.label(tally.rate, row, draw.between(tally, 1), dy=23)
    description = _("Own questions: {own}. Public questions: {public}. Both are 95% intervals.")
    return plot.draw(
        description.format(own=draw.between(own, 1), public=draw.between(public, 1)), "short scores"
    )
