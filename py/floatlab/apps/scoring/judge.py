"""How far to trust the decisions: flips, confident mistakes, and bias against noise."""

import re
from itertools import starmap

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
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
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.scoring import drawing as draw
from floatlab.apps.scoring.judge_plots import ConfidencePlot, ScoresPlot, answer_name
from floatlab.apps.scoring.state import ScoringState, reply_key
from floatlab.experiments.scoring import judging
from floatlab.experiments.scoring.judging import (
    REPORTED_OWN,
    REPORTED_PUBLIC,
    BothOrders,
    JudgedReply,
    Tally,
)
from floatlab.experiments.scoring.recordings import TOPICS, recording
from floatlab.i18n import _, for_later, ngettext, pgettext

IMPORT = "from floatlab.experiments.scoring import judging"
MOST_MISTAKES_SHOWN = 5
SCORES = {
    for_later("Reported"): {"own": "80 of 85", "public": "230 of 300"},
    for_later("A fifth as many"): {"own": "16 of 17", "public": "46 of 60"},
    for_later("Ten times as many"): {"own": "800 of 850", "public": "2300 of 3000"},
}


class Judge(Section):
    state: ScoringState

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
        return ui.row(
            ui.slider(self.state, "sure", _("Trust answers at least this confident, in %"))
        )

    @figure("sure", "judged")
    def confidence(self) -> Markup:
        trusted = judging.confident(self.state.sure)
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
        names = {reply_key(each.reply): answer_name(each) for each in judging.answers()}
        head = [_("The surest mistakes"), _("It chose"), _("Right answer"), _("Confidence")]
        return join(
            self.views.plot(ConfidencePlot).update(self.state.sure, self.state.judged),
            ui.point_menu(self.state, "judged", _("Open an answer"), names),
            self.state.judged and opened_answer(self.state.judged),
            sentence(
                say(
                    message,
                    trusted=draw.out_of(Tally(len(trusted), len(judging.answers()))),
                    sure=self.state.sure,
                    wrong=tinted(len(wrong), "loss"),
                )
            ),
            bool(rows) and table(head, rows, "cards mistakes"),
            snippet(
                IMPORT,
                "",
                f"trusted = judging.confident({self.state.sure})",
                "print(len(trusted), sum(not answer.right for answer in trusted))",
            ),
        )

    @figure("entries")
    def scores(self) -> Markup:
        return ui.row(
            ui.presets(self.state, _("Scores"), {_(name): texts for name, texts in SCORES.items()}),
            self.score_box("own", _("Own questions")),
            self.score_box("public", _("Public questions")),
        )

    def score_box(self, name: str, label: str) -> Markup:
        text = re.sub(r"(?<=\d) of ", pgettext("80 of 85", " of "), self.state.texts[name])
        return ui.entry(self.state, name, label, text, kind="medium")

    @figure("own", "public")
    def bias(self) -> Markup:
        gap = judging.gap(self.state.own, self.state.public)
        size, low, high = (minus(f"{100 * x:.1f}") for x in (gap.size, *gap.interval))
        if gap.beyond_noise:
            verdict = _("More than noise.")
            reason = _("That leaves out 0, so the two sets of questions really differ.")
        else:
            verdict = _("Could be noise.")
            reason = _("That includes 0, so these counts cannot tell bias from luck.")
        message = _("The gap is {size} points, with a 95% interval from {low} to {high}.")
        reported = (self.state.own, self.state.public) == (REPORTED_OWN, REPORTED_PUBLIC)
        return join(
            self.views.plot(ScoresPlot).update(self.state.own, self.state.public),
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
                f"own, public = Tally{tuple(self.state.own)}, Tally{tuple(self.state.public)}",
                "print(own.interval, public.interval, gap(own, public))",
            ),
        )


def opened_answer(answer: JudgedReply) -> Markup:
    reply, decision = answer
    return tag(
        "div",
        draw.reply_stages(reply, decision, _("The decision")),
        note(draw.marked(reply, decision), draw.link_to(reply, _("Open it in the first figure."))),
        class_="opened-point",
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
