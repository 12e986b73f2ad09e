"""Six violations of the timing protocol ("sins"), each of which can fake a speedup."""

from collections.abc import Iterable

from floatlab.errors import look_up
from floatlab.i18n import for_later
from floatlab.translated import Messages

SINS = Messages(
    {
        "no-warm-up": for_later("No warm-up"),
        "fixed-order": for_later("A fixed order"),
        "minimum": for_later("Minimum over minimum"),
        "loading": for_later("Loading on one clock"),
        "drop-slow": for_later("Drop the slow sample"),
        "wrong-cache": for_later("A fast, wrong cache"),
    }
)
# These change what is run. The others only change how a record is read, and leave it as it is.
IN_THE_RUN = frozenset({"fixed-order", "loading", "wrong-cache"})


def sins_named(names: Iterable[str]) -> frozenset[str]:
    table = {name: name for name in SINS}
    return frozenset(look_up(name, table, for_later("sin")) for name in names if name.strip())


def in_order(sins: Iterable[str]) -> list[str]:
    return sorted(sins, key=list(SINS).index)
