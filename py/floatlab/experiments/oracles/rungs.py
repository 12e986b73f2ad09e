"""The ladder's tests, in FP32. Each rung takes more of the engine at once than the one below."""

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
def weights() -> Weights:
    return {name: values.astype(np.float64) for name, values in trained_weights(FP32).items()}


def inputs(setup: Setup, width: int = WIDTH) -> ActualAndExpected:
    """The same vectors, as the engine takes them and as the textbook does."""
    x = seeded.bell(width * PROMPT_LENGTH, setup.seed).astype(np.float32).reshape(width, -1)
    return x, x.T.astype(np.float64)


def sigmoid(subject: Subject, setup: Setup) -> ActualAndExpected:
    x, plain = inputs(setup)
    return subject.module.sigmoid(setup.arithmetic(subject), x).T, textbook.logistic(plain)


def softmax(subject: Subject, setup: Setup) -> ActualAndExpected:
    ops, (x, plain) = setup.arithmetic(subject), inputs(setup)
    return subject.module.softmax(ops, x, ops.sum).T, np.array([*map(textbook.softmax, plain)])


def norm(subject: Subject, setup: Setup) -> ActualAndExpected:
    x, plain = inputs(setup)
    return subject.module.rms_norm(setup.arithmetic(subject), x).T, textbook.rms_norm(plain)


def rotation(subject: Subject, setup: Setup) -> ActualAndExpected:
    (x, plain), positions = inputs(setup, HEAD_SIZE), np.arange(PROMPT_LENGTH)
    turned = subject.module.rotate(setup.arithmetic(subject), x[:, None], positions)
    return turned[:, 0].T, np.array([*map(textbook.turned, plain, positions.tolist())])


def lookup(subject: Subject, setup: Setup) -> ActualAndExpected:
    actual = setup.engine(subject).look_up_ngrams(setup.prompt)
    return actual, textbook.ngram_vectors(weights(), setup.prompt)


def recurrence(subject: Subject, setup: Setup, heads: list[int] | slice) -> ActualAndExpected:
    x, plain = inputs(setup)
    expected = textbook.delta_rule(weights()["recurrent_in"][0], plain)
    actual = setup.engine(subject).recur(0, x).T.reshape(expected.shape)
    return actual[:, heads], expected[:, heads]


def attention(subject: Subject, setup: Setup) -> ActualAndExpected:
    x, plain = inputs(setup)
    expected = textbook.attention(weights()["attention_in"][0], plain)
    return setup.engine(subject).attend(ATTENTION_EVERY - 1, x).T.reshape(expected.shape), expected


def experts(subject: Subject, setup: Setup) -> ActualAndExpected:
    (x, plain), every = inputs(setup), np.arange(len(weights()["expert_in"][0]))
    run = setup.engine(subject).experts(0, every[:, None].repeat(PROMPT_LENGTH, axis=1))
    expected = [textbook.expert(weights(), 0, number, plain) for number in every.tolist()]
    return run(x).swapaxes(1, 2), np.array(expected)


def embedding(subject: Subject, setup: Setup) -> ActualAndExpected:
    return setup.engine(subject).embed(setup.prompt).T, textbook.embedding(weights(), setup.prompt)


def first_layer(subject: Subject, setup: Setup) -> ActualAndExpected:
    return setup.output(subject).hidden[0], textbook.first_layer(weights(), setup.prompt)


def by_formula(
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
    "ends": by_formula(
        "end-heads",
        for_later("the delta rule, in the first and last head"),
        partial(recurrence, heads=[0, -1]),
    ),
    "all": by_formula(
        "all-heads",
        for_later("the delta rule, in every head"),
        partial(recurrence, heads=slice(None)),
    ),
}

RUNGS = (
    Rung(
        "function",
        for_later("Pure function"),
        (
            by_formula("sigmoid", for_later("equals its form in tanh"), sigmoid),
            by_formula("softmax", for_later("equals its form in logarithms"), softmax),
            by_formula("norm", for_later("divides by the root mean square"), norm),
            by_formula("rotation", for_later("equals a complex product"), rotation),
            STYLES["strong-unit"],
        ),
    ),
    Rung(
        "operator",
        for_later("Single operator"),
        (
            by_formula("lookup", for_later("finds each n-gram's row"), lookup),
            *HEAD_TESTS.values(),
            by_formula("attention", for_later("equals a loop over tokens and heads"), attention),
            by_formula("experts", for_later("each equals two matrix products"), experts),
        ),
    ),
    Rung(
        "composition",
        for_later("Composition"),
        (
            by_formula("embedding", for_later("a token's vector plus its n-gram's"), embedding),
            by_formula(
                "first-layer", for_later("norms, recurrence, router and experts"), first_layer
            ),
        ),
    ),
    Rung("model", for_later("Whole model"), (STYLES["smoke"], STYLES["diff-tolerant"])),
    Rung("session", for_later("Real sessions"), tuple(RELATIONS.values())),
)
