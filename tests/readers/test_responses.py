"""Streams. Their fields are those of the types in the `ollama` and `openai` packages."""

import json

import pytest

from floatlab.errors import InputError
from floatlab.readers.responses import read_response

TOPS = [{"B": -0.25, "A": -2.0}, {".": -0.5, "!": -1.0}]


def entry(top):
    listed = [{"token": token, "logprob": logprob} for token, logprob in top.items()]
    return listed[0] | {"top_logprobs": listed}


ENTRIES = list(map(entry, TOPS))
OLLAMA = [
    *({"response": each["token"], "done": False, "logprobs": [each]} for each in ENTRIES),
    {"response": "", "done": True, "done_reason": "stop", "context": [1, 2], "eval_count": 3},
]


def responses_events(in_deltas=True, in_summaries=True):
    part = {"type": "output_text", "text": "B.", "logprobs": ENTRIES if in_summaries else []}
    item = {"type": "message", "status": "completed", "content": [part]}
    started = {"status": "in_progress", "error": None, "output": [], "top_logprobs": 2}
    deltas = [{"delta": each["token"], "logprobs": [each] * in_deltas} for each in ENTRIES]
    events = [
        ("created", {"response": started}),
        *(("output_text.delta", delta) for delta in deltas),
        ("output_text.done", {"text": "B.", "logprobs": part["logprobs"]}),
        ("content_part.done", {"part": part}),
        ("output_item.done", {"item": item}),
        ("completed", {"response": started | {"status": "completed", "output": [item]}}),
    ]
    return [{"type": f"response.{kind}"} | fields for kind, fields in events]


def server_sent(events):
    return "".join(f"event: {each.get('type')}\ndata: {json.dumps(each)}\n\n" for each in events)


def printed_fields(event):
    return " ".join(f"{name}={value!r}" for name, value in event.items())


@pytest.mark.parametrize(
    "written",
    [
        list,
        iter,
        server_sent,
        lambda events: "\n".join(map(json.dumps, events)),
        lambda events: "\r\n\r\n".join(map(json.dumps, events)) + "\r\n",
        lambda events: "\n".join(json.dumps(each, indent=2) for each in events),
        lambda events: "\n".join(map(repr, events)),
        lambda events: "\n".join(map(printed_fields, events)),
    ],
)
@pytest.mark.parametrize(
    "events",
    [OLLAMA, responses_events(), responses_events(False), responses_events(True, False)],
)
def test_a_stream_gives_each_token_once(events, written):
    response = read_response(written(events))
    assert [dict(response.candidates(at)) for at in range(len(response.steps))] == TOPS
    assert response.written(0) == ["B", ".", "\n"]


@pytest.mark.parametrize("events", [OLLAMA[:2], responses_events()[:3]])
def test_a_stream_that_was_cut_short_is_not_finished(events):
    assert read_response(server_sent(events)).written(0) == ["B", "."]


@pytest.mark.parametrize(
    "last",
    [
        {"error": "out of memory"},
        {"type": "error", "message": "out of memory"},
        {"type": "response.failed", "response": {"error": {"message": "out of memory"}}},
    ],
)
def test_an_error_in_a_stream_is_passed_on(last):
    with pytest.raises(InputError, match="is an error: 'out of memory'"):
        read_response(server_sent([*responses_events()[:2], last]))


def test_a_damaged_line_is_named():
    with pytest.raises(InputError, match="at line 2, column 14"):
        read_response(json.dumps(OLLAMA[0]) + '\n{"response": ')
