"""A decision from one forward pass: a softmax over the labels' logprobs, and the largest wins."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from floatlab.errors import InputError, quoted
from floatlab.experiments.scoring.label_tokens import checked_labels, may_mean, plain, words
from floatlab.i18n import _, listing
from floatlab.readers.responses import Candidate, read_response


class NoLabelError(InputError):
    """The model's answer is none of the labels."""


class Decision(NamedTuple):
    label: str
    probabilities: dict[str, float]  # among the labels, so they add up to 1
    logprobs: dict[str, float]  # of the labels that the response lists

    @property
    def confidence(self) -> float:
        return self.probabilities[self.label]

    @property
    def mass(self) -> float:
        """The probability that the model gave to the labels, before the softmax made it 1."""
        return min(math.fsum(map(math.exp, self.logprobs.values())), 1.0)


def decide(response: object, labels: Iterable[str], position: int = 0) -> Decision:
    """The likeliest label at one generated token of a response. Raises if it cannot tell."""
    read = read_response(response)
    return choose(read.candidates(position), checked_labels(labels), read.written(position))


def choose(
    candidates: Sequence[Candidate], labels: Sequence[str], written: Sequence[str] = ()
) -> Decision:
    """The candidates come likeliest first, so a label keeps its likeliest spelling.

    `written` is what the model generated, from this token on.
    """
    by_spelling = {plain(label): label for label in labels}
    scores: dict[str, float] = {}
    for token, logprob in candidates:
        if label := by_spelling.get(plain(token)):
            scores.setdefault(label, logprob)
    if not scores:
        raise NoLabelError(none_listed(candidates))

    best = max(scores, key=scores.__getitem__)
    weights = {label: math.exp(scores.get(label, -math.inf) - scores[best]) for label in labels}
    total = math.fsum(weights.values())
    decision = Decision(best, {label: weight / total for label, weight in weights.items()}, scores)

    for token, _logprob in takewhile(lambda each: plain(each.token) not in by_spelling, candidates):
        refuse_near_miss(token, labels)
    refuse_longer_label(decision, written)
    refuse_later_answer(decision, written)
    return decision


def refuse_near_miss(token: str, labels: Iterable[str]) -> None:
    """If the model began to write "Neg" "ative", or wrote "(B", an unlikely rival must not win."""
    for label in labels:
        if may_mean(token, label):
            message = _(
                "a likelier token, {token}, may or may not mean the label {label}: a label must "
                "be one token, as the model writes it"
            )
            raise NoLabelError(message.format(token=quoted(token), label=quoted(label)))


def refuse_longer_label(decision: Decision, written: Sequence[str]) -> None:
    """The token "1" may be the start of "10". The next tokens tell, or "10" listed as one token."""
    start = plain(decision.label).casefold()
    followed = bool(written) and plain(written[0]).casefold() == start
    text = re.sub("[▁Ġ]", " ", "".join(written)).lstrip().casefold() if followed else start
    # More digits make another number, whether or not that is a label.
    longer = re.findall(r"\A\d+", text) if start.isdecimal() else []
    for label in (*decision.probabilities, *longer):
        name = plain(label).casefold()
        undecided = name.startswith(text) and label not in decision.logprobs
        if len(name) > len(start) and (undecided or text.startswith(name)):
            message = _(
                "the token {token} may be only the start of {label}: a label must be one token, "
                "so use letters, or let the model write to the end"
            )
            raise NoLabelError(message.format(token=quoted(decision.label), label=quoted(label)))


def refuse_later_answer(decision: Decision, written: Sequence[str]) -> None:
    """In "**" "B", the answer is one token further on."""
    gap = next((gap for gap, token in enumerate(written) if words(token)), 0)
    if gap and plain(written[0]) != plain(decision.label):
        for label in decision.probabilities:
            if label != decision.label and may_mean(written[gap], label):
                message = _("the model wrote {text}: give the position of the token {token}")
                text = "".join(written[: gap + 1])
                raise NoLabelError(message.format(text=quoted(text), token=quoted(written[gap])))


def none_listed(candidates: Sequence[Candidate]) -> str:
    if not candidates:
        return _("no label is listed: every token in the list is marked as impossible")
    likeliest = listing(quoted(token) for token, _logprob in candidates[:3])
    return _("no label is listed: the likeliest tokens are {tokens}").format(tokens=likeliest)
