"""How good the recorded model is as a judge, and whether a gap between two scores is noise."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from floatlab.experiments.scoring.reader import Decision, decide
from floatlab.experiments.scoring.recordings import TOPICS, Reply, recording
from floatlab.stats.intervals import Interval, proportion_difference, wilson


class Tally(NamedTuple):
    hits: int
    total: int

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> "Tally":
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    @property
    def rate(self) -> float:
        return self.hits / self.total

    @property
    def interval(self) -> Interval:
        return wilson(*self)


# Others measured these, on another system, with their own questions and with public ones.
REPORTED_OWN, REPORTED_PUBLIC = Tally(80, 85), Tally(230, 300)


class Gap(NamedTuple):
    size: float
    interval: Interval

    @property
    def beyond_noise(self) -> bool:
        return not self.interval.holds(0)


def gap(first: Tally, second: Tally) -> Gap:
    return Gap(first.rate - second.rate, proportion_difference(first, second))


class JudgedReply(NamedTuple):
    reply: Reply
    decision: Decision

    @property
    def option(self) -> str:
        return self.reply.choices[self.decision.label]

    @property
    def right(self) -> bool:
        return self.option == self.reply.question.answer

    @property
    def equals_greedy(self) -> bool:
        return self.decision.label == self.reply.greedy[0].strip()


class BothOrders(NamedTuple):
    """One question, asked in both orders."""

    written: JudgedReply
    reversed: JudgedReply

    @property
    def flipped(self) -> bool:
        """Whether the chosen option changed, as opposed to just its letter."""
        return self.written.option != self.reversed.option


@cache
def pairs(topic: str | None = None) -> list[BothOrders]:
    if topic is None:
        return [pair for topic in TOPICS for pair in pairs(topic)]
    answers = [JudgedReply(r, decide(r.top, r.labels)) for r in recording().about(topic)]
    return list(map(BothOrders, answers[::2], answers[1::2]))


def answers(topic: str | None = None) -> list[JudgedReply]:
    return [answer for pair in pairs(topic) for answer in pair]


def agreement() -> Tally:
    """How often the reader agrees with greedy decoding."""
    return Tally.of(answer.equals_greedy for answer in answers())


def accuracy(topic: str | None = None) -> Tally:
    """The right answers in the written order only, since a repeated question is not independent."""
    return Tally.of(pair.written.right for pair in pairs(topic))


def flips(topic: str | None = None) -> Tally:
    return Tally.of(pair.flipped for pair in pairs(topic))


def accuracy_where(flipped: bool) -> Tally:
    return Tally.of(pair.written.right for pair in pairs() if pair.flipped == flipped)


def confident(percent: float) -> list[JudgedReply]:
    """The answers given with at least that confidence, the surest first."""
    sure = [answer for answer in answers() if 100 * answer.decision.confidence >= percent]
    return sorted(sure, key=lambda answer: -answer.decision.confidence)
