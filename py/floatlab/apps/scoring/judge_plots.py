"""Every answer by its confidence, and two scores with their intervals."""

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup

from floatlab.apps.kit.layers import Band, Bands, Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.markup import join
from floatlab.apps.kit.plots import Plot, cloud_in_words, legend
from floatlab.apps.scoring import drawing as draw
from floatlab.apps.scoring.state import reply_key
from floatlab.experiments.scoring import judging
from floatlab.experiments.scoring.judging import JudgedReply, Tally
from floatlab.experiments.scoring.recordings import TOPICS
from floatlab.floats import seeded
from floatlab.i18n import _, titled


def answer_name(answer: JudgedReply) -> str:
    order = _("Reversed") if answer.reply.reverse else _("As written")
    return titled(order, answer.reply.question.text)


class ConfidencePlot(Plot):
    """A row of answers for each topic. They never change; the trusted range does."""

    def __init__(self) -> None:
        super().__init__(y="labelled", zoom="width")
        self.figure.min_border_top = 20
        rows = {-row: topic for row, topic in enumerate(TOPICS)}
        self.x.set(24, 101, suffix="%")
        self.y.set(0.5 - len(rows), 0.5, labels={y: draw.TOPIC_NAMES[t] for y, t in rows.items()})
        self.trusted, self.threshold = Bands(self), Lines(self)

        self.places: dict[str, tuple[float, float]] = {}
        self.in_words = []
        for row, topic in rows.items():
            answers = judging.answers(topic)
            heights = row + 0.6 * (seeded.uniform(len(answers), seed=0) - 0.5)  # keeps dots apart
            for answer, height in zip(answers, heights.tolist(), strict=True):
                self.places[reply_key(answer.reply)] = 100 * answer.decision.confidence, height
            names = {True: _("{topic}, right answers"), False: _("{topic}, wrong answers")}
            for right, name in names.items():
                sure = [each.decision.confidence for each in answers if each.right == right]
                self.in_words.append(
                    cloud_in_words(name.format(topic=draw.TOPIC_NAMES[topic]), sure)
                )
        self._add_answers()
        self.opened = Dots(
            self, "opened", tint="ink", fill=Field("tint"), marker=Field("marker"), size=11
        )
        self.label = Labels(self)

    def _add_answers(self) -> None:
        answers = sorted(judging.answers(), key=lambda each: not each.right)  # the wrong on top
        keys = [reply_key(answer.reply) for answer in answers]
        right = [answer.right for answer in answers]
        tooltips = {_("Question"): "question", _("It chose"): "option", _("confidence, %"): "x"}
        dots = Dots(self, tint=Field("tint"), marker=Field("marker"), alpha=0.85, tooltips=tooltips)
        dots.show(
            [self.places[key][0] for key in keys],
            [self.places[key][1] for key in keys],
            key=keys,
            tint=np.where(right, "good", "bad"),
            marker=np.where(right, "circle", "square"),
            series=np.where(right, _("right answers"), _("wrong answers")),
            question=list(map(answer_name, answers)),
            option=[answer.option for answer in answers],
        )

    def update(self, sure: int, opened: JudgedReply | None) -> Markup:
        self.trusted.show([Band([sure, self.x.high], self.y.low, self.y.high, "a")])
        self.threshold.show([Line(sure, [self.y.low, self.y.high], "a", 1.25)])
        self.label.show([Label(sure, self.y.high, _("trusted"), "a", bold=True, dy=-9)])
        if opened:
            tint, marker = ("good", "circle") if opened.right else ("bad", "square")
            self.opened.show(*self.places[reply_key(opened.reply)], tint=tint, marker=marker)
        else:
            self.opened.show([], [], tint=[], marker=[])
        plot = self.markup(
            _("Each answer by its confidence and topic. Wrong ones are drawn as squares."),
            self.in_words,
            x_label=_("confidence in the chosen option"),
            on_point="judged",
        )
        return join(
            legend(("●", "good", _("right answers")), ("■", "bad", _("wrong answers"))), plot
        )


class ScoresPlot(Plot):
    def __init__(self) -> None:
        super().__init__(y="labelled", zoom="width")
        self.figure.min_border_right = 22
        self.names = [_("Public"), _("Own")]  # from the bottom
        self.y.set(-0.6, 1.7, labels=dict(enumerate(self.names)))
        self.bands, self.lines = Bands(self), Lines(self)
        tooltips = {
            _("right answers"): "count",
            _("score, %"): "x",
            _("interval from"): "low",
            _("interval to"): "high",
        }
        self.scores = Dots(self, tint="card", fill=Field("tint"), size=13, tooltips=tooltips)
        self.labels = Labels(self)

    def update(self, own: Tally, public: Tally) -> Markup:
        tallies, rows, tints = [own, public], [1, 0], ["a", "b"]
        scores = 100 * np.array([tally.rate for tally in tallies])
        ends = 100 * np.array([tally.interval for tally in tallies])
        self.x.set(50 if ends.min() >= 50 else -1, 101, suffix="%")
        bands, lines, labels = [], [], []
        for tally, score, span, row, tint in zip(tallies, scores, ends, rows, tints, strict=True):
            bands.append(Band(span, row - 0.16, row + 0.16, tint))
            lines.append(Line(span, row, tint))
            labels.append(Label(score, row, draw.percent(tally.rate, 1), tint, bold=True, dy=-18))
            labels.append(Label(score, row, draw.between(tally, 1), dy=20))
        self.bands.show(bands)
        self.lines.show(lines)
        counts = list(map(draw.out_of, tallies))
        self.scores.show(scores, rows, tint=tints, count=counts, low=ends[:, 0], high=ends[:, 1])
        self.labels.show(labels)
        description = _("Own questions: {own}. Public questions: {public}. Both are 95% intervals.")
        return self.markup(
            description.format(own=draw.between(own, 1), public=draw.between(public, 1)),
            [titled(self.names[int(label.y)], label.text) for label in labels],
            x_label=_("questions answered rightly"),
            kind="short",
        )
