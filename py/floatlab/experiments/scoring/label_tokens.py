"""Labels, and the tokens that spell them or come close."""

import re
import unicodedata
from collections.abc import Iterable

from floatlab.errors import InputError, quoted
from floatlab.i18n import _

_MAX_LABELS = 1000

# Part of a character, as servers write it: U+FFFD, \xe6 or <0xE6>. Some write nothing.
_PARTIAL = re.compile(r"[\ufffd\udc80-\udcff]|\\x[89a-f][\da-f]|<0x[89A-F][\dA-F]>")
# Byte-level tokenizers write a byte as its Latin-1 character, or if that is invisible, from U+0100.
_INVISIBLE = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_BYTE_LEVEL = {byte: 0x100 + rank for rank, byte in enumerate(_INVISIBLE)}
_QUOTED = re.compile(r"""(?<!\w)["'“‘「](.{1,200}?)["'”’」](?!\w)""")
_SEPARATORS = (r"[,;，；、|\t\r\n]", "/", r"\s")  # the first that is there is the one in use


def plain(token: str) -> str:
    """The token without spaces, ▁ or Ġ, and in lower case unless it is a single letter."""
    text = token.lstrip("▁Ġ").strip()
    return text.casefold() if len(text) > 1 else text


def words(text: str) -> str:
    """The text's letters and digits in lower case, without accents, separated by single spaces."""
    letters = unicodedata.normalize("NFKD", re.sub("[▁ĠĊ]", " ", text)).casefold()
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+", bare))


def may_mean(token: str, label: str) -> bool:
    """Could the model be writing the label, or something like it, with this token?"""
    if _PARTIAL.search(token) or not (token or label.isascii()):
        return True
    text, name = words(token), words(label)
    if not (text and name):  # a symbol, such as + or ✅
        text, name = plain(token), plain(label)
    if text and (name.startswith(text) or name in (text.split() if _is_letter(name) else text)):
        return True
    encoded = label.encode(errors="replace").decode("latin-1").translate(_BYTE_LEVEL)
    start = token.lstrip("Ġ")
    return not start.isascii() and (encoded.startswith(start) or start.startswith(encoded))


def _is_letter(text: str) -> bool:
    """Whether the label is one letter, which must match a whole word: "Because" is not B."""
    return len(text) == 1 and text.islower()


def checked_labels(given: Iterable[str]) -> list[str]:
    if isinstance(given, str):
        raise InputError(_('give the labels as a list, such as ["yes", "no"]'))
    labels, spellings = list(given), set()
    if not 2 <= len(labels) <= _MAX_LABELS:
        message = _("a decision needs from 2 to {most:,} labels, not {n:,}")
        raise InputError(message.format(most=_MAX_LABELS, n=len(labels)))
    for label in labels:
        if not (isinstance(label, str) and plain(label)):
            raise InputError(
                _("the label {label} is blank, or not text").format(label=quoted(label))
            )
        if plain(label) in spellings:
            raise InputError(_("the label {label} is there twice").format(label=quoted(label)))
        spellings.add(plain(label))
    return labels


def parse_labels(text: str) -> list[str]:
    """Labels in quotes, or between commas or the like, or else between slashes or spaces."""
    text = text.strip().removeprefix("[").removesuffix("]").strip()
    labels = _QUOTED.findall(text)
    if not labels or words(_QUOTED.sub("", text)):
        separator = next((each for each in _SEPARATORS if re.search(each, text)), ",")
        labels = [part.strip().strip("\"'“”‘’「」") for part in re.split(separator, text)]
    for label in labels:
        if re.fullmatch(r"\(?\w+[).:]", label):  # copied from the prompt's list of options
            message = _("the label {label} has punctuation in it, so it is hardly one token")
            raise InputError(message.format(label=quoted(label)))
    return [label for label in labels if label]
