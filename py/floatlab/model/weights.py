"""The model's sizes, and seeded weights for it. A matrix is stored (inputs, outputs)."""

import math
from functools import lru_cache

import numpy as np

from floatlab.floats import seeded
from floatlab.floats.arrays import Array, Namespace
from floatlab.floats.formats import Format
from floatlab.floats.rounding import round_to

LAYERS = 48
ATTENTION_EVERY = 4  # three recurrent layers, then one that attends
WIDTH = 16
HEAD_SIZE = 4
KEY_HEADS, VALUE_HEADS = 2, 4
EXPERTS, CHOSEN_EXPERTS, EXPERT_WIDTH = 4, 2, 16
VOCABULARY = 32
NGRAM, NGRAM_ROWS = 3, 127
CONTEXT = 512

Weights = dict[str, Array]

_BRANCH = 1 / math.sqrt(2 * LAYERS)  # so that all the branches together weigh as much as the input
_RECURRENT, _ATTENDING = LAYERS - LAYERS // ATTENTION_EVERY, LAYERS // ATTENTION_EVERY
_RECURRENT_OUTPUTS = (2 * KEY_HEADS + VALUE_HEADS) * HEAD_SIZE + 2 * VALUE_HEADS
_MATRICES = {  # shape, and the size of an output when the inputs have size 1
    "recurrent_in": ((_RECURRENT, WIDTH, _RECURRENT_OUTPUTS), 1),
    "attention_in": ((_ATTENDING, WIDTH, 3 * WIDTH), 1),
    "mixer_out": ((LAYERS, WIDTH, WIDTH), _BRANCH),
    "router": ((LAYERS, WIDTH, EXPERTS), 1),
    "expert_in": ((LAYERS, EXPERTS, WIDTH, EXPERT_WIDTH), 1),
    "expert_out": ((LAYERS, EXPERTS, EXPERT_WIDTH, WIDTH), _BRANCH),
    "head": ((WIDTH, VOCABULARY), 1),
}
_TABLES = {"embedding": ((VOCABULARY, WIDTH), 1.0), "ngram": ((NGRAM_ROWS, WIDTH), 0.5)}


@lru_cache(maxsize=6)
def seeded_weights(format: Format, xp: Namespace = np) -> Weights:
    """The one model, rounded to a format, on a device."""
    scaled = {
        name: (shape, size / math.sqrt(shape[-2])) for name, (shape, size) in _MATRICES.items()
    }
    weights = {}
    for stream, (name, (shape, scale)) in enumerate((scaled | _TABLES).items(), start=1):
        values = seeded.bell(math.prod(shape), seed=0, stream=stream).reshape(shape)
        if name.startswith("expert"):
            # Experts are often grown from one network, so these have a quarter of their variance
            # in common. A bug in every layer then adds up, as it does in a trained model.
            values = math.sqrt(0.75) * values + 0.5 * seeded.bell(
                values[0, 0].size, 1, stream
            ).reshape(shape[-2:])
        weights[name] = xp.asarray(round_to(values * scale, format))
    return weights


def seeded_prompt(length: int, seed: int) -> list[int]:
    tokens: list[int] = seeded.integers(length, VOCABULARY, seed).tolist()
    return tokens
