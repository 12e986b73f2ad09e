"""Findings as sentences, in the reader's language."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from floatlab.compare.findings import Finding, Weight
from floatlab.compare.words.logits import rough
from floatlab.compare.words.sentences import COUNTED, SENTENCES
from floatlab.floats.blocks import BlockFormat
from floatlab.floats.formats import FP32, Format
from floatlab.floats.rounding import round_to
from floatlab.floats.text import brief, show
from floatlab.i18n import _, pgettext
from floatlab.readers.tensors import quoted_name


def answer_label(answer: str) -> str:
    return {"rounding": _("Rounding"), "bug": _("Bug"), "cannot tell": _("Cannot tell")}[answer]


def evidence(findings: Sequence[Finding], is_bug: bool) -> tuple[str, ...]:
    """The findings as sentences, without repeats."""
    sentences = list(map(sentence, findings))
    proving = [at for at, f in enumerate(findings) if f.cause and f.weight in _AGAINST_ROUNDING]
    if is_bug and proving:
        sentences.insert(proving[-1] + 1, _("Rounding does not make errors like that."))
    return tuple(dict.fromkeys(sentences))


def sentence(finding: Finding) -> str:
    name, facts = finding.name, finding.facts
    template = COUNTED[name](facts["count"]) if name in COUNTED else _(SENTENCES[name])
    words = {key: _WRITERS.get(key, _plainly)(fact) for key, fact in facts.items()}
    if "is_expected" in facts:
        words |= _sides(facts["is_expected"])
    return template.format(**words)


def distinguishing_digits(value: complex, format: Format | None) -> str:
    """Format with enough digits to identify the value in FP32, or in its format if wider."""
    if isinstance(value, int):
        return str(value)
    if isinstance(value, complex):
        real, imaginary = (distinguishing_digits(part, format) for part in (value.real, value.imag))
        return f"{real}{'' if imaginary.startswith('-') else '+'}{imaginary}j"
    if format is None or format.bits > 32 or not math.isfinite(value):
        return show(value)
    texts = (brief(value, digits) for digits in range(6, 10))
    return next((text for text in texts if round_to(float(text), "fp32") == value), show(value))


def _plainly(fact: object) -> object:
    if isinstance(fact, Format | BlockFormat):
        return fact.label
    return brief(fact, 2) if isinstance(fact, float) else fact


def _sides(is_expected: bool) -> dict[str, str]:
    """The side that a finding is about, and the other: to begin a sentence, and within one."""
    names = [(_("Actual"), _("actual")), (_("Expected"), _("expected"))]
    side, other = names[::-1] if is_expected else names
    return {"Side": side[0], "side": side[1], "Other": other[0], "other": other[1]}


def _factor(gain: float) -> str:
    """1 + gain, with enough digits to show the gain."""
    return brief(1 + gain, 3 + max(0, -math.floor(math.log10(abs(gain)))))


def _direction(name: str) -> str:
    return {
        "even": pgettext("rounding", "to even"),
        "away": pgettext("rounding", "away from zero"),
        "zero": pgettext("rounding", "toward zero (truncation)"),
        "up": pgettext("rounding", "up"),
        "down": pgettext("rounding", "down"),
    }[name]


def _agreement(error: float) -> str:
    return _("agree to {error}").format(error=brief(error, 1)) if error else _("agree exactly")


_AGAINST_ROUNDING = (Weight.PROOF, Weight.SIGN)
_WRITERS: dict[str, Callable[[Any], str]] = {  # by the fact's name; the rest are written plainly
    **dict.fromkeys(("blur", "beyond"), partial(brief, digits=1)),
    **dict.fromkeys(
        ("offset", "exponent", "step", "before", "after", "actual_mask", "expected_mask"), brief
    ),
    **dict.fromkeys(
        ("top", "input", "output", "nearest"), partial(distinguishing_digits, format=FP32)
    ),
    **dict.fromkeys(("steps", "worst", "times", "ratio"), rough),
    "share": lambda share: brief(100 * share, 2),
    "of_spread": lambda part: f"{rough(100 * part)}%" if part >= 1e-4 else brief(part, 2),
    "narrower": lambda format: format.label if format else _("8 bits or fewer"),
    "grid": lambda format: format.label if format else _("whole numbers"),
    "formats": lambda formats: _("FP16 or TF32") if len(formats) > 1 else formats[0].label,
    "factor": _factor,
    "direction": _direction,
    "rest": _agreement,
    "name": quoted_name,
}
