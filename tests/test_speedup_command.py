"""`floatlab speedup`."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from floatlab.cli import main
from floatlab.timing.report import ratio_text, span_text
from timing_samples import hyperfine, hyperfine_2, llama_test

SLOW, QUICK = [8.1, 8.0, 8.4, 7.9, 8.2], [4.0, 4.1, 3.9, 4.2, 4.05]


@pytest.fixture
def speedup(tmp_path, capsys):
    """Runs the command on texts, each saved as a file. Gives its status, output and errors."""

    def run(*texts, options="--json"):
        paths = [tmp_path / f"{place}.txt" for place in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
        status = main(["speedup", *map(str, paths), *options.split()])
        out, err = capsys.readouterr()
        return status, json.loads(out) if out and "--json" in options else out, err

    return run


@pytest.mark.parametrize(
    ("heading", "seconds"),
    [("Throughput", 1), ("GFLOPS", 1), ("ops/ms", 1e-3), ("requests per minute", 60), ("TPM", 60)],
)
def test_a_higher_rate_is_faster_whatever_its_period(speedup, heading, seconds):
    _status, result, _err = speedup(f"{heading}\n{QUICK}", f"{heading}\n{SLOW}")
    assert (result["verdict"], result["after"]["median"]) == ("faster", seconds / 8.1)


def test_minutes_are_not_taken_for_the_other_sides_seconds(speedup):
    _status, result, _err = speedup("minutes\n2 2 2 2", "seconds\n40 40 40 40")
    assert result["median_ratio"] == 3


def test_the_unit_shown_suits_the_slower_side(speedup):
    _status, text, _err = speedup("600 us 700 us", "11 ms 13 ms", options="")
    assert text.splitlines()[2].split()[:4] == ["after", "2", "11", "12"]


def test_a_list_against_several_benchmarks_asks_for_a_name(speedup):
    status, _out, err = speedup(SLOW, hyperfine(a=SLOW, b=QUICK))
    assert (status, "to compare with the list: 'a', 'b'" in err) == (2, True)


def test_a_speedup_a_slowdown_and_noise(speedup):
    status, result, _err = speedup(SLOW, QUICK)
    assert (status, result["median_ratio"], result["beyond_noise"]) == (0, 8.1 / 4.05, True)
    assert (result["before"]["runs"], result["after"]["p95"]) == (5, None)
    status, result, _err = speedup(QUICK, SLOW)
    assert (status, result["verdict"], result["beyond_noise"]) == (1, "slower", True)
    status, text, _err = speedup(SLOW, [8.3, 7.7, 8.0, 7.8, 8.15], options="")
    assert status == 0
    assert all(words in text for words in ("Within noise", "would settle it", "too few"))


def test_too_few_runs_are_said(speedup):
    status, result, _err = speedup([8, 8, 8], [4, 4, 20])
    assert (status, result["median_ratio"], result["beyond_noise"]) == (0, 2, False)
    assert (result["verdict"], result["interval"]) == ("too-few", [0, "inf"])
    assert "needs 2 runs a side" in speedup([8], [4], options="")[1]


def test_percentiles_appear_once_a_run_lies_beyond_them(speedup):
    result = speedup(list(range(1, 101)), list(range(1, 21)))[1]
    assert [result[side][p] for side in ("before", "after") for p in ("p95", "p99")] == [
        95,
        99,
        19,
        None,
    ]


def test_a_quicker_median_with_a_slower_mean_is_pointed_out(speedup):
    assert "mean moves the other way" in speedup([8] * 30, [4, 4, 4, 4, 90] * 6, options="")[1]


def test_rates_become_times_before_anything_else(speedup):
    before, after = [10, 10, 40, 40], [50, 50, 100, 100]
    expected = (1 / 10 + 1 / 40) / (1 / 50 + 1 / 100)  # the ratio of median rates is 3
    for result in (
        speedup([llama_test(before)], [llama_test(after)])[1],
        speedup([llama_test(before)], after)[1],
        speedup(before, after, options="--json --rates")[1],
    ):
        assert (result["median_ratio"], result["verdict"]) == (pytest.approx(expected), "faster")


def test_the_same_time_in_two_units_is_no_speedup(speedup):
    result = speedup("8.4 ms " * 9, "0.0084 s " * 9)[1]
    assert (result["median_ratio"], result["beyond_noise"], result["unit"]) == (1, False, "s")


def test_what_was_assumed_is_said(speedup):
    notes = " ".join(speedup("Monday's times\n1\n2", "1 2 ms")[1]["notes"])
    assert 'took "Monday\'s times" for' in notes
    assert "read in ms too" in notes


def test_several_benchmarks_are_matched_by_name_and_share_the_level(speedup):
    before, after = hyperfine(a=SLOW, b=QUICK, c=SLOW), hyperfine(b=SLOW, a=QUICK)
    status, results, err = speedup(before, after, options="--json --all")
    assert [(r["before"]["name"], r["verdict"], r["level"]) for r in results] == [
        ("a", "faster", 0.975),
        ("b", "slower", 0.975),
    ]
    assert (status, err) == (1, "On one side only: 'c'\n")
    assert "97.5% interval" in speedup(before, after, options="")[1]
    assert speedup(before, after, options="--json --name B")[1]["verdict"] == "slower"
    assert speedup(before, options="--json --name c --name b")[1]["verdict"] == "faster"


def test_one_side_may_come_from_standard_input(tmp_path, monkeypatch, capsys):
    data = hyperfine(**{"a\x1b[2J": SLOW, "b": QUICK}).encode("utf-16")  # as PowerShell saves it
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert main(["speedup", "-"]) == 0
    out = capsys.readouterr().out
    assert "Faster, beyond noise" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("texts", "options", "cause"),
    [
        (["", "1"], "", "0.txt: it is empty"),
        (["1", "1 x"], "", "1.txt: line 1: 'x' is not a number"),
        (["1 2", "1 -2"], "", "after: timing 2 is -2"),
        (["1 2", "0 1"], "--rates", "a rate must be above 0"),
        (["1 2"], "", "give a second set"),
        (["1 ms", [llama_test([1])]], "", "cannot be compared"),
        (["latency\n1", [llama_test([1])]], "", "cannot be compared"),
        ([hyperfine_2([1]), hyperfine_2([1], exit_code=None)], "", "exit codes"),
        ([[llama_test([1], 512, 0), llama_test([1])]], "", "different jobs"),
        ([hyperfine(a=[1]), hyperfine(a=[1]).replace(" 0\n", " 139\n")], "", "exit codes"),
        ([hyperfine(a=[1], b=[1])] * 2, "--json", "--name and one of 'a', 'b'"),
        ([hyperfine(a=[1], b=[1]), hyperfine(c=[1])], "", "no benchmark is on both sides"),
        ([hyperfine(ab=[1], ac=[1])] * 2, "--name a", "does not pick one"),
        (["1", "1"], "--name a --name b --name c", "one for each"),
    ],
)
def test_bad_input_exits_2_with_one_line(speedup, texts, options, cause):
    status, out, err = speedup(*texts, options=options)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_narrow_interval_shows_two_ends():
    assert span_text(0.968, 0.973) == "0.968 to 0.973"


def test_a_ratio_is_never_rounded_onto_1():
    assert list(map(ratio_text, [1, 1.004, 0.99996, 1.5, 250.2])) == [
        "1.00",
        "1.004",
        "0.99996",
        "1.50",
        "250",
    ]


def test_hyperfines_own_file_gives_its_own_medians(speedup, tmp_path):
    if not shutil.which("hyperfine"):
        pytest.skip("hyperfine is not installed")
    path = tmp_path / "h.json"
    commands = ["sleep 0.01", "sleep 0.01"]
    subprocess.run(["hyperfine", "-N", "-r6", "--export-json", path, *commands], check=True)
    results = json.loads(path.read_text())["results"]
    first, second = (r["summary"]["time_wall_clock"] if "summary" in r else r for r in results)
    result = speedup(path.read_text())[1]
    assert result["median_ratio"] == pytest.approx(first["median"] / second["median"])
    assert (result["after"]["name"], result["after"]["runs"]) == ("sleep 0.01 #2", 6)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("吞吐量\n10 11 9 10.5 9.5", "吞吐量\n20 22 18 21 19"),
        ("耗时（秒）\n1 1.1 0.9 1.05 0.95", "耗时（毫秒）\n500 550 450 525 475"),
    ],
)
def test_chinese_headings_give_the_verdict_of_english_ones(speedup, before, after):
    def english(text):
        return text.replace("吞吐量", "throughput").replace("毫秒", "ms").replace("秒", "s")

    status, out, _err = speedup(before, after, options="")
    assert status == 0
    assert (
        out.splitlines()[0]
        == speedup(english(before), english(after), options="")[1].splitlines()[0]
    )
    assert "Faster" in out


def verdict_under(speedup, heading, options=""):
    """Of numbers that double."""
    texts = (f"{heading}\n10\n11\n12\n13", f"{heading}\n20\n21\n22\n23")
    status, result, err = speedup(*texts, options=f"--json {options}")
    assert status == (2 if not result else result["verdict"] == "slower")
    return result["verdict"] if result else err


RATES = [
    *("tok_s", "img_s", "IOPS", "tokens_sec", "MB_s", "samples sec", "kHz", "Mbps"),
    *("it/s", "tok/s (warm-up 5 s)", "throughput over 10 s", "# tok_s", "Times\nqps"),
]
TIMES = [
    *("time", "latency_s", "elapsed_sec", "wallTime", "decode_ms", "build (s)", "s", "sec"),
    *("step_seconds", "s/it", "ms per token", "speed (ms)", "TTFT", "在 100 QPS 下的延迟"),
    "Throughput test\nlatency",
]
UNCLEAR = [
    *("speed", "score", "x", "before", "goodput", "step_s", "req_s", "ops_ms", "request(s)"),
    *(
        "n (1/s)",
        "s^-1",
        "TokS",
        "inverse latency",
        "real-time factor",
        "tokens/time",
        "throughput (ms)",
    ),
    *("latency at full throughput", "requests in 10 s", "推理速度", "每秒 100 个请求时的耗时"),
    *("Timing results\nspeed", "Latency (ms)\nMLUPS", "Geschwindigkeit", "tok/s or ms"),
]


@pytest.mark.parametrize("heading", [*RATES, *TIMES, *UNCLEAR])
def test_a_heading_is_known_or_asked_about_and_an_option_always_wins(speedup, heading):
    said = "faster" if heading in RATES else "slower" if heading in TIMES else "--times or --rates"
    assert said in verdict_under(speedup, heading)
    assert verdict_under(speedup, heading, "--rates") == "faster"
    assert verdict_under(speedup, heading, "--times") == "slower"


def test_an_option_wins_over_a_unit_too_and_says_so(speedup):
    result = speedup("1 2 3 4 ms", "5 6 7 8 ms", options="--json --rates")[1]
    assert (result["verdict"], "read as rates, as you asked" in str(result["notes"])) == (
        "faster",
        True,
    )


@pytest.mark.parametrize("text", ["tok_s\n1 s\n2 s", "latency\n1 it/s\n2 it/s"])
def test_units_that_contradict_their_heading_are_asked_about(speedup, text):
    assert "add --times or --rates" in speedup(text, text)[2]
    assert speedup(*[text.replace(text.split()[0], "Monday")] * 2)[1]["median_ratio"] == 1


def test_times_keeps_the_units_of_unclear_headings(speedup):
    result = speedup("step_s\n2 2 2 2", "step_ms\n500 500 500 500", options="--json --times")[1]
    assert result["median_ratio"] == 4


@pytest.mark.parametrize("write", [str, pd.Series.to_csv, lambda runs: runs.to_csv(index=False)])
def test_a_slowdown_is_seen_in_what_pandas_writes(speedup, write):
    status, result, _err = speedup(write(pd.Series(QUICK)), write(2 * pd.Series(QUICK)))
    assert (status, result["median_ratio"], result["before"]["runs"]) == (1, 0.5, 5)


def test_options_answer_what_a_table_leaves_open(speedup):
    tables = [
        pd.DataFrame({"run": range(5), "ms": runs}).to_csv(index=False) for runs in (SLOW, QUICK)
    ]
    assert "0.txt: its first column may be row numbers" in speedup(*tables)[2]
    assert "--index" in speedup(*tables)[2]
    for option in ("--index", "--column MS"):
        assert speedup(*tables, options=f"--json {option}")[1]["median_ratio"] == 2
    for option, runs in (("--header", 2), ("--no-header", 3)):
        assert speedup("0\n8\n9", "0\n4\n5", options=f"--json {option}")[1]["after"]["runs"] == runs


def steady(median, seed):
    return hyperfine_2(np.random.default_rng(seed).normal(median, median / 200, 500).tolist())


@pytest.mark.parametrize(
    ("after", "options", "status", "verdict"),
    [
        (1.03, "", 0, "within-threshold"),
        (0.97, "", 0, "within-threshold"),
        (1.12, "", 1, "slower"),
        (1.03, "--threshold 0", 1, "slower"),
        (1.03, "--threshold 2%", 1, "slower"),
        (1.12, "--threshold 15", 0, "within-threshold"),
    ],
)
def test_a_small_shift_between_two_processes_passes(speedup, after, options, status, verdict):
    code, result, err = speedup(steady(1, 0), steady(after, 1), options=f"--json {options}")
    assert (code, result["verdict"], result["beyond_noise"]) == (status, verdict, True)
    assert result["median_ratio"] == pytest.approx(1 / after, rel=0.002)
    assert ("several files a side" in err) == (not status and not options)


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ([1, 1.2, 0.9], [1.2, 1.15, 0.95], "within-noise"),
        ([1, 1.002, 0.998], [1.03, 1.032, 1.029], "slower"),
        ([1, 1.01, 0.99, 1], [0.5], "faster"),
    ],
)
def test_several_files_a_side_measure_the_drift(tmp_path, capsys, before, after, verdict):
    paths = [str(tmp_path / f"{place}.json") for place in range(len(before + after))]
    for place, median in enumerate(before + after):
        Path(paths[place]).write_text(steady(median, place))
    sides = ["--before", *paths[: len(before)], "--after", *paths[len(before) :]]
    assert main(["speedup", "--json", *sides]) == (verdict == "slower")
    result = json.loads(capsys.readouterr().out)
    assert (result["verdict"], result["beyond_noise"]) == (verdict, verdict != "within-noise")
    assert (result["before"]["files"], result["before"]["runs"]) == (len(before), 500 * len(before))
    main(["speedup", *sides])
    assert "A file's median drifts by about" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "give BEFORE and AFTER"),
        ("--before a b", "give BEFORE and AFTER"),
        ("a a b b", "give BEFORE and AFTER"),
        ("--before a a --after b", "'a' is on one side twice"),
        ("--before a b --after a", "'a' and 'b' are on one side, but only one of them holds 'y'"),
        ("- -", "standard input can be read only once"),
        ("a a --rates --times", "not both"),
        ("a a --threshold -1", "--threshold must be a number, 0 or more"),
    ],
)
def test_bad_options_name_their_cause(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    Path("a").write_text(hyperfine(x=SLOW))
    Path("b").write_text(hyperfine(x=SLOW, y=QUICK))
    assert main(["speedup", *words.split()]) == 2
    assert cause in capsys.readouterr().err
