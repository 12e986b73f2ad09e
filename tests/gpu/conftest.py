import shutil
import sys

import pytest

import strict_cupy
from floatlab.errors import SetupError
from floatlab.floats.arrays import namespace_for
from floatlab.floats.cuda import kernels, products


def forget_kernels():
    kernels.formula_kernel.cache_clear()
    kernels.fold_kernel.cache_clear()
    products.product_kernel.cache_clear()


@pytest.fixture(scope="session")
def real_cupy():
    return pytest.importorskip(
        "cupy", reason="CuPy's package, which is for Linux, is not installed"
    )


@pytest.fixture(scope="module")
def stand_in(real_cupy, tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("running kernels without a card needs a C compiler, cc")
    cupy = strict_cupy.build(real_cupy, tmp_path_factory.mktemp("kernels"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "cupy", cupy)
        forget_kernels()
        yield cupy
    forget_kernels()


@pytest.fixture
def card():
    try:
        return namespace_for("gpu")
    except SetupError as reason:
        pytest.skip(f"needs a real GPU: {reason}")
