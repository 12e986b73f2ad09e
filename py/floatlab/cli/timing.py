"""The options of `floatlab timing`. Its work is imported only when it is asked for."""

from pathlib import Path

from floatlab.cli.common import Arguments, Commands
from floatlab.i18n import _
from floatlab.timing import PAIRS
from floatlab.timing.sins import SINS


def add_commands(commands: Commands) -> None:
    summary = _("time a small decoder with and without its KV cache, and save the raw record")
    option = commands.add("timing", _timing, summary, json=True, device=True)
    option("--pairs", type=int, help=_("after the warm-up; default {n}").format(n=PAIRS))
    option(
        "--sin",
        action="append",
        default=[],
        type=str.lower,
        choices=SINS,
        help=_("break the protocol in this way; may be repeated"),
    )
    option("--out", type=Path, help=_("a new file; default floatlab-timing.json, or numbered"))
    option("--load", type=Path, help=_("run nothing: recompute a saved record's summary"))


def _timing(arguments: Arguments) -> int:
    from floatlab.cli import timing_run

    return timing_run.run_timing(arguments)
