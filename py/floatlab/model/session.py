"""The engine's state between calls: position, n-gram history, recurrent memory and KV cache."""

from collections.abc import Sequence

import numpy as np

from floatlab.errors import InputError
from floatlab.floats.arithmetic import Arithmetic
from floatlab.i18n import _
from floatlab.model.weights import (
    ATTENTION_EVERY,
    CONTEXT,
    HEAD_SIZE,
    LAYERS,
    VALUE_HEADS,
    VOCABULARY,
    WIDTH,
)


class Session:
    def __init__(
        self, ops: Arithmetic, page_size: int = 4, page_table: Sequence[int] | None = None
    ) -> None:
        xp, pages = ops.xp, -(-CONTEXT // page_size)
        table = np.arange(pages) if page_table is None else np.array(page_table)
        if not np.array_equal(np.sort(table), np.arange(pages)):
            raise InputError(_("the page table must name {n} pages, once each").format(n=pages))
        page, offset = np.divmod(np.arange(CONTEXT), page_size)
        cell = (2, HEAD_SIZE, WIDTH // HEAD_SIZE)  # a position's keys and values

        self.position = 0
        self.history: list[int] = []  # the last few tokens, for the n-gram table
        self.states = xp.zeros((LAYERS, HEAD_SIZE, HEAD_SIZE, VALUE_HEADS), ops.dtype)
        self.cells = xp.asarray(table[page] * page_size + offset)  # of each position in the pool
        self.pool = xp.zeros((LAYERS // ATTENTION_EVERY, pages * page_size, *cell), ops.dtype)

    def check_room_for(self, tokens: Sequence[int]) -> None:
        if len(tokens) == 0 or not all(token in range(VOCABULARY) for token in tokens):
            message = _("feed one or more tokens, each from 0 to {n}")
            raise InputError(message.format(n=VOCABULARY - 1))
        if self.position + len(tokens) > CONTEXT:
            raise InputError(_("a session holds at most {n} tokens").format(n=CONTEXT))
