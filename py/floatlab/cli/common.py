"""Helpers that the commands share, for declaring options and for printing."""

import argparse
import textwrap
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING

from floatlab.floats.arrays import DEVICES
from floatlab.floats.notation import DECIMALS
from floatlab.i18n import FULL_WIDTH_STOPS, _, padded, width
from floatlab.jsontext import json_text

if TYPE_CHECKING:
    from floatlab.readers.hints import Hints

Arguments = argparse.Namespace

# The options that settle an AmbiguousError, by its hint.
DISAMBIGUATING_OPTIONS = {
    "decimal": "--decimal point, --decimal comma, --decimal thousands",
    "header": "--header, --no-header",
    "index": "--index, --no-index",
}


class Commands:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self.parsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        self,
        name: str,
        run: Callable[[Arguments], int | None],
        summary: str,
        json: bool = False,
        device: bool = False,
    ) -> Callable[..., object]:
        """Declare a command. Returns the `add_argument` of its parser."""
        parser = self.parsers.add_parser(name, help=summary, description=summary)
        parser.set_defaults(run=run)
        if json:
            parser.add_argument("--json", action="store_true", help=_("print JSON"))
        if device:
            parser.add_argument("--device", type=str.lower, choices=DEVICES, default="cpu")
        return parser.add_argument


def add_text_options(option: Callable[..., object]) -> None:
    """Add the options that resolve ambiguous text."""
    option(
        "--decimal",
        type=str.lower,
        choices=DECIMALS,
        help=_("the decimal mark; with thousands, it is a point and commas group the digits"),
    )
    either = argparse.BooleanOptionalAction
    option("--header", action=either, help=_("whether a first row of numbers is the headings"))
    option("--index", action=either, help=_("whether a first column of numbers names the rows"))


def text_hints(arguments: Arguments) -> "Hints":
    from floatlab.readers.hints import Hints

    return Hints(decimal=arguments.decimal, header=arguments.header, index=arguments.index)


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(padded, row, widths)).rstrip())


def wrapped(text: str, indent: str = "") -> str:
    """Wrap to 100 columns. Chinese has no spaces, and may break anywhere but before punctuation."""

    def second_column(character: str, following: str) -> str:
        return "" if width(character) < 2 else "\0" if following in FULL_WIDTH_STOPS else "\v"

    lines = textwrap.fill(
        "".join(c + second_column(c, following) for c, following in pairwise(text + " ")),
        100,
        initial_indent=indent,
        subsequent_indent=" " * len(indent),
        break_long_words=False,
        break_on_hyphens=False,
        replace_whitespace=False,
    )
    return lines.replace("\0", "").replace("\v", "")


def print_json(data: object) -> None:
    print(json_text(data))
