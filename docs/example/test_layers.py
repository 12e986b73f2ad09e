"""Tests that look reasonable. `floatlab mutate layers.py test_layers.py` finds their gaps."""

import numpy as np
import pytest
from layers import attention, descend, layer_norm, moving_average, softmax, square_root


@pytest.fixture
def batch():
    return np.random.default_rng(0).normal(size=(3, 4))


def test_softmax_is_positive(batch):
    assert (softmax(batch) > 0).all()


def test_softmax_adds_up_to_one(batch):
    np.testing.assert_allclose(softmax(batch).sum(axis=1), 1)


def test_layer_norm_has_mean_0_and_variance_1(batch):
    np.testing.assert_allclose(layer_norm(batch).mean(axis=1), 0, atol=1e-6)
    np.testing.assert_allclose(layer_norm(batch).var(axis=1), 1, atol=1e-3)


def test_the_first_token_attends_only_to_itself(batch):
    np.testing.assert_allclose(attention(batch, batch, batch)[0], batch[0])


@pytest.mark.parametrize(("window", "expected"), [(1, [1, 2, 6]), (2, [1.5, 4])])
def test_moving_average(window, expected):
    assert moving_average(np.array([1.0, 2.0, 6.0]), window).tolist() == expected


def test_descent_finds_the_minimum():
    found = descend(lambda x: 2 * (x - 3), np.zeros(2), rate=0.1, momentum=0.5, steps=100)
    assert found == pytest.approx([3, 3])


def test_square_root():
    assert square_root(np.array([0.25, 2.0])) == pytest.approx([0.5, 2**0.5])
