"""The recorded replies, the reader's bugs, the gap between two scores, and the queue."""

import heapq
import json
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import binomtest

from floatlab.errors import InputError
from floatlab.experiments.scoring import bugs, judging, queueing, recordings
from floatlab.experiments.scoring.judging import REPORTED_OWN, REPORTED_PUBLIC, Tally
from floatlab.experiments.scoring.queueing import REPORTED, Server, littles_law_ms, simulate
from floatlab.experiments.scoring.reader import NoLabelError, decide
from floatlab.experiments.scoring.recordings import RESPONSE_SHAPES, TOPICS, recording

ROOT = Path(__file__).parents[3]
SAVED = json.loads(recordings.RECORDINGS_FILE.read_bytes())
LETTERED = [question for question in SAVED["questions"] if question["answer"]]


def greedy_options(question):
    """From greedy decoding's tokens alone, with no reader."""
    written, backwards = ("ABCD".index(r["greedy"][0].strip()) for r in question["replies"])
    return question["options"][written], question["options"][3 - backwards]


def test_the_recording_is_of_the_committed_questions_and_stays_small():
    written = tomllib.loads((ROOT / "training/questions.toml").read_text(encoding="utf-8"))
    rows = [
        (t, q, right, {right, *rest}) for t in TOPICS for q, right, *rest in written["lettered"][t]
    ]
    assert [(q["topic"], q["text"], q["answer"], {*q["options"]}) for q in LETTERED] == rows
    assert set(Counter(q["options"].index(q["answer"]) for q in LETTERED).values()) == {20}
    assert SAVED["version"] == recordings.RECORDINGS_VERSION == 1
    assert recordings.RECORDINGS_FILE.stat().st_size < 60_000


@pytest.mark.parametrize("shape", RESPONSE_SHAPES)
def test_the_reader_picks_what_greedy_decoding_wrote(shape):
    replies = recording().about(*TOPICS, "ratings")
    picked = [decide(json.dumps(r.response(shape)), r.labels).label for r in replies]
    assert picked == [reply.greedy[0].strip() for reply in replies]
    assert len(picked) == 168


def test_where_the_model_wrote_no_label_the_reader_raises():
    replies = recording().about("forgotten")
    assert len(replies) == 3
    for reply in replies:
        with pytest.raises(NoLabelError):
            decide(reply.response(), reply.labels)


def test_a_different_greedy_token_would_be_noticed():
    reply, decision = judging.answers()[0]
    assert judging.agreement() == (160, 160)
    assert not judging.JudgedReply(reply._replace(greedy=[" C"]), decision).equals_greedy


def test_only_the_identity_catches_the_bugs_and_each_needs_its_own_kind_of_reply():
    rows = list(bugs.run())
    killers = {row.mutant.name: row.killers for row in rows}
    assert killers == {"overwrite": ["letters"], "prefix": ["ratings"], "uniform": ["no-label"]}
    assert {row.outcomes[test].kind for row in rows for test in row.killers} == {"assertion"}


@pytest.mark.parametrize(
    ("bug", "top", "labels", "shares"),
    [
        ("overwrite", {"B": -0.0, "A": -8, " B": -9.25}, ["A", "B"], softmax([-8, -9.25])),
        ("prefix", {"A": -0.1, "B": -3}, ["A", "B", "AB"], softmax([-0.1, -3, -0.1])),
        ("uniform", {"The": -0.1}, ["A", "B"], [0.5, 0.5]),
    ],
)
def test_each_bug_does_what_it_is_named_for(bug, top, labels, shares):
    exec(bugs.BUGS[bug].source, patched := {})
    decision = patched["decide"](top, labels)
    assert decision.label == "A"
    assert list(decision.probabilities.values()) == pytest.approx(shares)


