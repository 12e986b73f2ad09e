"""`floatlab sum`: adds numbers in a format, in one order or in all."""

import sys
from pathlib import Path

from floatlab.cli.common import (
    Arguments,
    Commands,
    add_text_options,
    print_json,
    print_table,
    text_hints,
)
from floatlab.errors import InputError
from floatlab.floats.arrays import Array, namespace_for, to_host
from floatlab.floats.formats import NAMED_FORMATS, format_named
from floatlab.floats.orders import ORDERS, order_named
from floatlab.floats.summation import ordered_sum
from floatlab.floats.text import MAX_CHARACTERS, check_list_size, show
from floatlab.i18n import _, listing, titled


def add_commands(commands: Commands) -> None:
    option = commands.add(
        "sum", _add_up, _("add numbers in a format and order"), json=True, device=True
    )
    option("numbers", nargs="*", help=_("by default, read from standard input"))
    option("--file", type=Path, help=_("read the numbers from a text file"))
    option("--column", metavar="HEADING", help=_("add this column of a table alone"))
    option(
        "--format",
        default="fp32",
        help=_("{names}; default fp32").format(names=listing([*NAMED_FORMATS, "eXmY"])),
    )
    option("--order", help=_("{names}; default all").format(names=listing(ORDERS)))
    option("--accumulator", help=_("the format of the additions; default --format"))
    option("--lanes", type=int, default=32, help=_("of the strided order; default 32"))
    option("--seed", type=int, default=0, help=_("of the shuffled order"))
    add_text_options(option)


def _add_up(arguments: Arguments) -> None:
    xp, format = namespace_for(arguments.device), format_named(arguments.format)
    orders = [order_named(arguments.order).name] if arguments.order is not None else list(ORDERS)
    options = {name: getattr(arguments, name) for name in ("accumulator", "lanes", "seed")}
    values = xp.asarray(_numbers_to_add(arguments))
    sums = {
        order: float(to_host(ordered_sum(values, format, order, **options))) for order in orders
    }
    accumulator = format_named(arguments.accumulator or format).name
    if "numpy" in orders and accumulator not in ("fp32", "fp64"):
        print(titled("numpy", ORDERS["numpy"].summary), file=sys.stderr)
    if arguments.json:
        print_json(
            {"format": format.name, "accumulator": accumulator, "count": len(values), "sums": sums}
        )
    elif arguments.order:
        print(show(*sums.values()))
    else:
        print_table([[order, show(total)] for order, total in sums.items()])


def _numbers_to_add(arguments: Arguments) -> Array:
    """Read the numbers, and report on standard error what was taken for labels."""
    from floatlab.readers.lists import read_numbers

    if not (text := _numbers_text(arguments)).strip():
        raise InputError(_("no numbers were given; try: floatlab sum 1e8 1 -1e8 1"))
    table = read_numbers(text, text_hints(arguments), column=arguments.column)
    for note in table.notes:
        print(titled("floatlab", note), file=sys.stderr)
    return table.numbers


def _numbers_text(arguments: Arguments) -> str:
    from floatlab.readers.encoding import decode_text
    from floatlab.readers.files import read_all

    if arguments.file and arguments.numbers:
        raise InputError(_("give numbers or --file, not both"))
    is_typing = sys.stdin is not None and sys.stdin.isatty()
    if not arguments.file and arguments.numbers != ["-"] and (arguments.numbers or is_typing):
        return " ".join(map(str.strip, arguments.numbers))
    data = read_all(arguments.file or "-", most := 2 * MAX_CHARACTERS + 2)  # as UTF-16
    check_list_size(characters=len(data) * (len(data) > most))
    return decode_text(data)
