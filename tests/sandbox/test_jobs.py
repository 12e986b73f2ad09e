"""Jobs, and what one of them can leave behind for the next."""

import json
import math
import random

import numpy as np
import pytest

from floatlab.sandbox import script
from floatlab.sandbox.jobs import job_text, run_job
from floatlab.sandbox.reuse import run_reusably


def warm_run(code):
    """Return what it printed, and whether this Python could be used again."""
    sent = []
    is_reusable = run_reusably(job_text(script.reports, {"code": code}), sent.append, len)
    last = json.loads(sent[-1])
    return last.get("error") or last["printed"], is_reusable


def test_printing_is_passed_on_before_the_job_ends_and_stops_at_the_limit():
    heard = []
    job = job_text(script.reports, {"code": "for n in range(9): print(end=str(n) * 1500)"})
    run_job(job, lambda text: heard.append(json.loads(text)), heard.append)
    first, second, whole = "0" * 1500, "1" * 1500, "0" * 1500 + "1" * 1500 + "2" * 1000
    assert heard[1:] == [first, first + second, whole, {"done": True, "printed": whole}]


@pytest.mark.parametrize(
    ("error", "report"),
    [
        (MemoryError(), {"stopped": "memory"}),
        (KeyError("k"), {"stopped": "crash", "reason": "KeyError: 'k'"}),
    ],
)
def test_an_error_that_escapes_the_entry_point_is_a_stop(error, report, monkeypatch):
    def failing(code):
        yield {"step": 1}
        raise error

    job, sent = job_text(script.reports, {"code": ""}), []
    monkeypatch.setattr(script, "reports", failing)
    run_job(job, sent.append)
    assert list(map(json.loads, sent)) == [{"step": 1, "printed": ""}, {**report, "printed": ""}]


def test_names_files_settings_and_seeds_do_not_reach_the_next_job():
    start = "import numpy as np, random\n"
    changes = (
        "x = open('x', 'w').close()\nnp.seterr(over='raise')\nnp.set_printoptions(precision=1)\n"
    )
    seeds = "random.seed(1)\nnp.random.seed(1)\n__builtins__['len'] = None"
    assert warm_run(start + changes + seeds) == ("", True)
    looks = "print('x' in dir(), np.geterr()['over'], np.array([0.125]), len('ab'))"
    assert warm_run(start + looks) == ("False warn [0.125] 2\n", True)
    assert "FileNotFoundError" in warm_run("open('x')")[0][0]
    draws = warm_run(start + "print(random.random(), np.random.random())")[0].split()
    assert float(draws[0]) != random.Random(1).random()
    assert float(draws[1]) != np.random.RandomState(1).random()


def test_ordinary_code_leaves_python_fit_for_reuse():
    code = """
import copy, dataclasses, fractions, math, statistics
import numpy as np
from numpy.linalg import norm

@dataclasses.dataclass
class Point:
    x: float

half = copy.deepcopy(fractions.Fraction(1, 2))
print(norm([3, 4]), statistics.mean([half]), math.exp(0), np.median([1]), Point(2).x)
"""
    assert warm_run(code) == ("5.0 1/2 1.0 1.0 2\n", True)


@pytest.mark.parametrize(
    "code",
    [
        "import math\nmath.pi = 3",
        "import math\ndel math.pi",
        "import numpy as np\nnp.linalg.norm = abs",
        "import numpy as np\nnp.typecodes['Float'] = ''",
        "import random\nrandom.Random.gauss = None",
        "import floatlab",
    ],
)
def test_a_job_that_may_have_changed_a_module_ends_the_reuse(code, monkeypatch):
    # So that each is put back for the other tests.
    monkeypatch.setattr(math, "pi", math.pi)
    monkeypatch.setattr(np.linalg, "norm", np.linalg.norm)
    monkeypatch.setitem(np.typecodes, "Float", np.typecodes["Float"])
    monkeypatch.setattr(random.Random, "gauss", random.Random.gauss)
    assert warm_run(code) == ("", False)
