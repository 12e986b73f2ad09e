"""Explains a differential test's result: errors by layer, routes, and usable tolerances."""

import inspect
from collections.abc import Iterable

import numpy as np

from floatlab.floats.arrays import Array
from floatlab.floats.closeness import Tolerances, isclose, least_atol
from floatlab.model.engine import mix_experts
from floatlab.mutation.runs import Setup
from floatlab.mutation.versions import FIRST_VERSIONS, Version


def patches_the_merge(version: Version) -> bool:
    """Whether the bug lies in `mix_experts`, the one function that the unit tests call."""
    function = inspect.getsource(mix_experts)
    replaced = (version.patch.original[start:end] for start, end, _new in version.patch.edits)
    return any(old in function for old in replaced)


def largest_error(version: Version, setup: Setup) -> float:
    return least_atol(setup.output(version).logits, setup.output(None).logits, rtol=0.0)


def layer_errors(version: Version, setup: Setup) -> Array:
    """The largest difference from the reference after each layer."""
    errors: Array = abs(setup.output(version).hidden - setup.output(None).hidden).max(axis=(1, 2))
    return errors


def first_broken_layer(version: Version, setup: Setup, tolerances: Tolerances) -> int | None:
    actual, expected = setup.output(version).hidden, setup.output(None).hidden
    close = isclose(actual, expected, rtol=tolerances[0], atol=tolerances[1]).all(axis=(1, 2))
    return None if close.all() else int(close.argmin())


def changed_routes(version: Version, setup: Setup) -> list[int]:
    """The layers in which some token went to other experts than in the reference."""
    actual, expected = (np.sort(setup.output(each).routes) for each in (version, None))
    layers: list[int] = np.flatnonzero((actual != expected).any(axis=(1, 2))).tolist()
    return layers


def atol_window(
    setup: Setup, rtol: float, versions: Iterable[Version] = FIRST_VERSIONS.values()
) -> tuple[float, float]:
    """The least atol with no false alarm, and the atol below which every bug is caught.

    A bug that changes no logit is left out, since no tolerance could catch it.
    """
    return atol_windows(setup, [rtol], versions)[0]


def atol_windows(
    setup: Setup, rtols: Iterable[float], versions: Iterable[Version]
) -> list[tuple[float, float]]:
    expected = setup.output(None).logits
    seen = [v for v in versions if not v.is_bug or largest_error(v, setup)]
    correct, buggy = (
        [setup.output(v).logits for v in seen if v.is_bug == is_bug] for is_bug in (False, True)
    )
    return [
        (
            max(least_atol(logits, expected, rtol) for logits in correct),
            min(least_atol(logits, expected, rtol) for logits in buggy),
        )
        for rtol in rtols
    ]


def worst_elements(
    actual: Array, expected: Array, agrees: Array, count: int
) -> list[tuple[int, ...]]:
    """The indices of the largest differences, those that failed first."""
    ranked = np.lexsort((-abs(actual - expected).ravel(), agrees.ravel()))[:count]
    return [tuple(map(int, np.unravel_index(index, actual.shape))) for index in ranked]
