"""A loader that reserves a tensor's buffer for an assumed number of heads."""

import math
from dataclasses import dataclass

import numpy as np

from floatlab.errors import InputError
from floatlab.floats.arrays import Array
from floatlab.model.weights import HEAD_SIZE, SHAPES, check_shapes

_TENSOR = "attention_in"


def _shape_for(heads: int) -> tuple[int, ...]:
    """The shape of the projection to a query, a key and a value for each head."""
    return (*SHAPES[_TENSOR][:-1], 3 * heads * HEAD_SIZE)


def _load(tensor: Array, room: int) -> Array:
    """Copy it to a buffer that was reserved in advance, as engines do for a device."""
    buffer = np.zeros(room, tensor.dtype)
    buffer[: tensor.size] = tensor.ravel()
    return buffer[: tensor.size].reshape(tensor.shape)


@dataclass(frozen=True)
class Loading:
    heads: int  # in the file
    assumed: int  # by the loader

    @property
    def tensor(self) -> Array:
        shape = _shape_for(self.heads)
        return np.arange(math.prod(shape), dtype=np.float32).reshape(shape)

    @property
    def room(self) -> int:
        return math.prod(_shape_for(self.assumed))

    @property
    def spare(self) -> int:
        return self.room - int(self.tensor.size)

    @property
    def intact(self) -> bool:
        """Whether the loader gives the file's values, as a test of the output would ask."""
        try:
            return np.array_equal(_load(self.tensor, self.room), self.tensor)
        except ValueError:  # NumPy will not write past the buffer
            return False

    @property
    def complaint(self) -> str | None:
        """The error message of `check_shapes`, or None if the tensor passes."""
        try:
            check_shapes({_TENSOR: self.tensor}, {_TENSOR: _shape_for(self.assumed)})
        except InputError as error:
            return str(error)
        return None