@pytest.mark.parametrize("topic", [None, *TOPICS])
def test_flips_and_accuracy_are_those_of_greedy_decoding(topic):
    chosen = [(*greedy_options(q), q["answer"]) for q in LETTERED if topic in (None, q["topic"])]
    assert judging.flips(topic) == (sum(a != b for a, b, _ in chosen), len(chosen))
    assert judging.accuracy(topic) == (sum(a == right for a, _, right in chosen), len(chosen))


def test_arithmetic_is_the_worst_topic_and_flips_the_most():
    assert max(TOPICS, key=judging.flips) == min(TOPICS, key=judging.accuracy) == "arithmetic"
    assert (judging.accuracy_where(True), judging.accuracy_where(False)) == ((6, 21), (45, 59))


@pytest.mark.parametrize("percent", [25, 80, 99])
def test_confident_mistakes_are_counted(percent):
    trusted = [
        option == question["answer"]
        for question in LETTERED
        for option, reply in zip(greedy_options(question), question["replies"], strict=True)
        if softmax([reply["top"].get(f" {x}", -np.inf) for x in "ABCD"]).max() >= percent / 100
    ]
    assert sorted(answer.right for answer in judging.confident(percent)) == sorted(trusted)


def test_the_reported_gap_is_more_than_noise_and_a_fifth_of_the_questions_would_not_show_it():
    for tally, ends in ((REPORTED_OWN, (0.870, 0.975)), (REPORTED_PUBLIC, (0.716, 0.811))):
        assert tally.interval == pytest.approx(ends, abs=5e-4)
        assert tally.interval == pytest.approx(binomtest(*tally).proportion_ci(method="wilson"))
    assert judging.gap(REPORTED_OWN, REPORTED_PUBLIC).beyond_noise
    assert judging.gap(REPORTED_PUBLIC, REPORTED_OWN).beyond_noise
    assert not judging.gap(Tally(16, 17), Tally(46, 60)).beyond_noise


def latencies_by_events(clients, server, count):
    """The same queue another way: numbered requests in a heap, by the time they were sent."""
    lengths, now, latencies = queueing.lengths(), 0, []
    waiting = [(0, number) for number in range(clients)]
    while len(latencies) < count:
        taken = [heapq.heappop(waiting) for _ in range(min(server.batch, len(waiting)))]
        now += server.pass_ms + sum(server.request_ms * lengths[n % len(lengths)] for _, n in taken)
        for sent, number in taken:
            latencies += [now - sent] * (taken[0][1] >= clients)
            heapq.heappush(waiting, (now, number + clients))
    return latencies


@pytest.mark.parametrize("server", [Server(), Server(1, 5, 2), Server(7, 0, 30)])
@pytest.mark.parametrize("clients", [1, 3, 16, 17, 128])
def test_the_queue_matches_a_second_simulation_and_obeys_littles_law(clients, server):
    load, expected = simulate(clients, server), latencies_by_events(clients, server, 2048)
    percentiles = np.percentile(expected, [50, 99], method="inverted_cdf")
    assert (load.mean_ms, load.p50_ms, load.p99_ms) == pytest.approx(
        (np.mean(expected), *percentiles)
    )
    assert load.mean_ms == pytest.approx(1000 * clients / load.throughput, rel=0.005)


def test_the_default_server_follows_the_reported_curve():
    for clients, (throughput, p50) in REPORTED.items():
        assert simulate(clients, Server()).throughput == pytest.approx(throughput, rel=0.04)
        assert simulate(clients, Server()).p50_ms < 1.25 * p50
        assert p50 < littles_law_ms(clients, throughput)
    assert round(littles_law_ms(16, 51)) == round(simulate(16, Server()).mean_ms) == 314
    assert round(Server().gain, 1) == round(51 / 13.5, 1) == 3.8


@pytest.mark.parametrize(
    ("clients", "server"), [(0, Server()), (1, Server(0)), (1, Server(1, 0, 0)), (10**6, Server())]
)
def test_an_impossible_queue_is_refused(clients, server):
    with pytest.raises(InputError, match="a queue needs"):
        simulate(clients, server)
