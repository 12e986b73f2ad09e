"""A character-level tokenizer, and three texts that the model was not trained on."""

from collections.abc import Iterable

from floatlab.errors import InputError, quoted
from floatlab.i18n import _

ALPHABET = "\n" + "".join(map(chr, range(32, 127)))
PLAIN = str.maketrans(
    {"\r": "", "\t": "    ", "\xa0": " ", "…": "...", "—": "--", "–": "-"}
    | dict.fromkeys("‘’", "'")
    | dict.fromkeys("“”", '"')
)


def encode(text: str) -> list[int]:
    """One token for each character. Tabs, curly quotes and dashes become their plain forms."""
    plain = text.translate(PLAIN)
    if unknown := next((character for character in plain if character not in ALPHABET), None):
        message = _("the model knows only ASCII characters, and {character} is not one")
        raise InputError(message.format(character=quoted(unknown)))
    return [ALPHABET.index(character) for character in plain]


def decode(tokens: Iterable[int]) -> str:
    return "".join(ALPHABET[token] for token in tokens)


HELD_OUT = {
    "prose": (
        "The harbour was still dark when the first boat came in, and the men who had waited all "
        "night upon the wall went down to meet her. She lay low in the water, with one sail torn "
        "and the other gone, but there was not a hand missing. They counted the casks as they "
        "came over the side, once from the head of the line and once from the foot of it; and "
        "though every man there would have sworn to his own number, the two did not agree. It was "
        "long past morning before any of them thought to ask whether the difference mattered."
    ),
    "code": '''\
def largest_error(self, other, default=None):
    """Return the largest difference between the two lists."""
    if not isinstance(other, list):
        raise TypeError("expected a list of values")
    if len(self.values) != len(other):
        raise ValueError("the lists must have the same length")
    result = default
    for index, value in enumerate(self.values):
        error = abs(value - other[index])
        if result is None or error > result:
            result = error
            self.position = index
    return result
''',
    "dialogue": """\
"What do you make it?" said the captain.
"Nine hundred and one, sir."
"And the mate?"
"Nine hundred, sir, and he will not go over it again."
"Then one of you is wrong."
"I think not, sir. He began with the great ones, and I began with the small."
"What has that to do with it? A sum is a sum, is it not?"
"So I was told at school, sir; but we have only so much room on the slate."
"Well, well. And how shall I know when you are wrong, if you differ when you are right?"
"That is the very thing, sir, that we came to ask you."
""",
}
