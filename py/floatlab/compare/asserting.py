"""The assertion for users' own test suites."""

from floatlab.compare.measure.metrics import scalar
from floatlab.compare.measure.tolerance import Settings
from floatlab.compare.report import compare
from floatlab.compare.request import FAIL_ON, Request
from floatlab.compare.summary import diagnosis
from floatlab.compare.work import finish
from floatlab.errors import look_up
from floatlab.floats.formats import Format
from floatlab.readers.tensors import ShapeError, Source


def assert_close(
    actual: object,
    expected: object,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    rule: str = "torch",
    format: str | Format | None = None,
    equal_nan: bool = False,
    reference: object = None,
    fail_on: str | None = None,
) -> None:
    """Raises AssertionError, with a diagnosis, unless every value is close.

    The sides are NumPy, CuPy or CPU PyTorch arrays, or mappings or tuples of them. Their shapes
    must be equal. A tolerance of None is the rule's default at `format`, or else at the narrower
    dtype; integers must be equal. `format` is the narrowest that the computation uses, and
    `reference` is the same computation in higher precision: both sharpen the diagnosis.

    `fail_on="bug"` raises by the verdict and not by the tolerance, "doubt" unless the verdict is
    rounding, and "any" by the tolerance or a bug. The default is "tolerance", or "any" if there
    is a reference. By the verdict, a side that is several times less accurate also fails.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    fail_on = fail_on or ("tolerance" if reference is None else "any")
    request = Request(
        Source.from_object("actual", actual, expected),
        Source.from_object("expected", expected, actual),
        Settings.of(rule, rtol, atol, format, equal_nan),
        None if reference is None else Source.from_object("reference", reference, actual, expected),
        fail_on=look_up(fail_on, FAIL_ON, "fail_on"),
    )
    try:
        if request.fail_on == "tolerance" and _passes(request):
            return
        report = finish(compare(request, thorough=False))
    except ShapeError as error:
        raise AssertionError(str(error)) from None
    if not report.passed:
        raise AssertionError("\n".join(diagnosis(report)))


def _passes(request: Request) -> bool:
    """A fast check that skips the diagnosis. It is False for named tensors, which need a report."""
    if {*request.actual.loaders, *request.expected.loaders} != {""}:
        return False
    pair = request.pair("")
    tolerance = request.settings.tolerance_for(pair)
    return all(
        tolerance.clearly_passes(a, b)
        or not scalar(tolerance.failing(pair.block(start, a, b)).any())
        for start, a, b in pair.native_blocks()
    )
