"""The model's sizes and its weights. A matrix is stored (inputs, outputs)."""

import math
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

from floatlab.errors import InputError
from floatlab.floats import seeded
from floatlab.floats.arithmetic import working_dtype
from floatlab.floats.arrays import Array, Namespace
from floatlab.floats.formats import Format
from floatlab.floats.rounding import round_to
from floatlab.i18n import _
from floatlab.model.text import ALPHABET

LAYERS = 48
ATTENTION_EVERY = 4  # three recurrent layers, then one that attends
WIDTH = 16
HEAD_SIZE = 4
KEY_HEADS, VALUE_HEADS = 2, 4
EXPERTS, CHOSEN_EXPERTS, EXPERT_WIDTH = 4, 2, 16
VOCABULARY = len(ALPHABET)
NGRAM, NGRAM_ROWS = 3, 8191
CONTEXT = 512

FILE = Path(__file__).parent / "weights.npz"

Weights = dict[str, Array]

_BRANCH = 1 / math.sqrt(2 * LAYERS)  # so that all the branches together weigh as much as the input
_RECURRENT, _ATTENDING = LAYERS - LAYERS // ATTENTION_EVERY, LAYERS // ATTENTION_EVERY
_RECURRENT_OUTPUTS = (2 * KEY_HEADS + VALUE_HEADS) * HEAD_SIZE + 2 * VALUE_HEADS
MATRICES = {  # shape, and before training the size of an output when the inputs have size 1
    "recurrent_in": ((_RECURRENT, WIDTH, _RECURRENT_OUTPUTS), 1),
    "attention_in": ((_ATTENDING, WIDTH, 3 * WIDTH), 1),
    "mixer_out": ((LAYERS, WIDTH, WIDTH), _BRANCH),
    "router": ((LAYERS, WIDTH, EXPERTS), 1),
    "expert_in": ((LAYERS, EXPERTS, WIDTH, EXPERT_WIDTH), 1),
    "expert_out": ((LAYERS, EXPERTS, EXPERT_WIDTH, WIDTH), _BRANCH),
    "head": ((WIDTH, VOCABULARY), 1),
}
_TABLES = {"embedding": ((VOCABULARY, WIDTH), 1.0), "ngram": ((NGRAM_ROWS, WIDTH), 0.05)}
SHAPES = {name: shape for name, (shape, _size) in (MATRICES | _TABLES).items()}


@lru_cache(maxsize=6)
def trained_weights(format: Format, xp: Namespace = np) -> Weights:
    """The trained weights, rounded to a format, on a device."""
    return _placed(_read_weights(FILE), format, xp)


def _read_weights(path: Path) -> Weights:
    """Load a file as float64. A quantised tensor is integer codes, with a scale for each row."""
    with np.load(path) as file:
        stored = dict(file)
    scales = {
        f"{name}_scale": (*shape[:-1], 1)
        for name, shape in SHAPES.items()
        if name in stored and np.issubdtype(stored[name].dtype, np.integer)
    }
    check_shapes(stored, SHAPES | scales)
    return {
        name: stored[name].astype(np.float64) * stored.get(f"{name}_scale", 1) for name in SHAPES
    }


def check_shapes(tensors: Weights, required: Mapping[str, tuple[int, ...]]) -> None:
    """Raise InputError if a tensor is missing, unused or of the wrong shape.

    This must be done on loading, since indexing and broadcasting accept many wrong shapes.
    """
    for name in [*required, *tensors]:
        if name not in tensors:
            message = _("the tensor {name} is missing, and {required} is required")
        elif name not in required:
            message = _("the tensor {name} has the shape {shape}, and nothing reads it")
        elif tensors[name].shape != required[name]:
            message = _("the tensor {name} has the shape {shape}, and {required} is required")
        else:
            continue
        shape = np.shape(tensors.get(name, ()))
        raise InputError(message.format(name=name, shape=shape, required=required.get(name)))


def seeded_weights(format: Format, xp: Namespace = np) -> Weights:
    """The random weights that training starts from."""
    scaled = {
        name: (shape, size / math.sqrt(shape[-2])) for name, (shape, size) in MATRICES.items()
    }
    drawn = {
        name: scale * seeded.bell(math.prod(shape), seed=0, stream=stream).reshape(shape)
        for stream, (name, (shape, scale)) in enumerate((scaled | _TABLES).items(), start=1)
    }
    return _placed(drawn, format, xp)


def _placed(weights: Weights, format: Format, xp: Namespace) -> Weights:
    """Round the weights to the format, make them read-only, and move them to the device."""
    dtype = working_dtype(format, xp)
    rounded: Weights = {
        name: round_to(values, format).astype(dtype) for name, values in weights.items()
    }
    for values in rounded.values():
        values.flags.writeable = False  # every version shares them, the broken ones too
    return {name: xp.asarray(values) for name, values in rounded.items()}
