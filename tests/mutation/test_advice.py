"""`suggest_test`: its tolerance against runs that it never saw, and its test under pytest."""

import json
import os
import re
import subprocess
import sys
import textwrap
from functools import cache
from pathlib import Path
from types import ModuleType

import ml_dtypes
import mpmath
import numpy as np
import pytest

import floatlab
from floatlab.errors import InputError
from floatlab.mutation.advice import Advice
from floatlab.mutation.generator import generate_mutants
from floatlab.sandbox.usercode import load

DTYPES = {"fp64": np.float64, "fp32": np.float32, "fp16": np.float16, "bf16": ml_dtypes.bfloat16}
X = np.random.default_rng(0).normal(size=24)
LAYERS = """\
import numpy as np

def softmax(x):
    odds = np.exp(x - np.max(x))
    return odds / np.sum(odds)

def rms(x):
    return np.sqrt(np.mean(x * x) + 1e-6)

def norm(x):
    return x / rms(x)

def moments(x):
    mean = np.sum(x) / len(x)
    return mean, np.sum((x - mean) ** 2) / len(x)

def one_pass(x):
    return np.mean(x * x) - np.mean(x) ** 2

def total(x):
    return np.sum(x)

def residual(x):
    return np.sum(x - np.mean(x))

def product(a, b):
    return a @ b

def cubic(x):
    return x * x * x + x / 3

def growth(x):
    return np.exp(x) - 1

def gelu(x):
    return 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))
"""


def defined(source, name="f"):
    return getattr(load("import numpy as np\n" + textwrap.dedent(source), "text.py"), name)


def layer(name):
    return getattr(load(LAYERS, "layers.py"), name)


@cache
def advice_on(name, format):
    return floatlab.suggest_test(layer(name), X, format=format)


def passes(advice, actual, expected):
    actual = np.asarray(actual, np.float64)
    return np.allclose(actual, expected, rtol=advice.rtol, atol=advice.atol)


def titles(mutants):
    return [(mutant.line, mutant.summary) for mutant in mutants]


# The tolerance


@pytest.mark.slow
@pytest.mark.parametrize("format", ["fp32", "fp16", "bf16"])
@pytest.mark.parametrize("name", ["softmax", "norm", "moments", "total", "residual", "gelu"])
def test_real_arrays_pass_in_orders_that_it_never_tried(name, format):
    advice, function, x = advice_on(name, format), layer(name), X.astype(DTYPES[format])
    assert 2 * advice.noise <= advice.rtol <= 32 * float(ml_dtypes.finfo(x.dtype).eps)
    random = np.random.default_rng(1)
    for _trial in range(100):
        shuffled = x[random.permutation(len(x))]
        assert passes(advice, function(shuffled), function(shuffled.astype(np.float64)))


@pytest.mark.parametrize("format", ["fp64", "fp32", "bf16"])
def test_a_function_with_no_sum_passes_its_rearrangements_and_little_else(format):
    x = DTYPES[format](1.7)
    advice, step = floatlab.suggest_test(layer("cubic"), x), float(ml_dtypes.finfo(x.dtype).eps)
    with mpmath.workdps(40):
        truth = float(mpmath.mpf(float(x)) ** 3 + mpmath.mpf(float(x)) / 3)
    assert (advice.format, advice.atol) == (format, 0)
    assert 2 * step <= advice.rtol <= 8 * step
    one, three = x.dtype.type(1), x.dtype.type(3)
    for other in (x * (x * x + one / three), (three * x * x * x + x) / three):
        assert passes(advice, other, truth)


def test_a_count_must_be_exact_however_few_digits_the_format_has():
    function = defined("def f(x): return np.sum(x > 0)")
    advice = floatlab.suggest_test(function, np.arange(400.0), format="bf16")
    assert (advice.rtol, advice.atol) == (0, 0)
    assert titles(advice.caught) == [(2, "> → >="), (2, "0 → 1")]


