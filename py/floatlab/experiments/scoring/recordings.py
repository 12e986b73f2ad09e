"""A real model's replies to our own questions, as training/record_logprobs.py recorded them."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

RECORDINGS_FILE = Path(__file__).with_name("recordings.json")
RECORDINGS_VERSION = 1

_LETTERS = ("A", "B", "C", "D")
_SCALE = tuple(str(mark) for mark in range(1, 11))
RESPONSE_SHAPES = ("chat", "legacy")
TOPICS = ("classifying", "words", "facts", "arithmetic")  # of the questions with an answer


class Question(NamedTuple):
    topic: str
    text: str
    options: tuple[str, ...] = ()
    answer: str | None = None  # model-labelled

    @property
    def orders(self) -> tuple[bool, ...]:
        """Whether the options are reversed, each time that it is asked."""
        return (False,) if self.topic == "forgotten" else (False, True)

    def choices(self, reverse: bool) -> dict[str, str]:
        """Each label and what it stands for, in the prompt's order."""
        step = -1 if reverse else 1
        if self.topic == "ratings":
            return {mark: mark for mark in _SCALE[::step]}
        return dict(zip(_LETTERS, self.options[::step] or _LETTERS, strict=True))

    def prompt(self, reverse: bool) -> str:
        choices = self.choices(reverse)
        if self.topic == "forgotten":
            return self.text
        if self.topic == "ratings":
            marks = ", ".join(choices)
            return f'"{self.text}"\nRate this review, where 1 is worst and 10 is best: {marks}.'
        options = "\n".join(f"{label}. {option}" for label, option in choices.items())
        return f"{self.text}\n{options}\nAnswer with the letter of the right option."


class Reply(NamedTuple):
    number: int  # of the question, from 1
    question: Question
    reverse: bool
    greedy: list[str]  # the tokens that greedy decoding wrote, in a run of its own
    top: dict[str, float]  # the likeliest first tokens, and their logprobs

    @property
    def prompt(self) -> str:
        return self.question.prompt(self.reverse)

    @property
    def choices(self) -> dict[str, str]:
        return self.question.choices(self.reverse)

    @property
    def text(self) -> str:
        return "".join(self.greedy).strip()

    @property
    def labels(self) -> list[str]:
        return list(self.choices)

    def response(self, shape: str = "chat") -> dict[str, Any]:
        """The response of an OpenAI-style server that is asked for one token at temperature 0."""
        token, logprob = next(iter(self.top.items()))
        choice: dict[str, Any]
        if shape == "legacy":
            lists = {"tokens": [token], "token_logprobs": [logprob], "top_logprobs": [self.top]}
            choice = {"text": token, "logprobs": lists}
        else:
            top = [{"token": text, "logprob": value} for text, value in self.top.items()]
            choice = {
                "message": {"role": "assistant", "content": token},
                "logprobs": {"content": [top[0] | {"top_logprobs": top}]},
            }
        return {"choices": [{"index": 0, "finish_reason": "length", **choice}]}


class Recording(NamedTuple):
    model: str
    replies: list[tuple[Reply, ...]]  # for each question: as written, then reversed

    def about(self, *topics: str) -> list[Reply]:
        return [r for replies in self.replies for r in replies if r.question.topic in topics]


@cache
def recording() -> Recording:
    saved = json.loads(RECORDINGS_FILE.read_bytes())
    replies = []
    for number, entry in enumerate(saved["questions"], 1):
        question = Question(entry["topic"], entry["text"], tuple(entry["options"]), entry["answer"])
        asked = zip(question.orders, entry["replies"], strict=True)
        replies.append(tuple(Reply(number, question, reverse, **got) for reverse, got in asked))
    return Recording(saved["model"], replies)
