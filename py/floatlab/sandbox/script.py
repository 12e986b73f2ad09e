"""The job behind "Run and edit": a text is run as a script, for what it prints."""

from collections.abc import Iterator

from floatlab.i18n import _, clauses
from floatlab.sandbox.usercode import describe, load

SCRIPT_FILE = "code.py"


def reports(code: str) -> Iterator[dict[str, object]]:
    """Say that the script has begun, and then give its error's text and line, if it has one."""
    yield {"began": True}
    try:
        load(code, SCRIPT_FILE)
    except (Exception, SystemExit) as error:
        message, _file, line = describe(error, [SCRIPT_FILE])
        if isinstance(error, FileNotFoundError):
            message = clauses([message, _("the sandbox cannot see your computer's files")])
        yield {"error": (message, line), "done": True}
