"""The decoder, the protocol, its record, and `floatlab timing`. No test depends on a real time."""

import itertools
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn import functional

from floatlab.cli import main
from floatlab.errors import InputError
from floatlab.experiments.paired import protocol
from floatlab.experiments.paired.decoder import Decoder, model_sha256
from floatlab.experiments.paired.protocol import measure
from floatlab.experiments.paired.simulated import RunSummary, simulate
from floatlab.stats import timing
from floatlab.timing import paired_report
from floatlab.timing.record import MAX_PAIRS, read_timing_record
from timing_samples import MODEL_SHA256, RECORD


def logits_by_torch(decoder):
    def norm(x):
        return functional.rms_norm(x, [32], eps=1e-6)

    x = torch.tensor(decoder.embedding[decoder.tokens] + decoder.places[:28])
    for layer in decoder.layers:
        *projections, mix, up, down = map(torch.tensor, layer)
        heads = ((norm(x) @ each).view(28, 4, 8).transpose(0, 1) for each in projections)
        gathered = functional.scaled_dot_product_attention(*heads, is_causal=True)
        x = x + gathered.transpose(0, 1).flatten(1) @ mix
        x = x + (norm(x) @ up).relu() @ down
    return (norm(x) @ torch.tensor(decoder.head))[11:].numpy()


def test_both_rivals_give_torchs_logits_and_the_stale_cache_does_not():
    decoder = Decoder()
    expected = logits_by_torch(decoder)
    assert (expected.shape, expected.dtype) == ((17, 31), np.float64)
    assert abs(list(decoder.uncached()) - expected).max() < 1e-13
    assert abs(list(decoder.cached()) - expected).max() < 1e-13
    assert abs(list(decoder.cached(stale=True)) - expected)[1:].max(axis=1).min() > 0.01


def test_the_model_is_the_one_that_saved_records_name():
    assert Decoder().digest() == MODEL_SHA256


@pytest.fixture
def metered(monkeypatch):
    """A clock that charges 1 ms for each token taken in, and 50 ms for loading."""
    now, logits, load = [0.0], Decoder.logits, Decoder.__init__

    def charge(seconds):
        now[0] += seconds

    def read(tick):
        charge(tick / 1000)  # or a wait for the next tick would never end
        return now[0] // tick * tick

    def use(tick):
        monkeypatch.setattr(timing, "perf_counter", lambda: read(tick))

    monkeypatch.setattr(Decoder, "__init__", lambda *args: charge(0.05) or load(*args))
    monkeypatch.setattr(
        Decoder,
        "logits",
        lambda self, start, end, *rest: (
            charge((end - start) / 1000) or logits(self, start, end, *rest)
        ),
    )
    use(1e-9)
    return use


def test_the_protocol_warms_up_alternates_and_times_each_step_apart(metered):
    record = measure()
    assert [pair.warm_up for pair in record.pairs] == [True] * 2 + [False] * 9
    assert "".join(pair.first[0] for pair in record.pairs) == "ucucucucucu"
    for pair in record.pairs:
        assert pair.uncached == pytest.approx(np.arange(12, 29) / 1000, abs=1e-8)
        assert pair.cached == pytest.approx([0.012] + [0.001] * 16, abs=1e-8)
    assert record.conclusion().ratio == pytest.approx(340 / 28)
    assert read_timing_record(record.to_json()) == (record, True)


def test_the_sins_of_a_run_change_what_is_run(metered):
    record = measure(sins=frozenset({"loading", "fixed-order", "minimum"}), pairs=2)
    assert record.sins == ["fixed-order", "loading"]
    assert {pair.first for pair in record.pairs} == {"uncached"}
    assert record.conclusion().ratio == pytest.approx(390 / 28)
    assert "not measured" in next(paired_report.order_sentences(record.conclusion()))


