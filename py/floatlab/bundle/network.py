"""The addresses at which a server on this machine can be reached."""

import socket
from ipaddress import ip_address

from floatlab.errors import SetupError
from floatlab.i18n import _

LOOPBACK = "127.0.0.1"


def addresses(host: str, port: int) -> list[str]:
    """For a server on every interface, those that another device can use."""
    hosts = network_hosts(ip_address(host).version) if ip_address(host).is_unspecified else [host]
    if not hosts:
        raise SetupError(_("this machine is on no network: join one, or leave out --host"))
    return [
        f"http://[{each}]:{port}/" if ":" in each else f"http://{each}:{port}/" for each in hosts
    ]


def network_hosts(version: int) -> list[str]:
    """Read from the system's own table, so nothing is sent anywhere."""
    import psutil  # the commands that compute need NumPy alone

    family = socket.AF_INET if version == 4 else socket.AF_INET6
    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in running and entry.family == family
    ]
    return [str(each) for each in found if not (each.is_loopback or each.is_link_local)]
