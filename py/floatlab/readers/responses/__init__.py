"""Finds the candidates for one token in a server's response, in either OpenAI-style shape.

chat    "content": [{"token": "B", "logprob": -0.1, "top_logprobs": [{"token": ..., "logprob": ...
legacy  "tokens": ["B"], "token_logprobs": [-0.1], "top_logprobs": [{"B": -0.1, "A": -2.4}]

Ollama and the Responses API put the chat shape's entries under other keys.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile, zip_longest
from numbers import Real
from typing import Any, NamedTuple

from floatlab.errors import InputError, quoted
from floatlab.i18n import _, ngettext
from floatlab.readers.responses.parsing import parse

_IMPOSSIBLE = -9999.0  # JSON has no -inf, so servers write this, something lower, or null
_NUMBER = (float, Real)  # Real covers NumPy's scalars, but is slow to check
_ROUNDED_ZERO = 1e-3  # rounding can leave the logprob of a certain token a little over 0
_AHEAD = 32  # tokens: enough to spell any label
_STOPPED = {"finish_reason": "stop", "done_reason": "stop", "status": "completed"}


class Candidate(NamedTuple):
    token: str
    logprob: float

    @property
    def probability(self) -> float:
        return math.exp(self.logprob)


class GeneratedToken(NamedTuple):
    """One generated token and its `top_logprobs`, not yet validated."""

    token: object
    logprob: object
    top: object


# Follows the last token, if the model stopped of its own accord.
_END = GeneratedToken(None, None, None)


class Response(NamedTuple):
    steps: list[GeneratedToken]
    finished: bool = False  # whether the model stopped of its own accord

    def candidates(self, position: int) -> list[Candidate]:
        """The candidates at a position, likeliest first. It may be negative, as a list index."""
        if not -len(self.steps) <= position < len(self.steps):
            message = ngettext(
                "there is no position {position}: the response has {n:,} token, at position 0",
                "there is no position {position}: the response has {n:,} tokens, counted from 0",
                len(self.steps),
            )
            raise InputError(message.format(position=position, n=len(self.steps)))
        if not (isinstance(top := self.steps[position].top, dict | list) and top):
            message = _(
                "position {position} has no top_logprobs: ask for some, or if the prompt was "
                "echoed, give the position of the answer"
            )
            raise InputError(message.format(position=position))
        return _candidates_of(self.steps[position])

    def written(self, position: int) -> list[str]:
        """The tokens from that position on, and then a line break if the model stopped there."""
        steps = self.steps[position:]
        known = takewhile(lambda token: isinstance(token, str), map(_token_of, steps[:_AHEAD]))
        tokens = list(map(str, known))
        return tokens + ["\n"] * (self.finished and len(tokens) == len(steps))


def read_response(response: object) -> Response:
    """Read text, parsed JSON or an SDK's object: a whole response, or just its logprobs."""
    if isinstance(response, str | bytes):
        response = parse(response)
    elif isinstance(response, list | Iterator):
        response = list(map(_dumped, response))
    else:
        response = _dumped(response)
    if _is_bare_list(response):
        return Response([GeneratedToken(None, None, response)])
    if isinstance(response, list) and response and all(map(_is_bare_list, response)):
        return Response([GeneratedToken(None, None, top) for top in response])
    repeats = [list(_find_tokens(events)) for events in _split_by_event_type(response)]
    fullest = max(repeats, key=lambda steps: sum(bool(step.top) for step in steps))
    if steps := [step for step in fullest if step is not _END]:
        return Response(steps, finished=any(each[-1:] == [_END] for each in repeats))
    raise InputError(
        _(
            "the response holds no top_logprobs: ask for them with logprobs=true and "
            "top_logprobs=20, or on the legacy endpoint with logprobs=5"
        )
    )


def _split_by_event_type(data: object) -> list[object]:
    """Group a Responses API stream's events by type, since up to five types repeat the answer."""
    by_type = defaultdict(list)
    for event in data if isinstance(data, list) else ():
        kind = str(event.get("type")) if isinstance(event, dict) else ""
        by_type[kind if kind.startswith("response.") else ""].append(event)
    return list(by_type.values()) or [data]


def _dumped(item: object) -> object:
    return item.model_dump() if hasattr(item, "model_dump") else item


