"""`floatlab serve` and `floatlab build`."""

import signal
from pathlib import Path

from floatlab.cli.kit import Arguments, Commands
from floatlab.errors import InputError
from floatlab.floats.arrays import DEVICES, namespace_for
from floatlab.i18n import _


def add_commands(commands: Commands) -> None:
    option = commands.add("serve", serve, _("serve the site on this machine"))
    option("--port", type=int, default=8000, help=_("default 8000; 0 picks a free one"))
    option(
        "--device",
        type=str.lower,
        choices=DEVICES,
        help=_("compute on a native server, not in the browser"),
    )

    option = commands.add("build", build, _("write the static site to a folder"))
    option("folder", type=Path, metavar="DIR")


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
