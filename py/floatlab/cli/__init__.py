"""The `floatlab` command. It exits 0 when good, 1 when a comparison failed, 2 on bad input."""

import argparse
import io
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from floatlab import __version__
from floatlab.cli import compare, converter, gpu, mutants, mutate, site, speedup, summation, timing
from floatlab.cli.common import DISAMBIGUATING_OPTIONS, Commands
from floatlab.errors import AmbiguousError, InputError, SetupError
from floatlab.i18n import _

_NEGATIVE_NUMBER = re.compile(r"-(\d|\.\d|inf|nan|∞)", re.IGNORECASE)


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe has no × or →
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # argparse takes -1e8 for an option, unless it starts with a space.
        arguments = _parser().parse_args(
            [f" {w}" if _NEGATIVE_NUMBER.match(w) else w for w in words]
        )
        status: int | None = arguments.run(arguments)
    except UnicodeDecodeError:
        print(_("floatlab: the input is not UTF-8 text; save it as that"), file=sys.stderr)
        return 2
    except AmbiguousError as error:
        message = _("floatlab: {error}; or say which with one of {options}")
        print(
            message.format(error=error, options=DISAMBIGUATING_OPTIONS[error.hint]), file=sys.stderr
        )
        return 2
    except (InputError, SetupError, OSError) as error:
        print(f"floatlab: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status or 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def _parser() -> _Parser:
    top = _Parser(prog="floatlab", description=_("Is that difference rounding or a bug?"))
    top.add_argument("--version", action="version", version=__version__)
    commands = Commands(top)
    for module in (compare, mutants, mutate, speedup, timing, summation, converter, gpu, site):
        module.add_commands(commands)
    return top
