"""The options of `floatlab speedup`. Its work is imported only when it is asked for."""

from floatlab.cli.common import Arguments, Commands, add_text_options
from floatlab.i18n import _


def add_commands(commands: Commands) -> None:
    option = commands.add(
        "speedup", _speedup, _("say whether two sets of timings differ beyond noise"), json=True
    )
    option(
        "files",
        metavar="BEFORE AFTER",
        nargs="*",
        help=_(
            "lists of timings, or hyperfine, pytest-benchmark or llama-bench JSON; - is stdin; "
            "one file is enough if it holds both"
        ),
    )
    for side in ("before", "after"):
        option(
            f"--{side}",
            action="extend",
            nargs="+",
            default=[],
            metavar="FILE",
            help=_("several files for this side, each from its own process, to measure drift"),
        )
    option(
        "--name",
        action="append",
        default=[],
        help=_("the benchmark to compare, or part of its name; give it twice for two names"),
    )
    option("--all", action="store_true", help=_("with --json, print a list of every benchmark"))
    for numbers, summary in (
        ("rates", _("the numbers are rates, whatever the file says: higher is better")),
        ("times", _("the numbers are times, whatever the file says: lower is better")),
    ):
        option(f"--{numbers}", action="store_true", help=summary)
    option(
        "--threshold",
        metavar="PERCENT",
        help=_("the least change that counts; default 10, or 0 with several files a side"),
    )
    option("--column", help=_("the heading of a table's column of timings"))
    add_text_options(option)


def _speedup(arguments: Arguments) -> int:
    from floatlab.cli import speedup_run

    return speedup_run.run_speedup(arguments)
