"""The assertion for users' own test suites."""

from floatlab.compare.metrics import scalar
from floatlab.compare.report import Request, compare
from floatlab.compare.scan import Settings
from floatlab.compare.words import diagnosis
from floatlab.compare.work import finish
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
) -> None:
    """Raises AssertionError, with a diagnosis, unless every value is close.

    The sides are NumPy, CuPy or CPU PyTorch arrays, or mappings or tuples of them. Their shapes
    must be equal. A tolerance of None is the rule's default at `format`, or else at the narrower
    dtype; integers must be equal. `format` is the narrowest that the computation uses, and
    `reference` is the same computation in higher precision: both sharpen the diagnosis.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    request = Request(
        Source.holding("actual", actual, expected),
        Source.holding("expected", expected, actual),
        Settings.of(rule, rtol, atol, format, equal_nan),
        None if reference is None else Source.holding("reference", reference, actual, expected),
    )
    try:
        if passes(request):
            return
        report = finish(compare(request, thorough=False))
    except ShapeError as error:
        raise AssertionError(str(error)) from None
    if not report.passed:
        raise AssertionError("\n".join(diagnosis(report)))


def passes(request: Request) -> bool:
    """Most assertions hold, and need no diagnosis. Named tensors take the long way."""
    if {*request.actual.loaders, *request.expected.loaders} != {""}:
        return False
    pair = request.pair("")
    tolerance = request.settings.tolerance_for(pair)
    return all(
        tolerance.clearly_passes(a, b)
        or not scalar(tolerance.failing(pair.block(start, a, b)).any())
        for start, a, b in pair.native_blocks()
    )
