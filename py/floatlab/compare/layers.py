"""Finds the layer of a dump at which the error starts, and those that only inherit it."""

from collections.abc import Sequence
from typing import NamedTuple

from floatlab.compare.comparison import Comparison
from floatlab.compare.findings import Weight, finding
from floatlab.compare.verdict import BUG, ROUNDING

_JUMP = 5  # times


class Jump(NamedTuple):
    tensor: Comparison
    before: float  # the largest error of the tensors before it


def largest_jump(tensors: Sequence[Comparison]) -> Jump | None:
    """The doubtful tensor whose error is furthest above all before it, and above one rounding."""
    found, most, before = None, float(_JUMP), 0.0
    for tensor in tensors:
        rise = tensor.error / max(before, tensor.precision.epsilon / 4)
        if rise > most and tensor.verdict.answer != ROUNDING:
            found, most = Jump(tensor, before), rise
        before = max(before, tensor.error)
    return found


def with_inherited_errors(tensors: list[Comparison], is_in_order: bool) -> list[Comparison]:
    """Excuse errors that grow gradually from a small legitimate one, such as a quantiser's."""
    excused, source = {}, None
    for tensor in tensors if is_in_order else sorted(tensors, key=lambda each: each.error):
        if tensor.verdict.answer == BUG:
            has_pattern = any(f.cause and f.weight is Weight.SIGN for f in tensor.findings)
            if has_pattern or not (source and tensor.error <= _JUMP * source.error):
                break  # nothing from here on is inherited from a legitimate error
            excused[tensor] = tensor.with_findings(
                finding("inherited", Weight.EXCUSE, name=source.name)
            )
        if tensor.verdict.answer != ROUNDING and tensor.error > (source.error if source else 0):
            source = tensor
    return [excused.get(tensor, tensor) for tensor in tensors]
