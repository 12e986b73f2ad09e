import numpy as np
import pytest

import oracle
from floatlab import simulate
from floatlab.floats.arrays import to_host
from floatlab.gpu import bit_checks
from floatlab.gpu.record import SIMULATIONS
from floatlab.simulation.nested import leaves
from simulated_programs import PROGRAMS, bell, layer_norm

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_simulated_function_gives_the_cpus_bits_and_stays_on_the_device(stand_in, name):
    function, inputs = PROGRAMS[name]
    simulated = simulate(function, "bf16", "pairwise")
    on_device = simulated(*(stand_in.asarray(np.array(x)) for x in inputs))
    for actual, expected in zip(leaves(on_device), leaves(simulated(*inputs)), strict=True):
        assert isinstance(actual, stand_in.ndarray)
        oracle.assert_same_bits(to_host(actual), expected)


def test_the_hardware_checks_functions_agree(stand_in):
    check = bit_checks.check_group(SIMULATIONS, stand_in)
    assert (check.cases, check.failures) == (9, [])


def test_a_trace_takes_device_arrays(stand_in):
    simulated, x = simulate(layer_norm, "bf16"), bell(2, 8)
    assert simulated.trace(stand_in.asarray(x)).error == simulated.trace(x).error > 0
