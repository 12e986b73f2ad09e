"""`floatlab sum`, `floatlab sweep` and `floatlab gpu`."""

import sys
from dataclasses import asdict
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
from floatlab.experiments.converters import CONVERTERS
from floatlab.experiments.sweep import KINDS, sweep
from floatlab.floats.arrays import Array, namespace_for, to_host
from floatlab.floats.formats import FORMATS, format_named
from floatlab.floats.orders import ORDERS, order_named
from floatlab.floats.summation import ordered_sum
from floatlab.floats.text import MAX_CHARACTERS, brief, check_list_size, show
from floatlab.i18n import _, listing, titled
from floatlab.records import unused_path


def add_commands(commands: Commands) -> None:
    option = commands.add(
        "sum", _add_up, _("add numbers in a format and order"), json=True, device=True
    )
    option("numbers", nargs="*", help=_("by default, read from standard input"))
    option("--file", type=Path, help=_("read the numbers from a text file"))
    option("--column", metavar="HEADING", help=_("add this column of a table alone"))
    option(
        "--format", default="fp32", help=_("{names}; default fp32").format(names=listing(FORMATS))
    )
    option("--order", help=_("{names}; default all").format(names=listing(ORDERS)))
    option("--accumulator", help=_("the format of the additions; default --format"))
    option("--lanes", type=int, default=32, help=_("of the strided order; default 32"))
    option("--seed", type=int, default=0, help=_("of the shuffled order"))
    add_text_options(option)

    option = commands.add(
        "sweep",
        _exhaustive,
        _("test an FP32-to-BF16 converter on all 2^32 inputs"),
        json=True,
        device=True,
    )
    option("converter", nargs="?", type=str.lower, choices=CONVERTERS, default="right")

    option = commands.add(
        "gpu", _gpu, _("check a GPU's bits, watch its habits, time it, and save a record")
    )
    option(
        "--out", type=Path, help=_("default floatlab-gpu.json, or a numbered name if that exists")
    )
    option("--json", action="store_true", help=_("print the record"))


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
    """What is left out of them is said on standard error."""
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


def _exhaustive(arguments: Arguments) -> int:
    *_earlier, tally = sweep(
        CONVERTERS[arguments.converter].convert, namespace_for(arguments.device)
    )
    if arguments.json:
        by_kind = {kind: tally.wrong[kind] for kind in KINDS}
        examples = [asdict(example) for example in tally.examples]
        print_json(
            {
                "converter": arguments.converter,
                "tested": tally.tested,
                "wrong": tally.wrong.total(),
                "by_kind": by_kind,
                "examples": examples,
            }
        )
    else:
        print(
            _("{tested:,} inputs tested, {wrong:,} wrong").format(
                tested=tally.tested, wrong=tally.wrong.total()
            )
        )
        for kind, count in tally.wrong.items():
            print("\n" + titled(f"{count:,}", KINDS[kind]))
            line = _("  0x{pattern:08X} ({value}) gave {actual}, not {expected}")
            for each in (example for example in tally.examples if example.kind == kind):
                print(
                    line.format(
                        pattern=each.pattern,
                        value=brief(each.value, 9),
                        actual=show(each.actual),
                        expected=show(each.expected),
                    )
                )
    return 1 if tally.wrong else 0


def _gpu(arguments: Arguments) -> int:
    from floatlab.gpu.hardware_check import run_hardware_check
    from floatlab.gpu.record import SIGNATURE
    from floatlab.gpu.report import report_sections
    from floatlab.saving import check_output, save

    cupy = namespace_for("gpu")
    check_output(arguments.out or unused_path("floatlab-gpu"), SIGNATURE)  # before the long run
    record = run_hardware_check(cupy, lambda step: print(step, file=sys.stderr))
    path = arguments.out or unused_path("floatlab-gpu")
    save(path, record.to_json(), SIGNATURE)
    if arguments.json:
        print(record.to_json(), end="")
    else:
        print(record.device)
        for section, rows in report_sections(record).items():
            print(f"\n{section}")
            print_table([["", *row] for row in rows])
    print(_("Saved {path}").format(path=path), file=sys.stderr)
    return 0 if record.bits_match else 1
