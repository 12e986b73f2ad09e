"""The ladder's tests, in FP32. Each rung tests more of the engine at once than the one below."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from floatlab.experiments.oracles import textbook
from floatlab.floats import seeded
from floatlab.floats.formats import FP32
from floatlab.i18n import for_later
from floatlab.model.weights import ATTENTION_EVERY, HEAD_SIZE, WIDTH, Weights, trained_weights
from floatlab.mutation.relations import ActualAndExpected
from floatlab.mutation.runs import PROMPT_LENGTH, Setup
from floatlab.mutation.styles import RELATIONS, STYLES, Evidence, Style, close
from floatlab.mutation.versions import Subject
from floatlab.translated import Translated


@cache
def _weights() -> Weights:
    return {name: values.astype(np.float64) for name, values in trained_weights(FP32).items()}


def _inputs(setup: Setup, width: int = WIDTH) -> ActualAndExpected:
    """The same vectors, as the engine takes them and as the textbook does."""
    x = seeded.bell(width * PROMPT_LENGTH, setup.seed).astype(np.float32).reshape(width, -1)
    return x, x.T.astype(np.float64)


def _sigmoid(subject: Subject, setup: Setup) -> ActualAndExpected:
    x, plain = _inputs(setup)
    return subject.module.sigmoid(setup.arithmetic(subject), x).T, textbook.logistic(plain)


def _softmax(subject: Subject, setup: Setup) -> ActualAndExpected:
    ops, (x, plain) = setup.arithmetic(subject), _inputs(setup)
    return subject.module.softmax(ops, x, ops.sum).T, np.array([*map(textbook.softmax, plain)])


def _norm(subject: Subject, setup: Setup) -> ActualAndExpected:
    x, plain = _inputs(setup)
    return subject.module.rms_norm(setup.arithmetic(subject), x).T, textbook.rms_norm(plain)


def _rotation(subject: Subject, setup: Setup) -> ActualAndExpected:
    (x, plain), positions = _inputs(setup, HEAD_SIZE), np.arange(PROMPT_LENGTH)
    turned = subject.module.rotate(setup.arithmetic(subject), x[:, None], positions)
    return turned[:, 0].T, np.array([*map(textbook.turned, plain, positions.tolist())])


def _lookup(subject: Subject, setup: Setup) -> ActualAndExpected:
    actual = setup.engine(subject).look_up_ngrams(setup.prompt)
    return actual, textbook.ngram_vectors(_weights(), setup.prompt)


def _recurrence(subject: Subject, setup: Setup, heads: list[int] | slice) -> ActualAndExpected:
    x, plain = _inputs(setup)
    expected = textbook.delta_rule(_weights()["recurrent_in"][0], plain)
    actual = setup.engine(subject).recur(0, x).T.reshape(expected.shape)
    return actual[:, heads], expected[:, heads]


def _attention(subject: Subject, setup: Setup) -> ActualAndExpected:
    x, plain = _inputs(setup)
    expected = textbook.attention(_weights()["attention_in"][0], plain)
    return setup.engine(subject).attend(ATTENTION_EVERY - 1, x).T.reshape(expected.shape), expected


def _experts(subject: Subject, setup: Setup) -> ActualAndExpected:
    (x, plain), every = _inputs(setup), np.arange(len(_weights()["expert_in"][0]))
    run = setup.engine(subject).experts(0, every[:, None].repeat(PROMPT_LENGTH, axis=1))
    expected = [textbook.expert(_weights(), 0, number, plain) for number in every.tolist()]
    return run(x).swapaxes(1, 2), np.array(expected)


def _embedding(subject: Subject, setup: Setup) -> ActualAndExpected:
    return setup.engine(subject).embed(setup.prompt).T, textbook.embedding(_weights(), setup.prompt)


def _first_layer(subject: Subject, setup: Setup) -> ActualAndExpected:
    return setup.output(subject).hidden[0], textbook.first_layer(_weights(), setup.prompt)


def _by_formula(
    name: str, summary: str, both: Callable[[Subject, Setup], ActualAndExpected]
) -> Style:
    def run(subject: Subject, setup: Setup) -> Evidence:
        actual, expected = both(subject, setup)
        return Evidence(actual, expected, close(actual, expected, *setup.tolerances))

    return Style(name, summary, run)


@dataclass(frozen=True)
class Rung:
    name: str
    _title: str
    tests: tuple[Style, ...]

    title = Translated()


HEAD_TESTS = {  # a ladder counts one of the two
    "ends": _by_formula(
        "end-heads",
        for_later("the delta rule, in the first and last head"),
        partial(_recurrence, heads=[0, -1]),
    ),
    "all": _by_formula(
        "all-heads",
        for_later("the delta rule, in every head"),
        partial(_recurrence, heads=slice(None)),
    ),
}

RUNGS = (
    Rung(
        "function",
        for_later("Pure function"),
        (
            _by_formula("sigmoid", for_later("equals its form in tanh"), _sigmoid),
            _by_formula("softmax", for_later("equals its form in logarithms"), _softmax),
            _by_formula("norm", for_later("divides by the root mean square"), _norm),
            _by_formula("rotation", for_later("equals a complex product"), _rotation),
            STYLES["strong-unit"],
        ),
    ),
    Rung(
        "operator",
        for_later("Single operator"),
        (
            _by_formula("lookup", for_later("finds each n-gram's row"), _lookup),
            *HEAD_TESTS.values(),
            _by_formula("attention", for_later("equals a loop over tokens and heads"), _attention),
            _by_formula("experts", for_later("each equals two matrix products"), _experts),
        ),
    ),
    Rung(
        "composition",
        for_later("Composition"),
        (
            _by_formula("embedding", for_later("a token's vector plus its n-gram's"), _embedding),
            _by_formula(
                "first-layer", for_later("norms, recurrence, router and experts"), _first_layer
            ),
        ),
    ),
    Rung("model", for_later("Whole model"), (STYLES["smoke"], STYLES["diff-tolerant"])),
    Rung("session", for_later("Real sessions"), tuple(RELATIONS.values())),
)
