"""Runs the model. Runs are remembered, so a change of tolerance only judges them again."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from floatlab.errors import InputError
from floatlab.floats.arithmetic import Arithmetic
from floatlab.floats.arrays import Namespace, to_host
from floatlab.floats.closeness import RULES, Tolerances
from floatlab.floats.orders import ORDERS
from floatlab.floats.summation import Summation
from floatlab.i18n import _
from floatlab.model.engine import Output
from floatlab.model.reference import Reference
from floatlab.model.weights import seeded_prompt, seeded_weights
from floatlab.mutation.versions import Version

PROMPT_LENGTH = 8
LANES = 4  # of the strided order: with 32, these short sums would all be pairwise

# (rtol, atol) for each format that the model runs in. docs/model.md has the noise behind them.
DEFAULT_TOLERANCES = {"fp32": (1e-5, 1e-4), "fp16": (1e-3, 0.25), "bf16": (1.6e-2, 0.3)}


@dataclass(frozen=True)
class Setup:
    """Everything that the table depends on."""

    summation: Summation  # of `reordered`; the reference and the mutants add forward
    tolerances: Tolerances
    weak_weight: float
    seed: int  # of the prompt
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
            raise InputError(message.format(formats=", ".join(DEFAULT_TOLERANCES), format=format))
        tolerances = replace(RULES["math"], defaults=defaults).tolerances(
            rtol, atol, summation.format
        )
        return cls(summation, tolerances, weak_weight, seed, xp)

    @property
    def prompt(self) -> list[int]:
        return seeded_prompt(PROMPT_LENGTH, self.seed)

    def arithmetic(self, version: Version | None) -> Arithmetic:
        reordered = version is not None and not version.is_bug
        order = self.summation.order if reordered else ORDERS["forward"]
        return Arithmetic(replace(self.summation, order=order), self.xp)

    def output(self, version: Version | None) -> Output:
        """What a version gives for the prompt; None is the reference."""
        return run_model(version, self.arithmetic(version).summation, tuple(self.prompt), self.xp)


@lru_cache(maxsize=64)
def run_model(
    version: Version | None, summation: Summation, prompt: tuple[int, ...], xp: Namespace
) -> Output:
    ops, weights = Arithmetic(summation, xp), seeded_weights(summation.format, xp)
    if version is None:
        return Output(*map(to_host, Reference(weights, ops).run(prompt)))
    return Output(*map(to_host, version.module.Engine(weights, ops).feed(prompt)))
