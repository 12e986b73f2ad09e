"""Runs one job: a generator in the library, whose reports are sent as they come."""

import io
import json
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stderr, redirect_stdout

from floatlab.sandbox.usercode import describe

Entry = Callable[..., Iterator[Mapping[str, object]]]
Send = Callable[[str], object]

MOST_PRINTED = 4000  # characters


def job_text(entry: Entry, request: Mapping[str, object]) -> str:
    """Return the JSON that makes `run_job` call `entry(**request)`."""
    return json.dumps({"entry": f"{entry.__module__}:{entry.__name__}", "arguments": request})


def run_job(text: str, send: Send, on_print: Send = lambda printed: None) -> None:
    """Send each report as JSON, with all that has been printed. The last says done or stopped.

    `on_print` gets the output between reports, so that it outlives a run that hangs.
    """
    job, output = json.loads(text), _CappedOutput(on_print)

    def tell(report: Mapping[str, object]) -> None:
        send(json.dumps({**report, "printed": output.getvalue()}))

    with redirect_stdout(output), redirect_stderr(output):
        try:
            for report in pkgutil.resolve_name(job["entry"])(**job["arguments"]):
                tell(report)
                if report.get("done"):
                    return
        except MemoryError:
            tell({"stopped": "memory"})
        except (Exception, SystemExit) as error:
            tell({"stopped": "crash", "reason": describe(error, ())[0]})
        else:
            tell({"done": True})


class _CappedOutput(io.StringIO):
    """Keeps only the first `MOST_PRINTED` characters."""

    def __init__(self, on_print: Send) -> None:
        super().__init__()
        self._on_print = on_print

    def write(self, text: str) -> int:
        if super().write(text[: MOST_PRINTED - self.tell()]):
            self._on_print(self.getvalue())
        return len(text)
