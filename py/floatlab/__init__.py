"""Is that difference rounding or a bug? Floating-point arithmetic, right to the last bit."""

from typing import TYPE_CHECKING

from floatlab.floats.closeness import isclose
from floatlab.floats.products import matmul
from floatlab.floats.rounding import round_to
from floatlab.floats.spacing import ulp_distance
from floatlab.floats.summation import ordered_sum
from floatlab.floats.tree_recovery import recover_tree

if TYPE_CHECKING:
    from floatlab.apps.opening import app
    from floatlab.compare.asserting import assert_close
    from floatlab.mutation.advice import suggest_test
    from floatlab.simulation.simulator import simulate

__version__ = "0.5.0"
__all__ = [
    "app",
    "assert_close",
    "isclose",
    "matmul",
    "ordered_sum",
    "recover_tree",
    "round_to",
    "simulate",
    "suggest_test",
    "ulp_distance",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The workbench and the apps load on first use, so that rounding alone starts quickly."""
        if name == "assert_close":
            from floatlab.compare.asserting import assert_close

            return assert_close
        if name == "app":
            from floatlab.apps.opening import app

            return app
        if name == "simulate":
            from floatlab.simulation.simulator import simulate

            return simulate
        if name == "suggest_test":
            from floatlab.mutation.advice import suggest_test

            return suggest_test
        raise AttributeError(f"module 'floatlab' has no attribute {name!r}")
