"""What the reader has chosen."""

from floatlab.apps.kit.controls import MAIN_FORMATS
from floatlab.apps.kit.fields import (
    counter,
    field,
    one_of,
    optional,
    seed_field,
    whole_number,
)
from floatlab.apps.kit.state import State
from floatlab.errors import InputError, quoted
from floatlab.experiments.oracles import packing
from floatlab.experiments.oracles.decoding import DECODERS, WEIGHT_COUNT
from floatlab.experiments.oracles.ladder import LADDER_VERSIONS
from floatlab.experiments.oracles.round_trips import CODECS, CODES
from floatlab.experiments.oracles.rungs import HEAD_TESTS
from floatlab.experiments.oracles.selection import KEYS, QUERIES
from floatlab.experiments.oracles.sessions import ENGINE_BUGS, GUESSES
from floatlab.floats.formats import FORMATS
from floatlab.floats.text import parse_number
from floatlab.i18n import _
from floatlab.model.weights import CONTEXT
from floatlab.mutation.runs import PROMPT_LENGTH

HEAD_COUNTS = range(1, 9)
CHUNK_ORDERS = ("forward", "reverse", "pairwise", "strided")


def _read_step(text: str) -> float:
    if not 1e-6 <= (step := parse_number(text)) <= 1e6:
        raise InputError(_("the step is from 1e-6 to 1e6, not {text}").format(text=quoted(text)))
    return step


def _read_cuts(text: str) -> tuple[int, ...]:
    read = whole_number(1, PROMPT_LENGTH - 1)
    return tuple(sorted({read(cut) for cut in text.replace(",", " ").split()}))


class OraclesState(State):
    decoder = field("no-minus-one", one_of(list(DECODERS)))
    d = field("0.5", _read_step, ["0.01", "0.02", "0.05", "0.1", "0.25", "0.5", "1", "2"])
    weight = field("", optional(whole_number(1, WEIGHT_COUNT)))  # the one that is open
    signed = field("both", one_of(list(CODECS)))
    code = counter("5", CODES[0], CODES[-1])
    first = field("mins", one_of(packing.NAMES))
    second = field("mins", one_of(packing.NAMES))
    heads = counter("1", HEAD_COUNTS[0], HEAD_COUNTS[-1], HEAD_COUNTS)
    assumed = counter("4", HEAD_COUNTS[0], HEAD_COUNTS[-1], HEAD_COUNTS)

    seed = seed_field()
    bug = field("", optional(one_of(list(ENGINE_BUGS))))
    page_size = counter("4", 1, CONTEXT, [1, 2, 3, 4, 8, 16, 64, CONTEXT])
    cuts = field("3,4", _read_cuts)
    save_at = counter("4", 0, PROMPT_LENGTH - 1, range(PROMPT_LENGTH))
    wrong = field("2", one_of({"none": None} | {str(n + 1): n for n in range(GUESSES)}))
    order = field("pairwise", one_of(CHUNK_ORDERS))

    key_format = field("fp16", one_of({name: FORMATS[name] for name in MAIN_FORMATS}))
    k = counter("64", 1, KEYS - 1, [2**power for power in range(11)])
    query = field("", optional(whole_number(1, QUERIES)))

    tested = field("ends", one_of(list(HEAD_TESTS)))
    version = field("module-not-called", one_of(list(LADDER_VERSIONS)))
    ladder_seed = seed_field()
    key_heads = counter("16", 1, 32, [1, 2, 3, 4, 6, 8, 12, 16, 24, 32])
    group = counter("3", 1, 8, range(1, 9))

    def entered(self, name: str) -> None:
        if name in ("key_format", "k"):
            self.enter("query", "")  # so that one which changed is on show
