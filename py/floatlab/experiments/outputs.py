"""Sample outputs for the compare page: small computations, correct and buggy."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from floatlab.compare.measure.tolerance import Settings
from floatlab.compare.request import Request
from floatlab.floats import seeded
from floatlab.floats.arrays import Array, Namespace
from floatlab.floats.rounding import round_to
from floatlab.floats.summation import ordered_sum
from floatlab.i18n import _, for_later
from floatlab.readers.tensors import Source
from floatlab.translated import Translated, cache_per_language

_ROWS, _TERMS, _COLUMNS = 24, 128, 48


@dataclass(frozen=True)
class Outputs:
    actual: object  # an array, or a mapping of names to arrays
    expected: object
    story: str
    good: dict[str, Array] = field(default_factory=dict)
    bad: dict[str, Array] = field(default_factory=dict)
    reference: Array | None = None
    targets: Array | None = None  # if the outputs are logits

    def request(self, settings: Settings | None = None, xp: Namespace | None = None) -> Request:
        def given(name: str, values: Array | None) -> Source | None:
            return None if values is None else Source.from_object(name, values)

        return Request(
            Source.from_object("actual", self.actual),
            Source.from_object("expected", self.expected),
            settings or Settings(),
            reference=given("reference", self.reference),
            good=[Source.from_object(*named) for named in self.good.items()],
            bad=[Source.from_object(*named) for named in self.bad.items()],
            logits=self.targets is not None,
            targets=given("targets", self.targets),
            xp=xp,
        )


def _matrix(rows: int, columns: int, seed: int) -> Array:
    return round_to(seeded.bell(rows * columns, seed).reshape(rows, columns), "fp32")


def _product(x: Array, w: Array, order: str = "pairwise", format: str = "fp32") -> Array:
    """x @ w.T as float32. The inputs are rounded to `format`, and the sums are made in FP32."""
    terms = round_to(x, format)[:, None] * round_to(w, format)
    return ordered_sum(terms, "fp32", order).astype(np.float32)


def _factors() -> tuple[Array, Array]:
    return 4 * _matrix(_ROWS, _TERMS, seed=1), _matrix(_COLUMNS, _TERMS, seed=2)


def _against_product(actual: Array, story: str) -> Outputs:
    """Pair it with the right product, and add good and bad outputs for calibration."""
    x, w = _factors()
    good = {order: _product(x, w, order) for order in ("reverse", "strided")}
    bad = {_("drops the last term"): _product(x[:, :-1], w[:, :-1])}
    return Outputs(actual, _product(x, w), story, good, bad)


def _tail() -> Outputs:
    x, w = _factors()
    actual = _product(x, w, "forward")
    actual[:, -4:] = _product(x[:, :-8], w[-4:, :-8], "forward")
    story = _("A matrix product in FP32, from a new kernel that treats its last columns apart.")
    return _against_product(actual, story)


def _reordered() -> Outputs:
    story = _("A matrix product in FP32, added up in two orders. Both are right.")
    return _against_product(_product(*_factors(), "forward"), story)


def _narrow() -> Outputs:
    x, w = _factors()
    actual = round_to(_product(x, w, format="bf16"), "bf16").astype(np.float32)
    return Outputs(
        actual, _product(x, w), _("A BF16 product that was saved as FP32, against FP32.")
    )


def _hidden_tf32() -> Outputs:
    x, w = _factors()
    story = _("Both are FP32 files, but one library rounded its inputs to TF32, as GPUs may.")
    return Outputs(_product(x, w, format="tf32"), _product(x, w), story)


def _transposed() -> Outputs:
    x, w = _factors()
    story = _("A product that was written column by column, and read row by row.")
    return Outputs(_product(w, x, "forward").reshape(_ROWS, _COLUMNS), _product(x, w), story)


def _cancelling() -> Outputs:
    x, w = _factors()
    w = round_to(w - ordered_sum(w, "fp64", "exact")[:, None] / _TERMS, "fp32")
    x = round_to(1000 + x / 1000, "fp32")
    story = _("Sums that cancel almost wholly, in two orders, with the FP64 result as reference.")
    reference = ordered_sum(x[:, None] * w, "fp64", "pairwise")
    return Outputs(_product(x, w, "forward"), _product(x, w, "reverse"), story, reference=reference)


def _layers() -> Outputs:
    def run(order: str, faulty: int | None) -> dict[str, Array]:
        x, dump = _matrix(8, _COLUMNS, seed=3), {}
        for layer in range(12):
            update = _product(np.maximum(x, 0), _matrix(_COLUMNS, _COLUMNS, 10 + layer) / 16, order)
            x = round_to(x + update, "fp32").astype(np.float32)
            x = dump[f"layer.{layer}"] = np.roll(x, 1, axis=0) if layer == faulty else x
        return dump

    story = _("The output of every layer of a small network, from two implementations.")
    return Outputs(run("forward", faulty=9), run("pairwise", faulty=None), story)


def _logits() -> Outputs:
    x, w = _matrix(128, 32, seed=4), _matrix(96, 32, seed=5) / 2
    expected = _product(x, w)
    actual = round_to(expected, "bf16").astype(np.float32)
    targets = (expected + 2 * _matrix(128, 96, seed=6)).argmax(axis=1)
    story = _("The logits of a random output layer at 128 positions, kept in BF16 or in FP32.")
    return Outputs(actual, expected, story, targets=targets)


@dataclass(frozen=True)
class Example:
    _label: str
    build: Callable[[], Outputs]

    label = Translated()


SAMPLES = {
    "tail": Example(for_later("New kernel"), _tail),
    "reordered": Example(for_later("Reordered"), _reordered),
    "bf16": Example(for_later("BF16"), _narrow),
    "tf32": Example(for_later("Two FP32 files"), _hidden_tf32),
    "transposed": Example(for_later("Scrambled"), _transposed),
    "cancelling": Example(for_later("Cancelling"), _cancelling),
    "layers": Example(for_later("Layer dump"), _layers),
    "logits": Example(for_later("Logits"), _logits),
}


@cache_per_language
def sample(name: str) -> Outputs:
    return SAMPLES[name].build()
