import ast
import difflib
import inspect
import statistics
import textwrap

import numpy as np
import pytest

from floatlab.mutation.generator import OPERATORS, generate_mutants
from floatlab.mutation.sweep import engine_mutants


def mutants_of(source, kind):
    return [mutant.source for mutant in generate_mutants(source) if mutant.kind == kind]


@pytest.mark.parametrize(
    ("kind", "source", "expected"),
    [
        (
            "axis",
            "x.max(axis=0) + y.any(axis=-1)",
            ["x.max(axis=1) + y.any(axis=-1)", "x.max(axis=0) + y.any(axis=0)"],
        ),
        ("slice", "x[1:n, :]", ["x[2:n, :]", "x[1:n - 1, :]"]),
        ("slice", "x[:-1]", ["x[:-2]"]),
        ("epsilon", "a / (b * c + 1e-8)", ["a / ((b * c))"]),
        ("epsilon", "np.maximum(self.eps, n)", ["n"]),
        ("epsilon", "exp(x - x.max())", ["exp(x)"]),
        ("epsilon", "steps + 0.5", []),
        (
            "accumulator",
            "np.sum(x, axis=k)",
            [f'np.sum(x, axis=k, dtype="float{n}")' for n in (16, 32)],
        ),
        ("accumulator", "x.sum(dtype=np.float64)", ["x.sum(dtype=np.float32)"]),
        ("accumulator", "sum(x)", []),
        *(
            ("accumulator", f"import torch\n{old}", [f"import torch\n({new}).type_as({old})"])
            for old, new in [
                ("a @ b.T", "a.half() @ b.T.half()"),
                ("torch.sum(x * x, dim=1)", "torch.sum((x * x).half(), dim=1)"),
            ]
        ),
        ("accumulator", "import torch\nself.dropout(x).mean()", []),  # it would be drawn twice
        ("axis", "x.sum(dim=-1) + Net(dim=64)", ["x.sum(dim=0) + Net(dim=64)"]),
        ("epsilon", "x - x.max(-1, True).values", ["x"]),
        ("accumulator", "import math\nmath.prod(x)", []),
        ("function", "import statistics as s\ns.mean(x)", []),
        ("update", "def f(v, x):\n v += g\n x = x + v", ["def f(v, x):\n x = x + v\n v += g"]),
        ("update", "def f(x):\n v = g\n x = x + v", []),  # it would only be a NameError
        ("operator", "(é  # a + b\n) +-c", ["(é  # a + b\n) --c", "(é  # a + b\n) +c"]),
        ("operator", "x **= y", ["x *= y"]),
        ("condition", "a < b == c", ["a <= b == c", "a < b != c"]),
        ("condition", "x if(a or b)else y", ["x if((not (a or b)))else y", "x if(a and b)else y"]),
        ("function", "np.abs(x.argmax())", ["x.argmax()", "np.abs(x.argmin())"]),
        (
            "constant",
            "f(0x10, 0.5, True, 'é', None)",
            [
                "f(17, 0.5, True, 'é', None)",
                "f(0x10, 1.0, True, 'é', None)",
                "f(0x10, 0.5, False, 'é', None)",
            ],
        ),
        (
            "statement",
            "a = b\na = f(a)\na[i] = b",
            ["a = b\npass\na[i] = b", "a = b\na = f(a)\npass"],
        ),
    ],
)
def test_each_operator_makes_its_change(kind, source, expected):
    assert mutants_of(source, kind) == expected


@pytest.mark.parametrize(
    "source",
    [
        "x = 1 + 2  # pragma: no mutate",
        "def f(x: a | b) -> c[1]: 'doc'",
        "if __name__ == '__main__': f(1)",
        "assert x > 1, f'{x + 1}'",
    ],
)
def test_what_is_no_computation_is_left_alone(source):
    assert generate_mutants(source) == []


@pytest.mark.slow
@pytest.mark.parametrize("module", [textwrap, np.lib._nanfunctions_impl, statistics.NormalDist])
def test_every_mutant_of_other_peoples_code_compiles_and_differs(module):
    source = inspect.getsource(module)
    mutants, original = generate_mutants(source), ast.dump(ast.parse(source))
    assert len({mutant.name for mutant in mutants}) == len(mutants) > 100
    for mutant in mutants[:: len(mutants) // 60]:
        assert ast.dump(ast.parse(mutant.source)) != original


def test_a_mutants_diff_is_that_of_the_whole_source():
    source = "x = 1\n\nf(\n  2)\nz = 0\ny = 3"
    for mutant in generate_mutants(source) + generate_mutants(source + "\n"):
        texts = (text.split("\n") for text in (mutant.original, mutant.source))
        assert mutant.diff == list(difflib.unified_diff(*texts, n=1, lineterm=""))[2:]


def test_the_engine_has_mutants_of_every_kind():
    assert len({mutant.source for mutant in engine_mutants()}) >= 150
    assert {mutant.kind for mutant in engine_mutants()} == set(OPERATORS)