def _is_bare_list(data: object) -> bool:
    """Is it the value of one `top_logprobs`, with nothing around it?"""
    if isinstance(data, dict):
        numbers = [isinstance(value, _NUMBER) for value in data.values() if value is not None]
        return bool(numbers) and all(numbers)
    return (
        isinstance(data, list)
        and bool(data)
        and all(isinstance(x, dict) and "token" in x and "top_logprobs" not in x for x in data)
    )


def _find_tokens(data: object) -> Iterator[GeneratedToken]:
    """Find the tokens by content, since some servers send one shape from the other's endpoint."""
    if isinstance(data, dict):
        _check_readable(data)
        top = data.get("top_logprobs")
        if "token" in data and "logprob" in data:
            yield GeneratedToken(_text_of(data), data["logprob"], top)
            return
        if isinstance(top, list | dict):
            yield from _steps_of_lists(top, data.get("tokens"), data.get("token_logprobs"))
            return
        yield from _find_tokens(list(data.values()))
        if any(mark in data.items() for mark in _STOPPED.items()):
            yield _END
    elif isinstance(data, list):
        for item in data:
            if isinstance(item, dict | list):
                yield from _find_tokens(item)


def _steps_of_lists(top: object, tokens: object, logprobs: object) -> list[GeneratedToken]:
    if _is_bare_list(top) and not isinstance(tokens, list):
        return [GeneratedToken(None, None, top)]
    lists = [each if isinstance(each, list) else [] for each in (tokens, logprobs, top)]
    return [GeneratedToken(*step) for step in zip_longest(*lists)]


def _check_readable(data: dict[str, Any]) -> None:
    if error := (data if data.get("type") == "error" else data.get("error")):
        said = error.get("message", error) if isinstance(error, dict) else error
        raise InputError(_("the response is an error: {message}").format(message=quoted(said)))
    match data.get("choices"):
        # A stream sends its choices one at a time, told apart only by their index.
        case [{"index": 0}]:
            pass
        case [_, _, *_] | [{"index": int()}]:
            raise InputError(_('the response has several "choices": give one of them alone'))


def _candidates_of(step: GeneratedToken) -> list[Candidate]:
    token, logprob, top = step
    # Some servers leave the generated token out of its own list. It goes first, to win a tie.
    generated = [] if token is None else [(token, logprob)]
    listed = dict.fromkeys(_checked(*pair) for pair in (*generated, *_pairs_in(top)))
    return sorted((c for c in listed if c.logprob > _IMPOSSIBLE), key=lambda c: -c.logprob)


def _token_of(step: GeneratedToken) -> object:
    """The generated token or, if the response does not say, the likeliest one."""
    if step.token is None and isinstance(step.top, dict | list):
        with suppress(TypeError, ValueError):
            return max(_pairs_in(step.top), key=lambda pair: pair[1])[0]
    return step.token


def _pairs_in(top: Any) -> Iterable[tuple[object, Any]]:
    return top.items() if isinstance(top, dict) else map(_pair_of, top)


def _pair_of(entry: object) -> tuple[object, object]:
    if not (isinstance(entry, dict) and "token" in entry and "logprob" in entry):
        message = _('the entry {entry} of top_logprobs needs a "token" and a "logprob"')
        raise InputError(message.format(entry=quoted(entry)))
    return _text_of(entry), entry["logprob"]


def _text_of(entry: dict[str, Any]) -> object:
    """The token's text, from its bytes if llama.cpp has left out part of a character."""
    token, encoded = entry["token"], entry.get("bytes")
    if isinstance(encoded, list):
        with suppress(AttributeError, TypeError, ValueError):
            if len(encoded) > len(token.encode()):
                return bytes(encoded).decode(errors="backslashreplace")
    return token


def _checked(token: object, logprob: object) -> Candidate:
    if not isinstance(token, str):
        raise InputError(_("the token {token} is not text").format(token=quoted(token)))
    if logprob is None:
        return Candidate(token, _IMPOSSIBLE)
    if isinstance(logprob, bool) or not (isinstance(logprob, _NUMBER) and logprob <= _ROUNDED_ZERO):
        message = _("the token {token} has {value}, but a logprob is a number, 0 or less")
        raise InputError(message.format(token=quoted(token), value=quoted(logprob)))
    return Candidate(token, float(min(max(logprob, _IMPOSSIBLE), 0.0)))
