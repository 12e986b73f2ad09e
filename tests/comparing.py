"""A short way to a whole report, for the workbench's tests."""

from floatlab.apps.compare.saved_report import report_content
from floatlab.apps.kit.views import Views
from floatlab.compare.measure.tolerance import Settings
from floatlab.compare.report import compare
from floatlab.compare.request import Request
from floatlab.compare.work import finish
from floatlab.readers import read_text
from floatlab.readers.tensors import Source

VIEWS = Views()  # building the figures takes far longer than filling them


def source_of(values, name="x"):
    """Text is read as if it were pasted."""
    if values is None:
        return None
    return read_text(values) if isinstance(values, str) else Source.from_object(name, values)


def report_on(
    actual, expected, *, rule="torch", rtol=None, atol=None, format=None, equal_nan=False, **more
):
    """Its JSON. The page is drawn too, so that every test also shows that it can be."""
    sources = {role: source_of(more.pop(role, None), role) for role in ("reference", "targets")}
    for role in ("good", "bad"):
        sources[role] = [source_of(each, f"{role}{n}") for n, each in enumerate(more.pop(role, []))]
    settings = Settings.of(rule, rtol, atol, format, equal_nan)
    request = Request(source_of(actual), source_of(expected), settings, **sources, **more)
    report = finish(compare(request))
    assert report_content(report, VIEWS)
    return report.to_json()


def evidence_on(actual, expected, **options):
    """The answer, and its evidence as one text."""
    verdict = report_on(actual, expected, **options)["verdict"]
    return verdict["answer"], " ".join(verdict["evidence"])
