"""`floatlab serve` and `floatlab build`."""

import signal
from ipaddress import ip_address
from pathlib import Path

from floatlab.bundle.network import LOOPBACK
from floatlab.cli.common import Arguments, Commands
from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import DEVICES, namespace_for
from floatlab.i18n import _


def add_commands(commands: Commands) -> None:
    option = commands.add("serve", _serve, _("serve the site on this machine"))
    option("--port", type=int, default=8000, help=_("default 8000; 0 picks a free one"))
    option(
        "--host",
        nargs="?",
        const="0.0.0.0",
        metavar="ADDRESS",
        help=_("share it on the local network: on every address of this machine, or on one"),
    )
    option(
        "--device",
        type=str.lower,
        choices=DEVICES,
        help=_("compute on a native server, not in the browser"),
    )

    option = commands.add("build", _build, _("write the static site to a folder"))
    option("folder", type=Path, metavar="DIR")


def _serve(arguments: Arguments) -> None:
    if not 0 <= arguments.port < 2**16:
        raise InputError(_("a port is from 0 to 65535, not {port}").format(port=arguments.port))
    if arguments.host is not None and arguments.device:
        raise InputError(_("--host cannot go with --device: the native server is never shared"))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so the served folder is removed
    if arguments.device:
        xp = namespace_for(arguments.device)
        from floatlab.bundle import native  # only here is Panel needed

        native.serve(arguments.port, xp, arguments.device)
    else:
        from floatlab.bundle import static

        static.serve(arguments.port, _host_address(arguments.host))


def _host_address(text: str | None) -> str:
    if text is None or text.lower() == "localhost":
        return LOOPBACK
    try:
        return str(ip_address(text.strip("[] ")))
    except ValueError:
        message = _("--host takes an address of this machine, such as 192.168.1.20, not {text}")
        raise InputError(message.format(text=quoted(text))) from None


def _build(arguments: Arguments) -> None:
    from floatlab.bundle.folder import write_site
    from floatlab.bundle.static import static_site

    write_site(static_site(), arguments.folder)
    print(_("The site is in {folder}").format(folder=arguments.folder))
