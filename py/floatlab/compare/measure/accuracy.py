"""Each side's error against the same computation in higher precision."""

from dataclasses import dataclass

from floatlab.compare.measure.metrics import Errors, safe_ratio, scalar
from floatlab.compare.measure.pair import Pair
from floatlab.compare.work import Work, subtask
from floatlab.errors import InputError
from floatlab.i18n import _
from floatlab.readers.alignment import aligned
from floatlab.readers.tensors import Tensor


@dataclass(frozen=True)
class Accuracy:
    actual: Errors
    expected: Errors

    @property
    def ratio(self) -> float:
        lengths = self.actual.error_length, self.expected.error_length
        return safe_ratio(*lengths) if any(lengths) else 1.0

    def to_json(self) -> dict[str, object]:
        sides = {"actual": self.actual.to_json(), "expected": self.expected.to_json()}
        return {**sides, "ratio": self.ratio}


def aligned_reference(pair: Pair, reference: Tensor) -> Tensor:
    """The reference in the pair's shape and order."""
    try:
        return aligned(reference, pair.expected)[0]
    except InputError as error:
        raise InputError(_("the reference: {error}").format(error=error)) from None


def accuracy_of(pair: Pair, reference: Tensor) -> Work[Accuracy]:
    actual = yield from subtask(_errors_of(Pair(pair.actual, reference, xp=pair.xp)), 0, 0.5)
    expected = yield from subtask(_errors_of(Pair(pair.expected, reference, xp=pair.xp)), 0.5, 0.5)
    return Accuracy(actual, expected)


def _errors_of(pair: Pair) -> Work[Errors]:
    errors = Errors()
    for block in pair.blocks():
        errors.add_gaps(block.gaps, block.sizes)
        if block.special is not None:
            errors.count -= int(scalar(pair.xp.count_nonzero(block.special)))
        yield block.start / pair.size
    return errors
