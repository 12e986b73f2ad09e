"""Reading readers' timings, and `floatlab speedup`."""

import io
import json
import shutil
import statistics
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from floatlab.cli import main
from floatlab.errors import InputError
from floatlab.experiments.timings import files
from floatlab.experiments.timings.files import read_timings
from floatlab.experiments.timings.report import ratio_text
from timing_samples import hyperfine, llama_test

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
    ("text", "unit"),
    [
        ("1.5\n2\n30", ""),
        ("1.5, 2, 30", ""),
        ("1.5;2;3e1", ""),
        ("[1.5,\n 2, 30]", ""),
        ("[\n1.5,\n2,\n30\n]", ""),
        ('\ufeff"1.5"\r\n\r\n,,\r\n"2",\r\n30 # cold\r\n', ""),
        ("Tuesday's runs, on Python 3.11\n\ninference time\n1.5\n2\n30", ""),
        ("```\n1.5\n2\n30\n```", ""),
        ("Timings, before\n1.5 2 30", ""),
        ("time_ms\n1.5\n2\n30", "ms"),
        ("# Latency (Seconds)\n1.5 2 30", "s"),
        ("1.5us 2 µs 30 US", "µs"),
        ("1.5, 2, 30 ns", "ns"),
        ("1500 ms\n2s\n30 sec", "s"),
        ("1.5 t/s\n2 tokens/sec\n30 tok/s", "tok/s"),
        ("tokens_per_second\n1.5\n2\n30", "tok/s"),
        ("1.5it/s 2it/s 30it/s", "it/s"),
        ("1.5 ms/token\n2 ms/token\n30 ms/token", "ms"),
        ("1.5 tok / s\n2 tok / s\n30 tok / s", "tok/s"),
        ("1.5 min, 2 min, 30 min", "min"),
        ("build (min)\n1.5\n2\n30", "min"),
        ("latency_min, model H\n1.5\n2\n30", ""),
        ("min (ms)\n1.5\n2\n30", "ms"),
        ("Second attempt\n1.5\n2\n30", ""),
        ("latencyMs, us-east-1, at 100 qps\n1.5\n2\n30", "ms"),
        ("After 5 s of warm-up\nseconds per token\n1.5\n2\n30", "s"),
        ("After 5 s of warm-up\ntokens / s\n1.5\n2\n30", "tok/s"),
        ("tokens-per-second\n1.5\n2\n30", "tok/s"),
        ("tokensPerSecond\n1.5\n2\n30", "tok/s"),
        ("耗时（毫秒）\n1.5\n2\n30", "ms"),
        ("latency毫秒\n1.5\n2\n30", "ms"),
        ("耗时/秒\n1.5\n2\n30", "s"),
        ("延迟（毫秒/词元）\n1.5\n2\n30", "ms"),
        ("每词元耗时，单位：微秒\n1.5\n2\n30", "µs"),
        ("秒数\n1.5\n2\n30", "s"),
        ("用时（分）\n1.5\n2\n30", "min"),
        ("秒杀接口，预热 10 秒后\n1.5\n2\n30", ""),
        ("吞吐量\n1.5\n2\n30", "/s"),
        ("速度（词元/秒）\n1.5\n2\n30", "tok/s"),
        ("每秒生成的 token 数\n1.5\n2\n30", "tok/s"),
        ("每秒词元数\n1.5\n2\n30", "tok/s"),
        ("每秒请求数\n1.5\n2\n30", "/s"),
        ("请求数/分钟\n1.5\n2\n30", "req/minutes"),
        ("带宽（GB/秒）\n1.5\n2\n30", "gb/s"),
        ("１．５秒、２ 秒、３００００毫秒", "s"),
        ("1.5 词元/秒\n2 个词元每秒\n30 tokens/秒", "tok/s"),
        ("【1.5，\n2，30】", ""),
    ],
)
def test_a_list_as_people_write_it(text, unit):
    (series,) = read_timings(text)
    assert (series.values.tolist(), series.unit) == ([1.5, 2, 30], unit)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("run,seconds\n1,0.5\n2,0.6", "several columns"),
        ("run,seconds\n1,0.5", "several columns"),
        ("1\t0.5\n2\t0.6", "several columns"),
        ("[[1, 2], [3, 4]]", "several columns"),
        ("1,5\n2,5\n3,5", "one number or several"),
        ("1.5\nfailed\n2", "'failed' is not a number"),
        ("ms\nn/a\n2", "'n/a' is not a number"),
        ("ms\n#DIV/0!\n2", "'#DIV/0!' is not a number"),
        ("1\n#N/A\n2", "'#N/A' is not a number"),
        ("cold: 1.5 ms\n2", "'cold: 1.5 ms' is not a number"),
        ("O.5\n2", "'O.5' is not a number"),
        ("seconds,ok\n1.5,yes\n2,yes", "several columns"),
        ("1 day, 2 day", "'day' is not a number"),
        ("tok/s (warm-up 5 s)\n1\n2", "names several units"),
        ("在 100 QPS 下的延迟\n1\n2", "times or rates"),
        ("每秒 100 个请求时的耗时\n1\n2", "times or rates"),
        ("推理速度\n1\n2", "times or rates"),
        ("超时\n1\n2", "'超时' is not a number"),
        ("冷启动：1.5 秒\n2", "is not a number"),
        ("吞吐量\n1\n2".encode("gbk").decode(errors="replace"), "not UTF-8"),
        ("1 ms 2 3 s", "only some numbers have a unit"),
        ("1.2\n1.1\n900 ms", "only some numbers have a unit"),
        ("1 ms 2 tok/s", "rates are mixed"),
        ("real 0m1.2s\nuser 0m1.0s", "no list of timings"),
        ("[]", "no list of timings"),
        ('{"results": [', "not JSON"),
        pytest.param('{"a":' * 100_000, "not JSON", id="deep"),
        ('{"times": [1, 2]}', "not as hyperfine"),
        ('{"results": [3]}', "not as hyperfine"),
        ('{"results": []}', "holds 0 benchmarks"),
        ('{"benchmarks": [{"name": "a", "stats": {"median": 1}}]}', "--benchmark-save-data"),
        (hyperfine(a=[1, "2"]), "runs of 'a' are not a list"),
        (hyperfine(a=[True]), "runs of 'a' are not a list"),
        (hyperfine(a=[10**400]), "runs of 'a' are not a list"),
        pytest.param("1 " * 1_000_001, "more than 1,000,000", id="long"),
    ],
)
def test_what_could_be_misread_is_refused_by_name(text, cause):
    with pytest.raises(InputError, match=cause):
        read_timings(text)


