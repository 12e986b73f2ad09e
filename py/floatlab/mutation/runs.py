"""The settings of a run of the model. Runs are cached, so changing a tolerance reruns nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from floatlab.errors import InputError
from floatlab.floats import seeded
from floatlab.floats.arithmetic import Arithmetic
from floatlab.floats.arrays import Namespace
from floatlab.floats.closeness import RULES, Tolerances
from floatlab.floats.orders import ORDERS
from floatlab.floats.summation import Summation
from floatlab.i18n import _, listing
from floatlab.model.engine import Engine, Output
from floatlab.model.reference import Reference
from floatlab.model.session import Session
from floatlab.model.text import HELD_OUT, encode
from floatlab.model.weights import trained_weights
from floatlab.mutation.versions import Subject, on_host

PROMPT_LENGTH = 8
LANES = 4  # of the strided order: with 32, these short sums would all be pairwise

# (rtol, atol) for each format that the model runs in. docs/model.md has the noise behind them.
DEFAULT_TOLERANCES = {"fp32": (1e-5, 1e-4), "fp16": (1e-3, 0.6), "bf16": (1.6e-2, 0.6)}

_TEXT = HELD_OUT["prose"] + "\n" + HELD_OUT["code"]
PROMPTS = [  # one from the start of each word
    _TEXT[at : at + PROMPT_LENGTH]
    for at in range(len(_TEXT) - PROMPT_LENGTH)
    if _TEXT[at - 1].isspace() and not _TEXT[at].isspace()
]


@dataclass(frozen=True)
class Setup:
    """The format, order, tolerances, prompt and device of the mutation table."""

    summation: Summation  # of `reordered`; the reference and the mutants add forward
    tolerances: Tolerances
    weak_weight: float
    seed: int  # picks the prompt
    xp: Namespace

    @classmethod
    def of(
        cls,
        format: str = "fp32",
        order: str = "pairwise",
        accumulator: str | None = None,
        rtol: float | None = None,
        atol: float | None = None,
        weak_weight: float = 1.0,
        seed: int = 0,
        xp: Namespace = np,
    ) -> "Setup":
        summation = Summation.of(format, order, accumulator, LANES)
        if (defaults := DEFAULT_TOLERANCES.get(summation.format.name)) is None:
            message = _("the model runs in {formats}, not in {format}")
            raise InputError(message.format(formats=listing(DEFAULT_TOLERANCES), format=format))
        tolerances = replace(RULES["math"], defaults=defaults).tolerances(
            rtol, atol, summation.format
        )
        return cls(summation, tolerances, weak_weight, seeded.checked_seed(seed), xp)

    @property
    def prompt(self) -> list[int]:
        return encode(PROMPTS[self.seed % len(PROMPTS)])

    @property
    def cache_key(self) -> "Setup":
        """A copy without the settings that the model's outputs do not depend on."""
        return replace(self, tolerances=(0, 0), weak_weight=1)

    def arithmetic(self, subject: Subject | None) -> Arithmetic:
        name = subject.order if subject else "forward"
        order = ORDERS[name] if name else self.summation.order
        return Arithmetic(replace(self.summation, order=order), self.xp)

    def engine(
        self, subject: Subject, page_size: int = 4, page_table: Sequence[int] | None = None
    ) -> Engine:
        """A new engine of the subject's module, whose KV cache has those pages."""
        ops = self.arithmetic(subject)
        weights = trained_weights(ops.format, self.xp)
        engine: Engine = subject.module.Engine(weights, ops, Session(ops, page_size, page_table))
        return engine

    def output(self, subject: Subject | None) -> Output:
        """The subject's output for the prompt, or the reference's for None."""
        run = subject.run if subject else _run_reference
        return run(self.arithmetic(subject).summation, tuple(self.prompt), self.xp)


@lru_cache(maxsize=16)
def _run_reference(summation: Summation, prompt: tuple[int, ...], xp: Namespace) -> Output:
    weights = trained_weights(summation.format, xp)
    return on_host(Reference(weights, Arithmetic(summation, xp)).run(prompt))
