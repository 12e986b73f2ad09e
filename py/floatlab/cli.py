"""The `floatlab` command. It exits 0 when good, 1 when a comparison failed, 2 on bad input."""

import argparse
import itertools
import json
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NoReturn

from floatlab import __version__
from floatlab.errors import InputError, SetupError
from floatlab.experiments.converters import CONVERTERS
from floatlab.experiments.sweep import KINDS, sweep
from floatlab.floats.arrays import DEVICES, namespace_for, to_host
from floatlab.floats.formats import FORMATS, format_named
from floatlab.floats.orders import ORDERS, order_named
from floatlab.floats.summation import ordered_sum
from floatlab.floats.text import MOST_CHARACTERS, brief, parse_number, parse_numbers, show
from floatlab.i18n import _
from floatlab.mutation.runs import DEFAULT_TOLERANCES, Setup
from floatlab.mutation.styles import OUTCOMES, STYLES, mutation_table
from floatlab.mutation.versions import VERSIONS

Arguments = argparse.Namespace
NEGATIVE_NUMBER = re.compile(r"-(\d|\.\d|inf|nan|∞)", re.IGNORECASE)


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    try:
        # argparse takes -1e8 for an option, unless it starts with a space.
        arguments = parser().parse_args([f" {w}" if NEGATIVE_NUMBER.match(w) else w for w in words])
        status: int | None = arguments.run(arguments)
    except UnicodeDecodeError:
        print(_("floatlab: the input is not UTF-8 text; save it as that"), file=sys.stderr)
        return 2
    except (InputError, SetupError, OSError) as error:
        print(f"floatlab: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status or 0


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def parser() -> Parser:
    top = Parser(prog="floatlab", description=_("Is that difference rounding or a bug?"))
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, run: Callable[[Arguments], int | None], summary: str, computes: bool = False
    ) -> Callable[..., object]:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(run=run)
        if computes:
            sub.add_argument("--json", action="store_true", help=_("print JSON"))
            sub.add_argument("--device", type=str.lower, choices=DEVICES, default="cpu")
        return sub.add_argument

    option = command("serve", serve, _("serve the site on this machine"))
    option("--port", type=int, default=8000, help=_("default 8000; 0 picks a free one"))
    option(
        "--device",
        type=str.lower,
        choices=DEVICES,
        help=_("compute on a native server, not in the browser"),
    )

    option = command("build", build, _("write the static site to a folder"))
    option("folder", type=Path, metavar="DIR")

    option = command("sum", add_up, _("add numbers in a format and order"), computes=True)
    option("numbers", nargs="*", help=_("by default, read from standard input"))
    option("--file", type=Path, help=_("read the numbers from a UTF-8 text file"))
    option(
        "--format", default="fp32", help=_("{names}; default fp32").format(names=", ".join(FORMATS))
    )
    option("--order", help=_("{names}; default all").format(names=", ".join(ORDERS)))
    option("--accumulator", help=_("the format of the additions; default --format"))
    option("--lanes", type=int, default=32, help=_("of the strided order; default 32"))
    option("--seed", type=int, default=0, help=_("of the shuffled order"))

    option = command(
        "mutants", mutants, _("run the model's versions through five tests"), computes=True
    )
    option(
        "--format",
        default="fp32",
        help=_("{names}; default fp32").format(names=", ".join(DEFAULT_TOLERANCES)),
    )
    option("--order", default="pairwise", help=_("of the version 'reordered'; default pairwise"))
    option("--accumulator", help=_("the format of the additions; default --format"))
    option("--rtol", help=_("of diff-tolerant; the default depends on the format"))
    option("--atol", help=_("likewise"))
    option("--seed", type=int, default=0, help=_("of the prompt"))
    option(
        "--all",
        action="store_true",
        help=_("every version and test; these four and five are all there are"),
    )

    option = command(
        "sweep", exhaustive, _("test an FP32-to-BF16 converter on all 2^32 inputs"), computes=True
    )
    option("converter", nargs="?", type=str.lower, choices=CONVERTERS, default="right")

    option = command(
        "gpu", gpu, _("check a GPU's bits, watch its habits, time it, and save a record")
    )
    option(
        "--out", type=Path, help=_("default floatlab-gpu.json, or a numbered name if that exists")
    )
    option("--json", action="store_true", help=_("print the record"))
    return top