def test_results_near_0_get_an_atol_and_others_none():
    a = np.random.default_rng(2).normal(size=(6, 16)).astype(np.float16)
    b = np.linalg.svd(a[:1].astype(float))[2][-3:].T.astype(np.float16)  # at right angles to a[0]
    advice = floatlab.suggest_test(layer("product"), a, b)
    assert 0 < advice.atol < 0.02
    assert passes(advice, a @ b, a.astype(float) @ b.astype(float))
    assert "3 of 18" in advice.notes[0]
    assert advice_on("softmax", "fp32").atol == 0  # small probabilities keep their digits

    cancelling = floatlab.suggest_test(layer("total"), X - X.mean(), format="fp32")
    assert 0 < cancelling.atol < 1e-4
    assert "returned 0 would pass too" in str(cancelling)


@pytest.mark.parametrize(
    ("name", "x", "format", "words"),
    [
        ("one_pass", 3000 + X, "fp32", "Rewrite the formula"),
        ("one_pass", 1e9 + X, "fp64", "Rewrite the formula"),
        ("one_pass", 300 + X, "fp16", "it gives NaN"),
        ("growth", 1e-6, "fp32", "Rewrite the formula"),
        ("growth", 1e-20, "fp32", "Rewrite the formula"),  # float64 gives 0 too
        ("total", np.full(600, 0.1), "bf16", "wider accumulator"),
    ],
)
def test_a_function_that_has_lost_its_answer_gets_no_tolerance(name, x, format, words, tmp_path):
    advice = floatlab.suggest_test(layer(name), x, format=format)
    assert (advice.rtol, advice.atol, advice.test) == (None, None, "")
    assert "lost its answer" in str(advice)
    assert words in advice.refusal
    with pytest.raises(InputError, match="lost its answer"):
        advice.save(tmp_path / "test_it.py")


@pytest.mark.slow
def test_the_remedies_work_and_a_partial_loss_is_noted():
    assert floatlab.suggest_test(layer("moments"), 3000 + X, format="fp32").rtol < 1e-5
    terms = np.full(600, 0.1)
    assert (
        floatlab.suggest_test(layer("total"), terms, format="bf16", accumulator="fp32").rtol < 0.03
    )
    assert (
        "wider accumulator" in floatlab.suggest_test(layer("total"), terms, format="fp16").notes[0]
    )
    assert "over half" in floatlab.suggest_test(layer("growth"), 1e-4, format="fp32").notes[0]


# The mutants


def test_equivalent_mutants_are_told_from_those_below_the_noise():
    softmax = advice_on("softmax", "fp16")
    assert titles(softmax.equivalent) == [
        (4, "the maximum is not subtracted"),
        (4, "- → +"),
        (4, "max → min"),
    ]
    assert not softmax.hidden
    assert not floatlab.suggest_test(layer("softmax"), 20 * X, format="fp16").equivalent

    norm = advice_on("norm", "fp16")  # line 8 is in its helper
    assert {(8, "an epsilon is dropped"), (8, "1e-6 → 2e-06")} <= {*titles(norm.hidden)}
    assert not norm.equivalent
    assert (8, "an epsilon is dropped") in titles(advice_on("norm", "fp64").caught)


@pytest.mark.slow
def test_mutants_that_crash_give_nan_or_never_end_are_caught_and_say_how():
    function = defined("""
        def f(x):
            while len(x) < 4:
                x = np.concatenate([x, x])
            n = 0
            while n < 3:
                n += 1
            return np.sqrt(x[3] + x[0] + n) * x[:2]
    """)
    advice = floatlab.suggest_test(function, np.array([1.0, 2, 4, 8]))
    failures = {(each.line, each.summary): each.failure for each in advice.caught}
    assert failures[4, "a test is negated"] == "it never ends"  # and doubles x each time
    assert failures[8, "a statement is dropped"] == "it never ends"
    assert failures[9, "3 → 4"].startswith("IndexError")
    assert failures[9, "2 → 3"] == "its result has another shape"
    nan = floatlab.suggest_test(defined("def f(x): return np.sqrt(1 + x)"), 3.0)
    assert any("NaN" in each.failure for each in nan.caught)


