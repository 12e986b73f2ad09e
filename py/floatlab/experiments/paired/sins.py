"""Six ways to get a speedup that is not there."""

from collections.abc import Iterable

from floatlab.errors import look_up
from floatlab.i18n import _

SINS = {
    "no-warm-up": _("No warm-up"),
    "fixed-order": _("A fixed order"),
    "minimum": _("Minimum over minimum"),
    "loading": _("Loading on one clock"),
    "drop-slow": _("Drop the slow sample"),
    "wrong-cache": _("A fast, wrong cache"),
}
# These change what is run. The others only change how a record is read, and leave it as it is.
IN_THE_RUN = frozenset({"fixed-order", "loading", "wrong-cache"})


def sins_named(names: Iterable[str]) -> frozenset[str]:
    table = {name: name for name in SINS}
    return frozenset(look_up(name, table, _("sin")) for name in names if name.strip())


def in_order(sins: Iterable[str]) -> list[str]:
    return sorted(sins, key=list(SINS).index)
