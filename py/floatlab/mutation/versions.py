"""The versions of the engine under test. Each is a patch to its source, compiled when needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.resources import files
from types import ModuleType

import numpy as np

from floatlab.floats.arithmetic import Arithmetic
from floatlab.floats.arrays import Array, Namespace, to_host
from floatlab.floats.summation import Summation
from floatlab.i18n import for_later
from floatlab.model.engine import Output
from floatlab.model.weights import trained_weights
from floatlab.mutation.patches import Mutant

ENGINE_FILE = "engine.py"
ENGINE = (files("floatlab.model") / ENGINE_FILE).read_text(encoding="utf-8")


class Subject:
    """An engine module under test."""

    order: str | None = "forward"  # of its sums; None is the one that the reader chose

    def __init__(self, module: ModuleType) -> None:
        self.module = module

    @cached_property
    def run(self) -> Callable[[Summation, tuple[int, ...], Namespace], Output]:
        """Feeds a prompt to a new engine. Results are cached, since several tests share them."""

        def run(summation: Summation, prompt: tuple[int, ...], xp: Namespace) -> Output:
            weights = trained_weights(summation.format, xp)
            return on_host(self.module.Engine(weights, Arithmetic(summation, xp)).feed(prompt))

        return lru_cache(maxsize=8)(run)


def on_host(output: Sequence[Array]) -> Output:
    logits, hidden, routes = map(to_host, output)
    return Output(logits.astype(np.float64), hidden.astype(np.float64), routes)


@dataclass(eq=False)
class Version(Subject):
    """A named patch to the engine: a bug, or a correct variant."""

    patch: Mutant
    is_bug: bool = True
    order: str | None = "forward"

    @property
    def name(self) -> str:
        return self.patch.name

    @property
    def summary(self) -> str:
        return self.patch.summary

    @cached_property
    def module(self) -> ModuleType:  # type: ignore[override]
        return self.load()

    def load(self) -> ModuleType:
        module = ModuleType(self.name)
        exec(compile(self.patch.source, ENGINE_FILE, "exec"), vars(module))
        return module


def bug(name: str, summary: str, *changes: tuple[str, str]) -> Version:
    return Version(Mutant.edit(name, summary, ENGINE, *changes))


def _correct(name: str, summary: str, order: str | None, *changes: tuple[str, str]) -> Version:
    return Version(Mutant.edit(name, summary, ENGINE, *changes), is_bug=False, order=order)


def by_name(*versions: Version) -> dict[str, Version]:
    return {version.name: version for version in versions}


UNCHANGED = _correct("unchanged", for_later("the engine as it is, adding forward"), "forward")

FIRST_VERSIONS = by_name(
    _correct("reordered", for_later("correct, but adds in another order"), None),
    bug(
        "weight-twice",
        for_later("the experts and the merge both apply the routing weight"),
        ("outputs = experts(x)", "outputs = ops.round(experts(x) * weight)"),
    ),
    bug(
        "skipped-expert",
        for_later("the merge drops its last expert"),
        ("ops.sum(weighted)", "ops.sum(weighted[:-1])"),
    ),
    bug(
        "stale-input",
        for_later("a cache keyed on a buffer's address gives all experts the first layer's input"),
        ("hidden, routes = [], []", "hidden, routes, uploaded = [], [], {}"),
        (
            "x = fl(x + mix_experts(ops, experts, buffer, shares))",
            "cached = uploaded.setdefault(id(buffer), buffer.copy())\n"
            "            x = fl(x + mix_experts(ops, experts, cached, shares))",
        ),
    ),
)

VERSIONS = FIRST_VERSIONS | by_name(
    _correct("reordered-lanes", for_later("correct, but adds in lanes, as a GPU does"), "strided"),
    _correct(
        "reordered-norm",
        for_later("correct, but its norms multiply by a reciprocal"),
        "forward",
        (
            "x / ops.sqrt(ops.round(mean_square + EPSILON))",
            "x * ops.round(1 / ops.sqrt(ops.round(mean_square + EPSILON)))",
        ),
    ),
    bug(
        "head-pairing",
        for_later("value heads get the wrong key heads; the first and last are right"),
        ("// (VALUE_HEADS // KEY_HEADS)", "% KEY_HEADS"),
    ),
    bug(
        "rms-for-l2",
        for_later("keys and queries get an RMS norm where L2 belongs"),
        ("count=1)  # L2, not RMS", "count=HEAD_SIZE)"),
    ),
    bug(
        "frozen-position",
        for_later("the position counter stands still within a chunk"),
        ("np.arange(start, start + x.shape[1])", "np.full(x.shape[1], start)"),
    ),
    bug(
        "decay-order",
        for_later("the memory fades after the update, not before it"),
        ("ops.multiply(pressed[:, None], value)", "fl(decay * fl(pressed[:, None] * value))"),
    ),
    bug(
        "restore-forgets",
        for_later("a restored session forgets the history of its n-gram table"),
        (
            "self.session = copy.deepcopy(saved)",
            "self.session = copy.deepcopy(saved)\n        self.session.history = []",
        ),
    ),
    bug(
        "module-not-called",
        for_later("the n-gram lookup works, but the model never calls it"),
        ("own + self.look_up_ngrams(tokens)", "own"),
    ),
    bug(
        "activation-format",
        for_later("the 8-bit expert matrices get 8-bit activations, not full ones"),
        (
            "            inner = ops.dot(into,",
            "            step = abs(x).max(axis=0) / 127\n"
            "            x = ops.round(ops.xp.rint(x / step) * step)\n"
            "            inner = ops.dot(into,",
        ),
    ),
)

# Bugs that need a session of several steps to show. `oracles/` sets the relations on them.
SESSION_BUGS = by_name(
    bug(
        "pages-ignored",
        for_later("the cache is written through the page table, and read without it"),
        ("pool[cells][..., None]", "pool[: len(cells)][..., None]"),
    ),
    bug(
        "memory-dropped",
        for_later("the recurrent memory is not kept from one chunk to the next"),
        ("        self.session.states[layer] = state\n", ""),
    ),
    bug(
        "draft-kept",
        for_later("rejected draft tokens stay in the session"),
        ("if right < len(draft):", "if False:"),
    ),
)
