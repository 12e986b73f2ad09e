import re

import numpy as np
import pytest

from floatlab.errors import InputError
from floatlab.floats.formats import FP64
from floatlab.model import weights


@pytest.fixture
def load(tmp_path, monkeypatch):
    """The model's own loader, on its own file with some tensors changed; None removes one."""
    with np.load(weights.FILE) as file:
        stored = dict(file)
    monkeypatch.setattr(weights, "FILE", tmp_path / "weights.npz")

    def changed(**changes):
        np.savez(weights.FILE, **{k: v for k, v in (stored | changes).items() if v is not None})
        return weights.trained_weights.__wrapped__(FP64)

    return changed


def test_a_quantised_tensor_is_its_codes_times_its_scales(load):
    loaded = load(head=np.full((16, 96), -3, np.int8), head_scale=np.arange(16.0)[:, None])
    assert loaded["head"][:, 5].tolist() == [-3 * row for row in range(16)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"attention_in": np.zeros((12, 16, 12))},
            "attention_in has the shape (12, 16, 12), and (12, 16, 48) is required",
        ),
        ({"head": np.zeros((96, 16))}, "head has the shape (96, 16), and (16, 96) is required"),
        ({"ngram_scale": np.ones(16)}, "ngram_scale has the shape (16,), and (8191, 1) is"),
        ({"ngram_scale": None}, "ngram_scale is missing, and (8191, 1) is required"),
        ({"router": None}, "router is missing, and (48, 16, 4) is required"),
        ({"offsets": np.zeros(3)}, "offsets has the shape (3,), and nothing reads it"),
    ],
)
def test_loading_names_a_tensor_that_does_not_fit(load, changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(**changes)
