import json

import ml_dtypes
import numpy as np
import pytest

from floatlab import assert_close
from floatlab.cli import main

EXPECTED = np.random.default_rng(0).standard_normal((40, 50)).astype("f4")
EXPECTED[:, 7] *= 100
EXPECTED[0, :3] = 1e-40, -np.inf, 0


def rounded(data):
    """Sums may differ in their last bits between the devices."""
    return json.loads(json.dumps(data), parse_float=lambda text: f"{float(text):.9g}")


@pytest.mark.parametrize("kind", ["tail", "nan", "integers", "text"])
def test_the_command_reports_the_same_on_both_devices(
    stand_in, tmp_path, monkeypatch, capsys, kind
):
    monkeypatch.chdir(tmp_path)
    expected = EXPECTED[1:].astype("i8") if kind == "integers" else EXPECTED
    actual = expected.copy()
    actual[-2:] = np.nan if kind == "nan" else 3
    actual[0, 0] = 0
    np.save("expected.npy", expected)
    np.save("good.npy", expected * 1.000001)
    with open("actual", "wb") as file:  # noqa: PTH123
        np.savetxt(file, actual, "%.4f") if kind == "text" else np.save(file, actual)
    reports = []
    for device in ("cpu", "gpu"):
        line = "compare actual expected.npy --reference good.npy --good good.npy --logits --json"
        assert main([*line.split(), "--rule", "math", "--device", device]) == 1
        reports.append(rounded(json.loads(capsys.readouterr().out)))
    assert reports[0] == reports[1]
    assert reports[0]["mismatched"] >= 90


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_assert_close_takes_device_arrays(stand_in, dtype):
    on_device = stand_in.asarray(EXPECTED.astype(dtype))
    assert_close(on_device, EXPECTED)
    with pytest.raises(AssertionError, match="reversed along axis 0"):
        assert_close(on_device[1:][::-1], stand_in.asarray(EXPECTED[1:]))