def test_an_oversized_file_is_refused_and_not_cut_short(monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 20)
    with pytest.raises(InputError, match="at most 20 bytes"):
        read_timings("1 µs " * 4)


keys = st.sampled_from(
    "results benchmarks stats data times command name samples_ts n_gen exit_codes".split()  # noqa: SIM905
)
json_values = st.recursive(
    st.none() | st.floats() | st.integers() | keys,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)


@given(json_values.map(json.dumps) | st.text("019.,-e[]{\n #smu/tok"))
def test_any_text_gives_timings_or_a_one_line_message(text):
    try:
        outcome = all(len(series.values) for series in read_timings(text))
    except InputError as error:
        outcome = "\n" not in str(error)
    assert outcome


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
    notes = " ".join(speedup("Monday\n1 2", "1 2 ms")[1]["notes"])
    assert "'Monday' was read as a heading" in notes
    assert "read in ms too" in notes


def test_llama_bench_tests_are_named_by_job_and_by_what_varies():
    tests = [llama_test([1], 512, 0), llama_test([2], n_threads=4), llama_test([3], 16, n_depth=32)]
    names = ["pp512 n_threads=8", "tg128 n_threads=4", "pp16+tg128 @ d32 n_threads=8"]
    for text in (json.dumps(tests, indent=2), "\r\n".join(map(json.dumps, tests))):
        assert [series.name for series in read_timings(text)] == names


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
    monkeypatch.setattr(sys, "stdin", io.StringIO(hyperfine(**{"a\x1b[2J": SLOW, "b": QUICK})))
    assert main(["speedup", "-"]) == 0
    out = capsys.readouterr().out
    assert "Faster, beyond noise" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("texts", "options", "cause"),
    [
        (["", "1"], "", "0.txt: it is empty"),
        (["1", "1 x"], "", "1.txt: 'x' is not a number"),
        (["1 2", "1 -2"], "", "after: timing 2 is -2"),
        (["1 2", "0 1"], "--rates", "a rate must be above 0"),
        (["1 2"], "", "give a second set"),
        (["1 ms", [llama_test([1])]], "", "cannot be compared"),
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
    first, second = json.loads(path.read_text())["results"]
    result = speedup(path.read_text())[1]
    assert result["median_ratio"] == pytest.approx(first["median"] / second["median"])
    assert (result["after"]["name"], result["after"]["runs"]) == ("sleep 0.01 #2", 6)


def test_pytest_benchmarks_own_file_gives_its_own_figures(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)  # or it turns benchmarks off
    (tmp_path / "test_it.py").write_text(
        "def test_sum(benchmark): benchmark.pedantic(sum, [range(99)], rounds=6, iterations=7)"
    )
    command = "pytest --disable-plugin-autoload -p benchmark --benchmark-json b.json"
    subprocess.run([sys.executable, "-m", *command.split()], cwd=tmp_path, check=True)
    text = (tmp_path / "b.json").read_text()
    (series,), own = read_timings(text), json.loads(text)["benchmarks"][0]["stats"]
    assert (series.name, len(series.values)) == ("test_it.py::test_sum", 6)
    assert statistics.median(series.values) == own["median"]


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