def test_no_mutant_touches_a_file_an_input_or_a_global(tmp_path, capsys):
    (kept := tmp_path / "weights.txt").write_text("mine")
    function = defined(f"""
        W = np.ones(3)
        print("imported")
        def f(x, save=False):
            print("running")
            if save:
                with open({str(kept)!r}, "w") as file:
                    file.write("lost")
            if len(x) > 5:
                W[:] = 0
            x *= W
            x += 1
            return x
    """)
    x = np.array([1.0, 2, 3])
    advice = floatlab.suggest_test(function, x)
    assert (kept.read_text(), x.tolist()) == ("mine", [1, 2, 3])
    assert function.__globals__["W"].tolist() == [1, 1, 1]
    assert capsys.readouterr().out == "imported\n"
    assert advice.notes[-1].endswith("cannot be simulated: 2.")
    kept.write_text("writing works again")


# The test to paste

SWAPPING = """\
import json, pathlib, pytest
import layers

VERSIONS = json.loads(pathlib.Path("versions.json").read_text())

def pytest_generate_tests(metafunc):
    sources = VERSIONS[metafunc.function.__name__.removeprefix("test_")]
    metafunc.parametrize("version", sources.values(), ids=list(sources), indirect=True)

@pytest.fixture(autouse=True)
def version(request):
    name = request.function.__name__.removeprefix("test_")
    assert getattr(request.module, name).__module__ == "layers"
    exec(request.param, vars(layers))
    setattr(request.module, name, getattr(layers, name))
"""


@pytest.mark.slow
def test_under_pytest_the_test_passes_the_function_and_fails_just_the_caught_mutants(
    tmp_path, monkeypatch
):
    (tmp_path / "layers.py").write_text(LAYERS)
    monkeypatch.setitem(sys.modules, "layers", layers := ModuleType("layers"))
    exec(compile(LAYERS, tmp_path / "layers.py", "exec"), vars(layers))
    a, sources = np.resize(X, (30, 40)), {m.name: m.source for m in generate_mutants(LAYERS)}
    cases = [
        ("softmax", [X.astype(np.float32)], {}),
        ("norm", [X], {"format": "bf16", "accumulator": "fp32"}),
        ("moments", [X.tolist()], {"format": "fp16"}),
        ("gelu", [X], {"format": "bf16", "mode": "stochastic", "seed": 5}),
        ("cubic", [1.7], {}),
        ("growth", [np.full((2, 3), 0.7)], {"format": "tf32"}),
        ("product", [a, a[:2].T], {"format": "fp32"}),  # too long to write out
    ]
    versions, claimed = {}, {}
    for name, inputs, options in cases:
        advice = floatlab.suggest_test(getattr(layers, name), *inputs, **options)
        advice.save(tmp_path / f"test_{name}.py")
        assert advice.caught
        versions[name] = {"unchanged": LAYERS} | {m.name: sources[m.name] for m in advice.mutants}
        claimed |= {f"test_{name}[{each}]": "PASSED" for each in versions[name]}
        claimed |= {f"test_{name}[{each.name}]": "FAILED" for each in advice.caught}
    (tmp_path / "versions.json").write_text(json.dumps(versions))
    (tmp_path / "conftest.py").write_text(SWAPPING)
    command = [sys.executable, "-m", "pytest", "-v", "--tb=no", "-p", "no:cacheprovider"]
    environment = os.environ | {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONPATH": str(Path(floatlab.__file__).parents[1]),
    }
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert dict(re.findall(r"::(\S+) (PASSED|FAILED)", run.stdout)) == claimed
    with pytest.raises(InputError, match="exists already"):
        advice.save(tmp_path / "test_cubic.py")


