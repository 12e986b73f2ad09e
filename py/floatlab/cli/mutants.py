"""`floatlab mutants`: runs the model's versions through the table's tests."""

from dataclasses import asdict

from floatlab.cli.common import Arguments, Commands, print_json, print_table
from floatlab.cli.kill_matrix import print_kill_matrix
from floatlab.floats.arrays import namespace_for
from floatlab.floats.text import parse_number
from floatlab.i18n import _, listing
from floatlab.mutation.contracts import first_breach
from floatlab.mutation.runner import Matrix
from floatlab.mutation.runs import DEFAULT_TOLERANCES, Setup
from floatlab.mutation.styles import OUTCOMES, RELATIONS, STYLES, mutation_table
from floatlab.mutation.sweep import sweep_engine
from floatlab.mutation.versions import FIRST_VERSIONS, VERSIONS


def add_commands(commands: Commands) -> None:
    option = commands.add(
        "mutants",
        _mutants,
        _("run the model's versions through five tests"),
        json=True,
        device=True,
    )
    option(
        "--format",
        default="fp32",
        help=_("{names}; default fp32").format(names=listing(DEFAULT_TOLERANCES)),
    )
    option("--order", default="pairwise", help=_("of the version 'reordered'; default pairwise"))
    option("--accumulator", help=_("the format of the additions; default --format"))
    option("--rtol", help=_("of diff-tolerant; the default depends on the format"))
    option("--atol", help=_("likewise"))
    option("--seed", type=int, default=0, help=_("of the prompt"))
    option("--all", action="store_true", help=_("every version, not only the first four"))
    option("--relations", action="store_true", help=_("add the four metamorphic tests"))
    option("--sweep", action="store_true", help=_("generated mutants, in place of the versions"))


def _mutants(arguments: Arguments) -> None:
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
    styles = STYLES | RELATIONS if arguments.relations else STYLES
    if arguments.sweep:
        return print_kill_matrix(
            Matrix(list(styles), list(sweep_engine(styles.values(), setup))), arguments
        )
    versions, summation = VERSIONS if arguments.all else FIRST_VERSIONS, setup.summation
    passed = mutation_table(setup, versions.values(), styles.values())
    breaches = {name: first_breach(v, setup) for name, v in versions.items() if v.is_bug}
    settings = {
        "format": summation.format.name,
        "accumulator": summation.accumulator.name,
        "order": summation.order.name,
        "rtol": setup.tolerances[0],
        "atol": setup.tolerances[1],
        "seed": setup.seed,
    }
    if arguments.json:
        first_broken = {name: breach and asdict(breach) for name, breach in breaches.items()}
        return print_json(settings | {"passed": passed, "first_broken": first_broken})
    print(", ".join(f"{name} {value}" for name, value in settings.items()), end="\n\n")
    rows = [
        [
            name,
            *(OUTCOMES[versions[name].is_bug, ok] for ok in row.values()),
            str(breaches.get(name) or ""),
        ]
        for name, row in passed.items()
    ]
    print_table([["", *styles, _("first broken")], *rows])
