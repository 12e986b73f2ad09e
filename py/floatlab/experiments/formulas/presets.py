"""Pairs of formulas that are equal on paper. A is the obvious one, and B the careful one."""

from dataclasses import dataclass

from floatlab.i18n import for_later
from floatlab.translated import Translated


@dataclass(frozen=True)
class Preset:
    """Each setting is the text of the page's field of that name."""

    _label: str
    _point: str
    a: str
    b: str
    inputs: str
    sweep: str
    low: str
    high: str
    format: str = "fp32"
    b_mode: str = ""

    label, point = Translated(), Translated()


_TRAIN = """\
def train(weight, updates):
    for update in updates:
        weight = weight + update
    return weight"""

PRESETS = {
    "variance": Preset(
        for_later("Variance"),
        for_later("The variance of data far from 0: in one pass, and by Welford's method."),
        a="""\
def one_pass(x):
    mean = np.mean(x)
    squares = np.mean(x * x)
    variance = squares - mean * mean
    return variance""",
        b="""\
def welford(x):
    mean = total = 0.0
    for n, value in enumerate(x, 1):
        gap = value - mean
        mean = mean + gap / n
        total += gap * (value - mean)
    return total / len(x)""",
        inputs="offset = 3000\nx = offset + normal(12)",
        sweep="offset",
        low="1",
        high="1e5",
    ),
    "quadratic": Preset(
        for_later("Quadratic"),
        for_later("The small root of ax² + bx + c: as taught at school, and rearranged."),
        a="""\
def school(a, b, c):
    d = b * b - 4 * a * c
    root = np.sqrt(d)
    top = -b + root
    return top / (2 * a)""",
        b="""\
def rearranged(a, b, c):
    d = b * b - 4 * a * c
    root = np.sqrt(d)
    bottom = -b - root
    return 2 * c / bottom""",
        inputs="a = 1\nb = 3000\nc = 1",
        sweep="b",
        low="3",
        high="1e5",
    ),
    "expm1": Preset(
        for_later("exp(x) − 1"),
        for_later("Growth at a tiny rate: as written, and by the function made for it."),
        a="""\
def as_written(x):
    grown = np.exp(x)
    growth = grown - 1
    return growth""",
        b="""\
def built_in(x):
    growth = np.expm1(x)
    return growth""",
        inputs="x = 1e-6",
        sweep="x",
        low="1e-10",
        high="1",
    ),
    "softmax": Preset(
        for_later("Softmax"),
        for_later("Scores into probabilities: directly, and after taking off the largest."),
        a="""\
def direct(x):
    weights = np.exp(x)
    total = np.sum(weights)
    return weights / total""",
        b="""\
def shifted(x):
    below = x - np.max(x)
    weights = np.exp(below)
    total = np.sum(weights)
    return weights / total""",
        inputs="offset = 100\nx = offset + [0, -1, -2, -3]",
        sweep="offset",
        low="-150",
        high="150",
    ),
    "rmsnorm": Preset(
        for_later("RMSNorm"),
        for_later("A vector divided by its root mean square: directly, and scaled down first."),
        a="""\
def direct(x):
    squares = x * x
    rms = np.sqrt(np.mean(squares))
    return x / rms""",
        b="""\
def scaled(x):
    y = x / np.max(np.abs(x))
    squares = y * y
    rms = np.sqrt(np.mean(squares))
    return y / rms""",
        inputs="size = 300\nx = size * normal(16)",
        sweep="size",
        low="1",
        high="1e4",
        format="fp16",
    ),
    "updates": Preset(
        for_later("Small updates"),
        for_later("One loop of training: rounded to nearest, and rounded stochastically."),
        a=_TRAIN,
        b=_TRAIN,
        inputs="rate = 0.003\nweight = 1\nupdates = rate * ones(100)",
        sweep="rate",
        low="1e-4",
        high="0.1",
        format="bf16",
        b_mode="stochastic",
    ),
}

# Where a reader starts who has no formula yet.
STARTER = Preset(
    for_later("Yours"),
    for_later("Write two ways to work out one thing. Parameters take the inputs of their names."),
    a="""\
def first(x):
    # Write your formula here.
    return np.sqrt(x + 1) - np.sqrt(x)""",
    b="""\
def second(x):
    # And another way to write it.
    roots = np.sqrt(x + 1) + np.sqrt(x)
    return 1 / roots""",
    inputs="x = 1e5",
    sweep="x",
    low="1",
    high="1e8",
)
