import ast
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

import floatlab
from floatlab.cli import main


def run(capsys, *words, status=0):
    assert main(words) == status
    return capsys.readouterr().out


def test_sum_takes_negative_numbers_anywhere(capsys):
    assert run(capsys, "sum", "1e8", "1", "-1e8", "1", "--order", "pairwise") == "0\n"
    assert run(capsys, "sum", "--order", "Strided", "--lanes", "2", "-1e8,1,1e8,1") == "2\n"


def test_sum_prints_every_order_and_strict_json(capsys):
    result = json.loads(
        run(capsys, "sum", "60000", "60000", "-60000", "--format", "fp16", "--json")
    )
    assert (result["count"], result["sums"]["forward"], result["sums"]["reverse"]) == (
        3,
        "inf",
        60000,
    )
    assert len(run(capsys, "sum", "1").splitlines()) == 10


def test_sum_reads_a_file_or_standard_input(capsys, tmp_path, monkeypatch):
    (tmp_path / "n.csv").write_text("1.5;\r\n\r\n−2\r\n", encoding="utf-8-sig")
    assert run(capsys, "sum", "--file", str(tmp_path / "n.csv"), "--order", "exact") == "-0.5\n"
    monkeypatch.setattr(sys, "stdin", io.StringIO("0.1\n" * 1000))
    assert run(capsys, "sum", "--order", "forward") == "99.9990463256836\n"


def test_mutants_prints_the_table(capsys):
    passed = json.loads(run(capsys, "mutants", "--json", "--all", "--seed", "4", "--atol", "99"))[
        "passed"
    ]
    assert list(passed)[:4] == ["reordered", "weight-twice", "skipped-expert", "stale-input"]
    assert all(passed["restore-forgets"].values())
    assert list(passed["stale-input"].values()) == [True, True, True, False, True]
    printed = run(capsys, "mutants", "--relations")
    assert all(words in printed for words in ("false alarm", "drafts", "layer 1, mix_experts"))
    assert "head-pairing" not in printed


@pytest.mark.slow
def test_sweep_exits_1_on_a_wrong_converter(capsys):
    result = json.loads(run(capsys, "sweep", "no-nan-guard", "--json", status=1))
    assert (result["tested"], result["wrong"]) == (2**32, 4 * 0x8000)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("sum 1 two", "'two' is not a number"),
        ("sum 1 --format fp12", "unknown format 'fp12'"),
        ("sum --file missing.txt", "missing.txt"),
        ("mutants --rtol -1e-5", "rtol must be"),
        ("mutants --atol nan", "atol must be"),
        ("mutants --format e4m3", "fp32, fp16, bf16"),
        ("mutants --seed -1", "seed"),
        ("serve --port 70000", "port"),
        ("frobnicate", "invalid choice"),
        *(
            (f"{words} --device gpu", "needs CuPy")
            for words in ("sum 1", "mutants", "sweep", "serve")
        ),
        ("gpu", "needs CuPy"),
    ],
)
def test_bad_input_exits_2_with_one_line(words, cause, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert main(words.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


def test_cupy_without_a_card_exits_2_with_one_line(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    command = [sys.executable, "-m", "floatlab", "sum", "1", "--device", "gpu"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "GPU" in done.stderr


def test_computing_needs_numpy_alone():
    script = (
        "import sys; sys.modules.update(dict.fromkeys("
        "'panel bokeh param jinja2 markupsafe markdown_it platformdirs'.split()))\n"
        "import floatlab.cli, floatlab.gpu.hardware_check; exit(floatlab.cli.main(['mutants']))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


LAYERS = """cli bundle apps experiments mutation model compare readers floats stats saving jsontext
errors i18n"""
PACKAGE = Path(floatlab.__file__).parent


def imports_of(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return [
        name.split(".")
        for name in plain + [n.module for n in nodes if isinstance(n, ast.ImportFrom)]
    ]


def test_imports_run_one_way():
    for depth, layer in enumerate(layers := LAYERS.split()):
        for path in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]:
            for top, *rest in imports_of(path):
                assert not (top == "floatlab" and rest and rest[0] in layers[:depth]), path
                assert top not in ("panel", "bokeh") or layer in ("apps", "bundle"), path


def test_the_reference_shares_only_floats_with_the_engine():
    ours = {
        rest[0] for top, *rest in imports_of(PACKAGE / "model/reference.py") if top == "floatlab"
    }
    assert ours == {"floats"}
