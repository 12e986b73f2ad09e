"""What every command shares: how it is declared, and how it prints."""

import argparse
from collections.abc import Callable

from floatlab.floats.arrays import DEVICES
from floatlab.i18n import _
from floatlab.jsontext import json_text

Arguments = argparse.Namespace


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
        """Gives the function that adds the command's own options."""
        parser = self.parsers.add_parser(name, help=summary, description=summary)
        parser.set_defaults(run=run)
        if json:
            parser.add_argument("--json", action="store_true", help=_("print JSON"))
        if device:
            parser.add_argument("--device", type=str.lower, choices=DEVICES, default="cpu")
        return parser.add_argument


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_json(data: object) -> None:
    print(json_text(data))
