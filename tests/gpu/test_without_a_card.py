"""The GPU path, on a strict stand-in for CuPy that runs the generated kernels as C."""

import json
from itertools import islice

import ml_dtypes
import numpy as np
import pytest

import oracle
from floatlab import isclose, ordered_sum, round_to, ulp_distance
from floatlab.cli import main
from floatlab.experiments.converters import truncating
from floatlab.experiments.sweep import sweep
from floatlab.floats import arrays, gpu_adder
from floatlab.gpu import benchmarks, bit_checks, observations
from floatlab.gpu.record import read_gpu_record
from strict_cupy import HostTransferError


@pytest.mark.parametrize(
    ("misuse", "error"),
    [
        (lambda xp, x: np.asarray(x), HostTransferError),
        (lambda xp, x: float(x[0]), HostTransferError),
        (lambda xp, x: x + np.ones(2), HostTransferError),
        (lambda xp, x: x[np.arange(1)], HostTransferError),
        (lambda xp, x: np.rint(x), TypeError),
        (lambda xp, x: xp.nditer(x), AttributeError),
        (lambda xp, x: xp.add(x, x, where=True), TypeError),
        (lambda xp, x: xp.max(x, initial=0), TypeError),
        (lambda xp, x: x.sum(initial=0), TypeError),
    ],
)
def test_the_stand_in_rejects_what_a_naive_port_would_do(stand_in, misuse, error):
    with pytest.raises(error):
        misuse(stand_in, stand_in.asarray([1.0, 2.0]))


def test_device_arrays_in_give_device_arrays_out(stand_in):
    x = stand_in.asarray([1e8, 1, -1e8, 1])
    results = [
        round_to(x, "fp16"),
        round_to(x[1], "fp64"),
        ordered_sum(x, "fp32", "forward"),
        ordered_sum(x[:0], "fp32", "pairwise"),
        isclose(x, 1.0),
        ulp_distance([1e8 + 8, 1, -1e8, 1], x, "fp32"),
    ]
    assert [stand_in.asnumpy(result).tolist() for result in results] == [
        [np.inf, 1, -np.inf, 1],
        1,
        1,
        0,
        [False, True, False, True],
        [1, 0, 0, 0],
    ]


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_subnormals_survive_a_cast_that_flushes(stand_in, dtype):
    tiny = stand_in.asarray(np.array([1e-39, -1e-40, -0.0, 1.5], dtype))
    assert not stand_in.asnumpy(tiny.astype(np.float64))[:2].any()
    oracle.assert_same_bits(
        stand_in.asnumpy(round_to(tiny, "fp32")), stand_in.asnumpy(tiny).astype(float)
    )


@pytest.mark.parametrize("accumulator", ["bf16", "e4m3"])
def test_grouped_pairwise_kernels_agree_with_mpfr_at_every_length(stand_in, accumulator):
    for count in [*range(1, 20), 63, 64, 65, 513]:
        rows = oracle.awkward("bf16", 3 * count, count, "ordinary").reshape(3, count)
        sums = ordered_sum(stand_in.asarray(rows), "bf16", "pairwise", accumulator=accumulator)
        expected = [oracle.total(row, "bf16", "pairwise", accumulator) for row in rows]
        oracle.assert_same_bits(stand_in.asnumpy(sums), expected)


@pytest.fixture
def small(monkeypatch):
    """The whole hardware check, at sizes that suit a CPU."""

    def first_pass(convert, xp):
        return islice(sweep(convert, xp), 1)

    monkeypatch.setattr(benchmarks, "ELEMENTS", 2**12)
    monkeypatch.setattr(benchmarks, "MATRIX_SIDE", 20)
    monkeypatch.setattr(benchmarks, "sweep", first_pass)
    monkeypatch.setattr(bit_checks, "sweep", first_pass)
    monkeypatch.setattr(observations, "ROW_LENGTH", 32)


@pytest.mark.slow
def test_the_gpu_command_keeps_the_promise_and_saves_a_record(
    stand_in, small, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "floatlab-gpu.json").write_text("an earlier record")
    assert main(["gpu"]) == 0
    record = read_gpu_record((tmp_path / "floatlab-gpu-2.json").read_text())
    assert [(check.cases, check.failures) for check in record.checks] == [
        (40, []),
        (420, []),
        (273, []),
        (41, []),
        (9, []),
        (6, []),
        (4, []),
    ]
    assert record.habits.subnormal_times_one == 0
    assert "the same in all 420 cases" in capsys.readouterr().out
    assert (tmp_path / "floatlab-gpu.json").read_text() == "an earlier record"


def test_the_promise_check_notices_flushing(stand_in, monkeypatch):
    monkeypatch.setattr(arrays, "FP32", type("Flushed", (), {"smallest_subnormal": 0.0}))
    assert (
        "round_to fp32 from float32"
        in bit_checks.check_group("rounding and closeness", stand_in).failures
    )


def test_a_wrong_order_on_the_card_makes_the_command_exit_1(
    stand_in, small, monkeypatch, tmp_path, capsys
):
    monkeypatch.setattr(bit_checks, "GROUPS", {"sums": lambda: islice(bit_checks.sum_cases(), 2)})
    monkeypatch.setattr(gpu_adder.GpuAdder, "chain", lambda self, terms: terms.sum(axis=0))
    assert main(["gpu", "--out", str(tmp_path / "record.json")]) == 1
    assert "DIFFERENT in fp64 forward" in capsys.readouterr().out


@pytest.mark.slow
def test_the_sweep_runs_in_large_blocks_on_the_device(stand_in):
    *_, tally = islice(sweep(truncating, stand_in), 4)
    assert tally.wrong["overflow"] == 2 * 2**15
    assert tally.wrong["not-nearest"] > 0
    assert set(tally.wrong) == {"overflow", "tie", "not-nearest"}


@pytest.mark.slow
def test_commands_run_on_the_device(stand_in, capsys):
    for command in (["sum", "1e8", "1", "-1e8", "1"], ["mutants", "--format", "bf16"]):
        results = []
        for device in ("cpu", "gpu"):
            assert main([*command, "--json", "--device", device]) == 0
            results.append(json.loads(capsys.readouterr().out))
        assert results[0] == results[1]
