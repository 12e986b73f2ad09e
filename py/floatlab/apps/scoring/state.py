"""What the reader has chosen, and the link that reproduces it."""

import re

from floatlab.apps.kit.fields import counter, field, one_of, optional, whole_number
from floatlab.apps.kit.links import fields_of, fits_link, fragment_of
from floatlab.apps.kit.state import State
from floatlab.errors import InputError, quoted
from floatlab.experiments.scoring import judging
from floatlab.experiments.scoring.bugs import BUGS
from floatlab.experiments.scoring.judging import JudgedReply, Tally
from floatlab.experiments.scoring.label_tokens import checked_labels, parse_labels
from floatlab.experiments.scoring.recordings import RESPONSE_SHAPES, Reply, recording
from floatlab.floats.text import TO_ASCII
from floatlab.i18n import _
from floatlab.readers.responses import read_response

EXAMPLE = '{"top_logprobs": [{"B": -0.0, " B": -9.25, "A": -10.5, "The": -11.0, "C": -12.25}]}'

OWN = ("response", "labels", "position")
MOST_QUESTIONS = 10**9
LEVELS = (1, 2, 4, 8, 16, 32, 64, 128)
STOPS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)


def read_tally(text: str) -> Tally:
    plain = re.sub(r",(?=\d{3}\b)", "", text.translate(TO_ASCII))
    counts = re.split(r"/|(?:out +)?of", plain, flags=re.IGNORECASE)
    if len(counts) != 2:
        raise InputError(_("{text} is not a score such as 80 of 85").format(text=quoted(text)))
    total = whole_number(1, MOST_QUESTIONS)(counts[1].strip())
    return Tally(whole_number(0, total)(counts[0].strip()), total)


def reply_key(reply: Reply) -> str:
    """Its name in a link."""
    return f"{reply.number}:{'reversed' if reply.reverse else 'written'}"


def read_judged(text: str) -> JudgedReply:
    for answer in judging.answers():
        if reply_key(answer.reply) == text.strip().lower():
            return answer
    raise InputError(_("{text} is not an answer such as 3:written").format(text=quoted(text)))


class ScoringState(State):
    response = field(EXAMPLE, optional(read_response))
    labels = field("A, B, C, D", lambda text: checked_labels(parse_labels(text)))
    position = counter("0", 0, 10**6)
    question = counter("3", 1, len(recording().replies))
    order = field("written", one_of(["written", "reversed"]))
    shape = field("chat", one_of(RESPONSE_SHAPES))
    source = field("recorded", one_of(["recorded", "own"]))  # last, so that a link's choice holds

    bug = field("overwrite", one_of(BUGS))

    sure = counter("80", 25, 100, [*range(25, 100, 5), 99])
    own = field("80 of 85", read_tally)
    public = field("230 of 300", read_tally)
    judged = field("", optional(read_judged))  # the answer that is open under its plot

    clients = counter("16", 1, LEVELS[-1], STOPS)
    batch = counter("16", 1, LEVELS[-1], LEVELS)
    pass_ms = counter("58", 0, 1000, [0, 5, 10, 20, 40, 58, 80, 120, 200, 400])
    request_ms = counter("16", 1, 1000, [1, 2, 4, 8, 16, 32, 64, 128])

    def entered(self, name: str) -> None:
        if name in (*OWN, "question"):
            self.enter("source", "own" if name in OWN else "recorded")

    def linked_texts(self) -> dict[str, str]:
        texts = super().linked_texts()
        implied = texts.keys() & {*OWN, "question"}
        return texts | {"source": self.source} if implied else texts

    @property
    def link(self) -> str:
        """A link that left the reader's response out would bring the example back in its place."""
        texts = self.linked_texts()
        if "response" in (*self.unlinked, *self.refused):
            texts |= {"response": "", "source": self.source}
        return fragment_of(**{name: text for name, text in texts.items() if fits_link(text)})

    def do_link(self, fragment: str) -> None:
        given = fields_of(fragment)
        if "response" in self.unlinked and given.get("response") == "":  # it stands for this text
            del given["response"]
        super().do_link(fragment_of(**given))

    @property
    def reply(self) -> Reply:
        replies: tuple[Reply, ...] = recording().replies[self.question - 1]
        return replies[-1 if self.order == "reversed" else 0]
