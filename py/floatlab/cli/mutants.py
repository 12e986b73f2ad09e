"""`floatlab mutants` and `floatlab mutate`."""

from floatlab.cli.kit import Arguments, Commands, print_json, print_table
from floatlab.floats.arrays import namespace_for
from floatlab.floats.text import parse_number
from floatlab.i18n import _
from floatlab.mutation.runs import DEFAULT_TOLERANCES, Setup
from floatlab.mutation.styles import OUTCOMES, STYLES, mutation_table
from floatlab.mutation.versions import VERSIONS


def add_commands(commands: Commands) -> None:
    option = commands.add(
        "mutants", mutants, _("run the model's versions through five tests"), json=True, device=True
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
