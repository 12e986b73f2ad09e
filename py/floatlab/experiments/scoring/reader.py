"""A decision from one forward pass: a softmax over the labels' logprobs, and the largest wins."""

import math
from collections.abc import Iterable, Sequence
from string import punctuation
from typing import NamedTuple

from floatlab.errors import InputError, quoted
from floatlab.experiments.scoring.responses import Candidate, candidates_in
from floatlab.i18n import _, listing

MOST_LABELS = 1000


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
    """The likeliest label at one generated token of a response. Raises if none is listed."""
    return choose(candidates_in(response, position), checked_labels(labels))


def choose(candidates: Sequence[Candidate], labels: Sequence[str]) -> Decision:
    """The candidates come likeliest first, so a label keeps its likeliest spelling."""
    by_spelling = {plain(label): label for label in labels}
    scores: dict[str, float] = {}
    for token, logprob in candidates:
        if label := by_spelling.get(plain(token)):
            scores.setdefault(label, logprob)
    if not scores:
        raise NoLabelError(none_listed(candidates))
    refuse_near_miss(candidates[0].token, by_spelling)

    best = max(scores, key=scores.__getitem__)
    weights = {label: math.exp(scores.get(label, -math.inf) - scores[best]) for label in labels}
    total = math.fsum(weights.values())
    return Decision(best, {label: weight / total for label, weight in weights.items()}, scores)


def plain(token: str) -> str:
    """Without spaces, which some servers write as ▁ or Ġ. "Yes" is "yes", but "a" is not "A"."""
    text = token.lstrip("▁Ġ").strip()
    return text.casefold() if len(text) > 1 else text


def refuse_near_miss(likeliest: str, by_spelling: dict[str, str]) -> None:
    """If the model began to write "Neg" "ative", or wrote "(B", an unlikely rival must not win."""
    token = plain(likeliest)
    if token not in by_spelling and (start := token.strip(punctuation) or token):
        for spelling, label in by_spelling.items():
            if spelling.casefold().startswith(start.casefold()):
                message = _(
                    "the likeliest token, {token}, may or may not mean the label {label}: a label "
                    "must be one token, as the model writes it"
                )
                raise NoLabelError(message.format(token=quoted(likeliest), label=quoted(label)))


def none_listed(candidates: Sequence[Candidate]) -> str:
    if not candidates:
        return _("no label is listed: every token in the list is marked as impossible")
    likeliest = listing(quoted(token) for token, _logprob in candidates[:3])
    return _("no label is listed: the likeliest tokens are {tokens}").format(tokens=likeliest)


def checked_labels(given: Iterable[str]) -> list[str]:
    if isinstance(given, str):
        raise InputError(_('give the labels as a list, such as ["yes", "no"]'))
    labels, spellings = list(given), set()
    if not 2 <= len(labels) <= MOST_LABELS:
        message = _("a decision needs from 2 to {most:,} labels, not {n:,}")
        raise InputError(message.format(most=MOST_LABELS, n=len(labels)))
    for label in labels:
        if not (isinstance(label, str) and plain(label)):
            raise InputError(
                _("the label {label} is blank, or not text").format(label=quoted(label))
            )
        if plain(label) in spellings:
            raise InputError(_("the label {label} is there twice").format(label=quoted(label)))
        spellings.add(plain(label))
    return labels
