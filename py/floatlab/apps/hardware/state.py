"""What the reader has chosen: a row and its lanes, three operands, a core, and a sum to probe."""

from floatlab.apps.kit.controls import MAIN_FORMATS
from floatlab.apps.kit.fields import counter, field, format_field, one_of, optional, seed_field
from floatlab.apps.kit.state import State
from floatlab.experiments import kernels
from floatlab.experiments.tensor_cores import DOTS
from floatlab.floats.orders import ORDERS
from floatlab.floats.tensor_cores import CORES
from floatlab.floats.text import parse_number

MOST_PROBED = 160  # past NumPy's 128, where it starts to halve
SHOWN_CORES = {f"{core.chip}-{core.format.name}": core for core in CORES}


class HardwareState(State):
    format = format_field(MAIN_FORMATS)
    seed = seed_field()
    lanes = counter("32", 1, kernels.THREADS, kernels.POWERS_OF_TWO)
    batch = counter("16", 1, kernels.THREADS, kernels.POWERS_OF_TWO)
    a = field("", optional(parse_number))
    b = field("", optional(parse_number))
    c = field("", optional(parse_number))
    core = field("h100-fp16", one_of(SHOWN_CORES))
    signs = field("mixed", one_of(["mixed", "positive"]))
    dot = counter("1", 1, DOTS)
    suspect = field("numpy.sum", one_of(["numpy.sum", *ORDERS]))
    count = counter("19", 2, MOST_PROBED, [*range(2, 33), 48, 64, 96, 128, 129, 136, MOST_PROBED])
    box_lanes = counter("4", 1, 64)
    i = counter("0", 0, MOST_PROBED - 1)
    j = counter("2", 0, MOST_PROBED - 1)
