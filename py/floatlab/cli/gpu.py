"""`floatlab gpu`: runs the hardware check, and saves its record."""

import sys
from pathlib import Path

from floatlab.cli.common import (
    Arguments,
    Commands,
    print_table,
)
from floatlab.floats.arrays import namespace_for
from floatlab.i18n import _
from floatlab.records import unused_path


def add_commands(commands: Commands) -> None:
    option = commands.add(
        "gpu", _gpu, _("check a GPU's bits, watch its habits, time it, and save a record")
    )
    option(
        "--out", type=Path, help=_("default floatlab-gpu.json, or a numbered name if that exists")
    )
    option("--json", action="store_true", help=_("print the record"))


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