def test_a_coarse_clock_is_measured_and_allowed_for(metered):
    metered(0.0019)
    record = measure(pairs=4)
    claim = record.conclusion()
    assert (record.clock_tick, record.repeats) == (pytest.approx(0.0019), 10)
    assert claim.totals("cached") == pytest.approx([0.028] * 4, abs=record.slack)
    assert claim.speedup.interval.holds(340 / 28)
    metered(0.1)
    with pytest.raises(InputError, match="ticks only every 100 ms"):
        measure()


@pytest.mark.parametrize("wrong", [1e-6, np.nan])
def test_one_disagreeing_warm_up_is_kept_and_voids_the_run(monkeypatch, wrong):
    calls, logits = itertools.count(), Decoder.logits
    monkeypatch.setattr(
        Decoder, "logits", lambda *args: logits(*args) + (wrong if next(calls) == 20 else 0)
    )
    monkeypatch.setattr(protocol, "clock_tick", lambda: 1e-9)
    record, _true = read_timing_record(measure(pairs=4).to_json())
    assert [pair.agrees for pair in record.pairs] == [False] + [True] * 5
    summary = record.conclusion().summary
    assert (summary["void"], summary["median_ratio"], summary["beyond_noise"]) == (
        True,
        None,
        False,
    )


def test_a_record_of_format_1_opens_whole():
    record, summary_is_true = read_timing_record("\ufeff" + json.dumps(RECORD))
    assert summary_is_true
    assert json.loads(record.to_json()) == RECORD


@pytest.mark.parametrize(
    ("sin", "ratio", "span"),
    [
        ("", 2, (0.5, 3.5)),
        ("no-warm-up", 2, (0.5, 60 / 9)),
        ("minimum", 2.5, (0.5, 3.5)),
        ("drop-slow", 2, (10 / 6, 3.5)),
    ],
)
def test_the_sins_of_reading_change_the_claim(sin, ratio, span):
    claim = read_timing_record(json.dumps(RECORD))[0].conclusion(frozenset(sin.split()))
    assert (claim.ratio, claim.ratio_range) == (ratio, span)


def test_the_order_effect_compares_a_side_with_itself():
    claim = read_timing_record(json.dumps(RECORD))[0].conclusion()
    assert claim.order_effect("uncached").median_ratio == 12 / 11.5
    assert [len(group) for group in claim.by_order("cached")] == [4, 5]


def with_pair(**changes):
    return RECORD | {"pairs": [*RECORD["pairs"][:-1], RECORD["pairs"][-1] | changes]}


def test_a_summary_is_recomputed_and_not_trusted():
    boast = RECORD | {"summary": RECORD["summary"] | {"median_ratio": 9.0}}
    record, summary_is_true = read_timing_record(json.dumps(boast))
    assert (record.conclusion().ratio, summary_is_true) == (2, False)
    record, summary_is_true = read_timing_record(json.dumps(with_pair(logit_gap=0.5)))
    assert (record.conclusion().void, summary_is_true) == (True, False)


def test_a_record_of_another_model_says_so():
    for digest, foreign in ((MODEL_SHA256, False), ("0" * 64, True)):
        record, _true = read_timing_record(json.dumps(RECORD | {"model_sha256": digest}))
        assert (
            "another model" in " ".join(paired_report.circumstances(record, model_sha256()))
        ) == foreign


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"floatlab_gpu_record": 1}, "not a record saved by 'floatlab timing'"),
        (RECORD | {"floatlab_timing_record": 2}, "format '2'"),
        (RECORD | {"pairs": RECORD["pairs"][:3]}, "record.pairs is not valid"),
        (RECORD | {"repeats": 0}, "record.repeats"),
        (RECORD | {"clock_tick": float("nan")}, "record.clock_tick"),
        (RECORD | {"sins": ["sloth"]}, "record.sins"),
        (with_pair(cached=[0.1] * 16), r"pairs\[10\].cached"),
        (with_pair(cached=[0] * 17), r"pairs\[10\].cached"),
        (with_pair(cached=[1e308] * 17), r"pairs\[10\].cached"),
        (with_pair(uncached=[1] * 16 + [-1]), r"pairs\[10\].uncached"),
        (with_pair(logit_gap=float("nan")), "logit_gap"),
        (with_pair(first="me"), "first"),
        (with_pair(first="cached"), "alternating"),
        (with_pair(warm_up=True), "warm-ups"),
        (RECORD | {"pairs": RECORD["pairs"][2:]}, "2 warm-ups"),
    ],
)
def test_a_bad_record_is_named(data, cause):
    with pytest.raises(InputError, match=cause):
        read_timing_record(json.dumps(data))


