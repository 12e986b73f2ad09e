"""Reading timings: the tools' JSON, lists, and what a heading says of them."""

import json
import statistics
import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floatlab.errors import InputError
from floatlab.readers import timings
from floatlab.readers.lists import read_numbers
from floatlab.readers.timings import read_timings
from timing_samples import hyperfine, hyperfine_2, llama_test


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
        ("tok_s: 1.5\ntok_s: 2\ntok_s: 30", "tok/s"),
        ("1.5 IOPS\n2 IOPS\n30 IOPS", "/s"),
        ("date,ms\n2030-01-02,1.5\n2030-01-03,2\n2030-01-04,30", "ms"),
        ("[1]  1.5  2.0 30.0", ""),
        ("1,5;2;30", ""),
        ("time (ms)\r\n1.5\r\n2\r\n30\r\n".encode("utf-16"), "ms"),
        ("【1.5，\n2，30】", ""),
    ],
)
def test_a_list_as_people_write_it(text, unit):
    (series,) = read_timings(text)
    assert (series.values.tolist(), series.unit) == ([1.5, 2, 30], unit)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("run,seconds\n1,0.5\n2,0.6", "may be row numbers or values"),
        ("run,seconds\n1,0.5", "several columns"),
        ("1\t0.5\n2\t0.6", "may be row numbers or values"),
        ("old,new\n1.5,0.5\n2.5,0.6", "several columns, 'old, new'"),
        ("1,0.5\n2,0.6\n3", "several columns"),
        ("min 1.5\nmax 2.5", "'min, max', are not numbered runs"),
        ("0\n12\n13", "first 0 may be pandas' heading"),
        ("[[1, 2], [3, 4]]", "several columns"),
        ("1,5\n2,5\n3,5", "one number or several"),
        ("1.5\nfailed\n2", "'failed' is not a number"),
        ("ms\nn/a\n2", "'n/a' is not a number"),
        ("ms\n#DIV/0!\n2", "'#DIV/0!' is not a number"),
        ("1\n#N/A\n2", "'#N/A' is not a number"),
        ("cold: 1.5 ms\n2", "'cold: 1.5 ms' is not a number"),
        ("O.5\n2", "'O.5' is not a number"),
        ("seconds,ok\n1.5,yes\n2,no", "'yes, no', are not numbered runs"),
        ("1 day, 2 day", "no numbers, only '1 day"),
        ("超时\n1\n2", "'超时' is not a number"),
        ("冷启动：1.5 秒\n2", "is not a number"),
        ("吞吐量\n1\n2".encode("gbk"), "not UTF-8"),
        ("1 ms 2 3 s", "only some numbers have a unit"),
        ("1.2\n1.1\n900 ms", "only some numbers have a unit"),
        ("1 ms 2 tok/s", "rates are mixed"),
        ("real 0m1.2s\nuser 0m1.0s", "holds no numbers"),
        ("[]", "holds no numbers"),
        ('{"results": [', "not JSON"),
        pytest.param('{"a":' * 100_000, "not JSON", id="deep"),
        ('{"times": [1, 2]}', "not as hyperfine"),
        ('{"results": [3]}', "not as hyperfine"),
        ('{"results": []}', "holds 0 benchmarks"),
        ('{"benchmarks": [{"name": "a", "stats": {"median": 1}}]}', "--benchmark-save-data"),
        (hyperfine(a=[1, "2"]), "runs of 'a' are not a list"),
        (hyperfine_2([1, None]), "runs of './run' are not a list"),
        (hyperfine_2([1], "byte"), "not as hyperfine"),
        (hyperfine(a=[True]), "runs of 'a' are not a list"),
        (hyperfine(a=[10**400]), "runs of 'a' are not a list"),
        pytest.param("1 " * 1_000_001, "more than 1,000,000", id="long"),
    ],
)
def test_what_could_be_misread_is_refused_by_name(text, cause):
    with pytest.raises(InputError, match=cause):
        read_timings(text)


def test_an_oversized_file_is_refused_and_not_cut_short(monkeypatch):
    monkeypatch.setattr(timings, "MAX_TIMINGS_BYTES", 20)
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


def test_llama_bench_tests_are_named_by_job_and_by_what_varies():
    tests = [llama_test([1], 512, 0), llama_test([2], n_threads=4), llama_test([3], 16, n_depth=32)]
    names = ["pp512 n_threads=8", "tg128 n_threads=4", "pp16+tg128 @ d32 n_threads=8"]
    for text in (json.dumps(tests, indent=2), "\r\n".join(map(json.dumps, tests))):
        assert [series.name for series in read_timings(text)] == names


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


def test_hyperfine_2_is_read_by_its_name_its_units_and_its_exit_codes():
    (series,) = read_timings(hyperfine_2([0.5, 2], exit_code=3, name="new"))
    assert (series.values.tolist(), series.name, series.exit_codes) == ([0.5, 2], "new", {"3"})
    (series,) = read_timings(hyperfine_2([500], "millisecond"))
    assert (series.values.tolist(), series.unit, series.name) == ([0.5], "s", "./run")


def series_text(write, **options):
    return lambda runs: write(pd.Series(runs, **options))


LISTS = [
    str,
    lambda runs: repr(np.array(runs)),
    lambda runs: "Tuesday\n\ntime (ms)\n" + "\r\n".join(map(str, runs)),
    lambda runs: ";".join(map(str, runs)).replace(".", ","),
    series_text(str),
    series_text(str, name="latency"),
    series_text(pd.Series.to_csv),
    series_text(lambda series: series.to_csv(index=False)),
    series_text(lambda series: series.to_csv(sep=";", decimal=","), name="tok_s"),
    series_text(lambda series: str(series.to_frame())),
]
OTHERS = [
    lambda runs: "\n".join(f"{run} ms" for run in runs),
    lambda runs: hyperfine(a=runs),
    hyperfine_2,
    lambda runs: json.dumps([llama_test(runs)]),
    lambda runs: json.dumps({"benchmarks": [{"name": "a", "stats": {"data": runs}}]}),
]


@pytest.mark.parametrize("write", LISTS)
def test_labels_are_never_runs_and_sum_reads_the_same_numbers(write):
    runs = [0.5, 0.25, 0.125, 4.0]
    (series,) = read_timings(write(runs))
    assert series.values.tolist() == read_numbers(write(runs)).numbers.tolist() == runs
    assert not series.unclear


@pytest.mark.parametrize("write", LISTS + OTHERS)
def test_changing_any_one_run_changes_what_is_read_or_is_refused(write):
    random, read = np.random.default_rng(0), 0
    for count in (2, 3, 6, 9):
        runs = (random.integers(1, 4000, count) / 8 + 1 / 16).tolist()
        for place, other in product(range(count), (0, 0.0, 1, 7.25, 1e6, np.nan)):
            changed = [*runs[:place], other, *runs[place + 1 :]]
            try:
                (series,) = read_timings(write(changed))
            except InputError:
                continue
            read += 1
            assert series.values.tolist() != runs
            if other > 0:  # pandas writes NaN as nothing, and a first 0 may be its heading
                assert series.values.tolist() == changed
    assert read >= 60  # at least every positive run, of 120 changes
