"""`floatlab sweep`: tests an FP32-to-BF16 converter on every input."""

from dataclasses import asdict

from floatlab.cli.common import (
    Arguments,
    Commands,
    print_json,
)
from floatlab.experiments.converters import CONVERTERS
from floatlab.experiments.sweep import KINDS, sweep
from floatlab.floats.arrays import namespace_for
from floatlab.floats.text import brief, show
from floatlab.i18n import _, titled


def add_commands(commands: Commands) -> None:
    option = commands.add(
        "sweep",
        _exhaustive,
        _("test an FP32-to-BF16 converter on all 2^32 inputs"),
        json=True,
        device=True,
    )
    option("converter", nargs="?", type=str.lower, choices=CONVERTERS, default="right")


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
