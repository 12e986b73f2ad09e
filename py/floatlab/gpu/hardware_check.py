"""Runs the whole hardware check."""

import platform
from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np

from floatlab import __version__
from floatlab.floats.arrays import Namespace
from floatlab.gpu import benchmarks, bit_checks, observations
from floatlab.gpu.record import TENSOR_CORES, GpuRecord
from floatlab.gpu.tensor_core_check import check_tensor_cores
from floatlab.i18n import _


def run_hardware_check(cupy: Namespace, report: Callable[[str], object]) -> GpuRecord:
    """Run the bit checks, observations and benchmarks. `report` is told of each step."""
    checks = []
    for group in bit_checks.GROUPS:
        report(_("Comparing bits: {group}").format(group=_(group)))
        checks.append(bit_checks.check_group(group, cupy))
    report(_("Comparing bits: {group}").format(group=_(TENSOR_CORES)))
    if on_tensor_cores := check_tensor_cores(cupy):
        checks.append(on_tensor_cores)
    report(_("Watching the card when it is left alone"))
    observed = observations.observe(cupy)
    report(_("Timing"))
    bandwidth, timings = benchmarks.benchmark(cupy)
    runtime = cupy.cuda.runtime
    versions = {
        "floatlab": __version__,
        "Python": platform.python_version(),
        "NumPy": np.__version__,
        "CuPy": cupy.__version__,
        "CUDA runtime": str(runtime.runtimeGetVersion()),
        "CUDA driver": str(runtime.driverGetVersion()),
    }
    device = runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()
    today = datetime.now(UTC).date().isoformat()
    return GpuRecord(today, device, versions, checks, observed, bandwidth, timings)