def test_a_function_in_no_module_is_copied_into_its_test_with_all_that_it_uses():
    function = defined("""
        from numpy import log
        SCALE, unused = 0.5, 1
        def make(shift):
            def helper(x):
                return x * SCALE + shift
            def f(expected, picks, axis, *rest):
                return np.where(picks > 0, log(helper(expected)), -np.inf).max(axis), rest[0] * 2
            return f
        f = make(np.array([1.0, 2.0]))
    """)
    inputs = np.float32([[1, 2], [3, 4]]), np.array([[0, 1], [0, 1]]), 0, 0.1
    advice = floatlab.suggest_test(function, *inputs)
    assert "unused" not in advice.test
    load(advice.test, "pasted.py").test_f()
    with pytest.raises(AssertionError):
        load(advice.test.replace("SCALE = 0.5", "SCALE = 0.501"), "pasted.py").test_f()


def test_what_cannot_be_written_or_judged_is_said():
    advice = floatlab.suggest_test(defined("def f(x, g): return g(x)"), 1.0, lambda x: x / 3)
    assert "g = ...  # Put your function here." in advice.test
    assert advice.notes == ["Fill in each ... in the test: those values could not be written out."]
    with pytest.raises(InputError, match="E5M2 has too few digits"):
        floatlab.suggest_test(layer("total"), X, format="e5m2")


def test_advice_is_plain_data_with_words():
    advice = advice_on("softmax", "fp16")
    assert Advice.from_json(json.loads(json.dumps(advice.to_json()))) == advice
    text = str(advice)
    assert text.startswith(f"Use rtol {advice.rtol} and atol 0.")
    assert "+    odds = np.exp(x)\n" in text
    assert text.endswith(advice.test.rstrip())


# Bad input


@pytest.mark.parametrize(
    ("source", "x", "words"),
    [
        ("f = lambda x: x", 1.0, "written with def"),
        ("f = np.sum", 1.0, "written with def"),
        ("exec('def f(x): return x')", 1.0, "source of f"),
        ("def keep(g): return g\n@keep\ndef f(x): return x", 1.0, "no decorator"),
        ("def f(x): return x + np.random.rand()", 1.0, "seed its random numbers"),
        ("def f(x): return x[5]", [1.0], "f fails at line 2: IndexError"),
        ("def f(x, y): return x", 1.0, "missing 1 required"),
        ("def f(x): x + 1", 1.0, "no finite number"),
        ("def f(x): np.save('x.npy', x)", 1.0, r"changes a file .*x\.npy"),
        ("def f(x): return {'y': x}", 1.0, "must return a number"),
        ("def f(x): return x['w']", {"w": X}, "its own input"),
        ("def f(x): return x", 1e6, "too large for FP16"),
        ("def f(x): return np.linalg.eigvals(x)", [[1.0]], "eigvals"),
        pytest.param("def f(x):\n while True: pass", 1.0, "out of steps", marks=pytest.mark.slow),
    ],
)
def test_a_function_that_cannot_be_advised_on_says_why(source, x, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=words):
        floatlab.suggest_test(defined(source), x, format="fp16")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_loop_that_ends_only_in_float64_has_lost_its_answer():
    function = defined("""
        def f(a):
            x = a
            while abs(x * x - a) > 1e-9:
                x = (x + a / x) / 2
            return x
    """)
    assert "never ends" in floatlab.suggest_test(function, 7.0, format="bf16").refusal


class _Settings:
    def __init__(self):
        self.scale = np.array([2.0])


_SETTINGS = _Settings()


def _rescaled(x):
    _SETTINGS.scale *= 1
    return x * _SETTINGS.scale


def test_a_mutant_does_not_change_a_global_object():
    advice = floatlab.suggest_test(_rescaled, [1.0, 3.0], format="fp32")
    assert any(mutant.summary == "1 → 2" for mutant in advice.caught)
    assert _SETTINGS.scale == 2