def serve(arguments: Arguments) -> None:
    if not 0 <= arguments.port < 2**16:
        raise InputError(_("a port is from 0 to 65535, not {port}").format(port=arguments.port))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so the served folder is removed
    if arguments.device:
        xp = namespace_for(arguments.device)
        from floatlab.bundle import native  # only here is Panel needed

        native.serve(arguments.port, xp, arguments.device)
    else:
        from floatlab.bundle import static

        static.serve(arguments.port)


def build(arguments: Arguments) -> None:
    from floatlab.bundle import static

    static.write_site(static.static_site(), arguments.folder)
    print(_("The site is in {folder}").format(folder=arguments.folder))


def add_up(arguments: Arguments) -> None:
    xp, format = namespace_for(arguments.device), format_named(arguments.format)
    orders = [order_named(arguments.order).name] if arguments.order is not None else list(ORDERS)
    options = {name: getattr(arguments, name) for name in ("accumulator", "lanes", "seed")}
    if not (text := numbers_text(arguments)).strip():
        raise InputError(_("no numbers were given; try: floatlab sum 1e8 1 -1e8 1"))
    values = xp.asarray(parse_numbers(text))
    sums = {
        order: float(to_host(ordered_sum(values, format, order, **options))) for order in orders
    }
    if arguments.json:
        accumulator = format_named(arguments.accumulator or format).name
        print_json(
            {"format": format.name, "accumulator": accumulator, "count": len(values), "sums": sums}
        )
    elif arguments.order:
        print(show(*sums.values()))
    else:
        print_table([[order, show(total)] for order, total in sums.items()])


def numbers_text(arguments: Arguments) -> str:
    if arguments.file and arguments.numbers:
        raise InputError(_("give numbers or --file, not both"))
    if arguments.file:
        with arguments.file.open(encoding="utf-8") as file:
            return str(file.read(MOST_CHARACTERS + 1))
    if arguments.numbers == ["-"] or not (arguments.numbers or sys.stdin.isatty()):
        return sys.stdin.read(MOST_CHARACTERS + 1)
    return " ".join(arguments.numbers)


def mutants(arguments: Arguments) -> None:
    rtol, atol = (
        None if text is None else parse_number(text) for text in (arguments.rtol, arguments.atol)
    )
    setup = Setup.of(
        arguments.format,
        arguments.order,
        arguments.accumulator,
        rtol,
        atol,
        seed=arguments.seed,
        xp=namespace_for(arguments.device),
    )
    passed, summation = mutation_table(setup), setup.summation
    settings = {
        "format": summation.format.name,
        "accumulator": summation.accumulator.name,
        "order": summation.order.name,
        "rtol": setup.tolerances[0],
        "atol": setup.tolerances[1],
        "seed": setup.seed,
    }
    if arguments.json:
        print_json(settings | {"passed": passed})
        return
    print(", ".join(f"{name} {value}" for name, value in settings.items()), end="\n\n")
    rows = [
        [name, *(OUTCOMES[VERSIONS[name].is_bug, ok] for ok in row.values())]
        for name, row in passed.items()
    ]
    print_table([["", *STYLES], *rows])


def exhaustive(arguments: Arguments) -> int:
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
            print(f"\n{count:,}: {KINDS[kind]}")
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


def gpu(arguments: Arguments) -> int:
    from floatlab.experiments.gpu.run import findings, measure

    cupy = namespace_for("gpu")
    names = (Path(f"floatlab-gpu{f'-{n}' if n > 1 else ''}.json") for n in itertools.count(1))
    path = arguments.out or next(name for name in names if not name.exists())
    if path.is_dir() or not os.access(path.parent, os.W_OK):  # say so before the run, not after it
        raise InputError(_("cannot write a record to {path}").format(path=path))
    record = measure(cupy, lambda step: print(step, file=sys.stderr))
    path.write_text(record.to_json(), encoding="utf-8")
    if arguments.json:
        print(record.to_json(), end="")
    else:
        print(record.device)
        for section, rows in findings(record).items():
            print(f"\n{section}")
            print_table([["", *row] for row in rows])
    print(_("Saved {path}").format(path=path), file=sys.stderr)
    return 0 if record.promise_kept else 1


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_json(data: object) -> None:
    """JSON has no infinity or NaN, so they go as the strings "inf", "-inf" and "nan"."""
    names = {"Infinity": "inf", "-Infinity": "-inf", "NaN": "nan"}
    print(json.dumps(json.loads(json.dumps(data), parse_constant=names.get), indent=2))
