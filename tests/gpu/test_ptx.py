"""Compiles the kernels with NVRTC, which needs no card, and reads the PTX."""

import re
from pathlib import Path

import numpy as np
import pytest

from floatlab.floats.addition import add_any, add_members
from floatlab.floats.cuda.kernels import fold_kernel, formula_kernel
from floatlab.floats.cuda.products import product_kernel
from floatlab.floats.dots import product_step
from floatlab.floats.formats import FORMATS, FP32, FP64, format_named
from floatlab.floats.gpu_adder import GROUP, group_sum, plain_step
from floatlab.floats.modes import MODES
from floatlab.floats.orders import kahan_step
from floatlab.floats.rounding import nearest, rounding_formula
from floatlab.floats.tensor_cores import CHIPS, add_group
from floatlab.gpu.observations import MULTIPLY_ADD
from floatlab.gpu.tensor_core_check import INSTRUCTIONS, kernel_source

FUSED, FLUSHED = r"\b(fma|mad)\.\S*f(32|64)", r"\.ftz\b"
# Without a rounding mode in its name, an instruction may still be fused by the assembler.
FUSABLE = r"\b(add|sub|mul)\.f(32|64)"


def ptx_of(kernel):
    """The source that CuPy's own generator writes, on its headers, with its flags, for an H100."""
    import cupy
    from cupy._core import _kernel, core
    from cupy_backends.cuda.libs import nvrtc

    def argument(parameter):
        array, indexer, scalar = 1, 2, 3  # CuPy's kinds of argument
        kind = {"float": array, "int": scalar, "": indexer}[
            getattr(parameter.dtype, "name", "")[:-2]
        ]
        if parameter.name.startswith("place"):  # a product's only arrays of integers
            kind = array
        return _kernel._ArgInfo(kind, object, np.dtype(parameter.dtype), 2, parameter.raw, True)

    code = _kernel._get_elementwise_kernel_code.__wrapped__(
        tuple(map(argument, kernel.params)),
        _kernel._TypeMap(()),
        kernel.params,
        kernel.operation,
        kernel.name,
        "",
    )
    includes = "".join(f"#include <{header}>\n" for header in core._cupy_header_list)
    program = nvrtc.createProgram(includes + code, "kernel.cu", [], [])
    headers = Path(cupy.__file__).parent / "_core" / "include"
    options = [
        *("--std=c++17", "-ftz=true", "--device-as-default-execution-space", "-arch=compute_90"),
        *(f"-I{path}" for path in (headers, *(headers / "cupy/_cccl").iterdir())),
    ]
    try:
        nvrtc.compileProgram(program, options)
    except nvrtc.NVRTCError:
        pytest.fail(nvrtc.getProgramLog(program))
    return nvrtc.getPTX(program).decode()


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_no_kernel_fuses_or_flushes(real_cupy, format):
    kernels = [] if format is FP64 else [formula_kernel(nearest, format, 1)]
    for addition in (add_members, add_any):
        kernels += [
            formula_kernel(addition, format, 2),
            formula_kernel(group_sum(addition, FP32), format, GROUP),
            fold_kernel(plain_step, addition, format, 1),
            fold_kernel(kahan_step, addition, format, 2),
        ]
    for kernel in kernels:
        ptx = ptx_of(kernel)
        assert ".rn.f64" in ptx
        assert not re.search("|".join([FUSED, FLUSHED, FUSABLE, r"\.approx"]), ptx)


@pytest.mark.slow
def test_no_mode_fuses_or_flushes(real_cupy):
    for name, mode in MODES.items():
        formula = rounding_formula(mode, name == "nearest")
        ptx = ptx_of(formula_kernel(formula, format_named("e11m30"), 1 + mode.is_random))
        assert "div.rn.f64" in ptx
        assert not re.search("|".join([FUSED, FLUSHED, FUSABLE, r"\.approx"]), ptx)


@pytest.mark.slow
def test_no_kernel_of_a_product_fuses_or_flushes(real_cupy):
    for kernel in (
        product_kernel(product_step(plain_step), FP64, 1, 2, 1),
        product_kernel(product_step(kahan_step), FP32, 2, 2, 1),
        product_kernel(add_group, CHIPS["h100"]["e4m3"], 1, 4, 32),
    ):
        ptx = ptx_of(kernel)
        assert "mul.rn.f64" in ptx
        assert not re.search("|".join([FUSED, FLUSHED, FUSABLE, r"\.approx"]), ptx)


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_the_tensor_core_instructions_assemble(real_cupy, architecture):
    from cupy_backends.cuda.libs import nvrtc

    for format, instruction in INSTRUCTIONS.items():
        program = nvrtc.createProgram(kernel_source(format), "kernel.cu", [], [])
        nvrtc.compileProgram(program, ["-ftz=true", f"-arch={architecture}"])
        assert nvrtc.getCUBIN(program)
        ptx = nvrtc.getPTX(program).decode()
        assert instruction in ptx
        assert not re.search(FLUSHED, ptx)


def test_the_same_inspection_sees_both_in_plain_fp32_code(real_cupy):
    ptx = ptx_of(real_cupy.ElementwiseKernel(*MULTIPLY_ADD))
    assert re.search(FUSED, ptx)
    assert re.search(FLUSHED, ptx)
