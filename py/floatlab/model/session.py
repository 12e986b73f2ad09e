"""What the engine remembers of the tokens that it has been fed."""

from collections.abc import Sequence

import numpy as np

from floatlab.errors import InputError
from floatlab.floats.arrays import Array, Namespace
from floatlab.i18n import _
from floatlab.model.weights import (
    ATTENTION_EVERY,
    CONTEXT,
    HEAD_SIZE,
    LAYERS,
    VALUE_HEADS,
    WIDTH,
)


class Session:
    def __init__(
        self, xp: Namespace, page_size: int = 4, page_table: Sequence[int] | None = None
    ) -> None:
        pages = -(-CONTEXT // page_size)
        table = np.arange(pages) if page_table is None else np.array(page_table)
        if sorted(table) != list(range(pages)):
            raise InputError(_("the page table must name {n} pages, once each").format(n=pages))
        page, offset = np.divmod(np.arange(CONTEXT), page_size)

        self.history: list[int] = []  # gives the position, and the n-grams
        self.states = xp.zeros((LAYERS, HEAD_SIZE, HEAD_SIZE, VALUE_HEADS))
        self.cells = xp.asarray(table[page] * page_size + offset)  # of each position in the pool
        self.pool = xp.zeros(
            (LAYERS // ATTENTION_EVERY, pages * page_size, 2, HEAD_SIZE, WIDTH // HEAD_SIZE)
        )

    def cache(self, layer: int, position: int, entries: Array) -> Array:
        """Store keys and values from `position` on, and give back all that the layer has."""
        pool, end = self.pool[layer // ATTENTION_EVERY], position + len(entries)
        pool[self.cells[position:end]] = entries
        return pool[self.cells[:end]]
