"""The suggested test of a formula, as JSON: for the page's own Python, or from the sandbox."""

import inspect
from collections.abc import Iterator
from typing import Any

from floatlab.compare.work import Work
from floatlab.errors import InputError
from floatlab.experiments.formulas.cases import Case
from floatlab.mutation.advice import suggestion_steps
from floatlab.sandbox.usercode import describe, error_text


def advise(case: Case) -> Work[dict[str, Any]]:
    """Return the `advice` and the parameters' `defaults`, or else the formula's `problem`."""
    try:
        function, arguments = case.load()
        advice = yield from suggestion_steps(
            function,
            *arguments,
            format=case.format,
            accumulator=case.accumulator,
            mode=case.mode,
            seed=case.seed,
        )
    except InputError as error:
        return {"problem": error_text(error)}
    except (Exception, SystemExit) as error:
        return {"problem": describe(error, ())[0]}
    parameters = list(inspect.signature(function).parameters.values())[: len(arguments)]
    defaults = {each.name: repr(each.default) for each in parameters}
    return {"advice": advice.to_json(), "defaults": defaults}


def reports(**case: Any) -> Iterator[dict[str, object]]:
    """The sandbox's job. Each report shows that the runs are still going on."""
    work = advise(Case(**case))
    try:
        while True:
            yield {"fraction": next(work)}
    except StopIteration as finished:
        yield {"answer": finished.value, "done": True}