def test_the_longest_run_fits_a_record():
    long = {"uncached": [0.00012345678901234567] * 17, "cached": [1.2345678901234567e-05] * 17}
    pairs = [RECORD["pairs"][2 + place % 2] | long for place in range(MAX_PAIRS)]
    warm_ups = [pair | long for pair in RECORD["pairs"][:2]]
    record, _true = read_timing_record(json.dumps(RECORD | {"pairs": warm_ups + pairs}))
    assert read_timing_record(record.to_json()) == (record, True)


@pytest.mark.parametrize(
    ("sin", "fooled"),
    [
        ("no-warm-up", lambda claim: claim.speedup.mean_ratio > 1.25),
        ("fixed-order", lambda claim: claim.speedup.verdict == "faster"),
        ("minimum", lambda claim: claim.ratio > 1.1),
        ("loading", lambda claim: claim.speedup.verdict == "faster"),
        ("drop-slow", lambda claim: claim.ratio_range[0] > 0.9),
        ("wrong-cache", lambda claim: claim.ratio > 1.3 and claim.void),
    ],
)
def test_each_sin_misleads_where_the_protocol_does_not(sin, fooled):
    honest = simulate(sin, sinning=False)
    assert (honest.speedup.verdict, honest.void, fooled(honest)) == ("within-noise", False, False)
    assert fooled(simulate(sin, sinning=True))


def test_a_median_a_mean_and_a_goal_can_disagree():
    assert RunSummary.of([8, 8, 8], goal=10) == (8, 8, 0)
    assert RunSummary.of([4, 4, 20], goal=10) == (4, 28 / 3, 1)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda words: (main(["timing", *words.split()]), *capsys.readouterr())


def test_the_command_saves_each_run_anew_and_loads_it_again(command):
    status, out, err = command("--json")
    saved = Path("floatlab-timing.json").read_text()
    assert (status, err) == (0, "Saved floatlab-timing.json\n")
    assert json.loads(out)["median_ratio"] == json.loads(saved)["summary"]["median_ratio"]
    status, text, err = command("--sin Wrong-Cache --pairs 2")
    assert (status, err) == (1, "Saved floatlab-timing-2.json\n")
    assert "differ by up to 1.2 in 4 of 4 pairs" in text
    assert command("--out floatlab-timing.json")[0] == 2
    assert Path("floatlab-timing.json").read_text() == saved
    assert command("--load floatlab-timing.json --json") == (0, out, "")


def test_the_command_shows_a_sin_beside_the_protocol(command):
    Path("r.json").write_text(json.dumps(RECORD | {"summary": {}}))
    status, out, err = command("--load r.json --sin minimum")
    assert (status, err) == (0, paired_report.UNTRUE_SUMMARY + "\n")
    text = " ".join(out.split())
    assert "By the protocol 2.00×" in text
    assert "Minimum over minimum 2.50× none" in text
    assert "step 16 11.72 5.86" in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--pairs 0", "from 2 to 500 pairs"),
        ("--sin sloth", "invalid choice"),
        ("--out missing/r.json", "cannot write"),
        ("--load missing.json", "missing.json"),
        ("--load r.json --sin loading", "needs a new run"),
        ("--device gpu", "needs CuPy"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_saves_nothing(command, monkeypatch, words, cause):
    monkeypatch.setitem(sys.modules, "cupy", None)
    status, out, err = command(words)
    assert (status, out, err.count("\n"), list(Path().iterdir())) == (2, "", 1, [])
    assert cause in err
