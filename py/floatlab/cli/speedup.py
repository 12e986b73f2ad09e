"""The options of `floatlab speedup`. Its work is imported only when it is asked for."""

from floatlab.cli.kit import Arguments, Commands
from floatlab.i18n import _


def add_commands(commands: Commands) -> None:
    option = commands.add(
        "speedup", speedup, _("say whether two sets of timings differ beyond noise"), json=True
    )
    option(
        "before",
        metavar="BEFORE",
        help=_("a list of timings, or hyperfine, pytest-benchmark or llama-bench JSON; - is stdin"),
    )
    option("after", metavar="AFTER", nargs="?", help=_("not needed if BEFORE holds both"))
    option(
        "--name",
        action="append",
        default=[],
        help=_("the benchmark to compare, or part of its name; give it twice for two names"),
    )
    option("--all", action="store_true", help=_("with --json, print a list of every benchmark"))
    option("--rates", action="store_true", help=_("bare numbers are rates: higher is better"))


def speedup(arguments: Arguments) -> int:
    from floatlab.cli import speedup_run

    return speedup_run.speedup(arguments)
