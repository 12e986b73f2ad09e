"""Is that difference rounding or a bug? Floating-point arithmetic, right to the last bit."""

from floatlab.floats.closeness import isclose
from floatlab.floats.detective import recover_tree
from floatlab.floats.rounding import round_to
from floatlab.floats.spacing import ulp_distance
from floatlab.floats.summation import ordered_sum

__version__ = "0.1.0"
__all__ = ["isclose", "ordered_sum", "recover_tree", "round_to", "ulp_distance"]
