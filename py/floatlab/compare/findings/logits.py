"""Findings on two sides' logits. docs/accuracy.md has the measurements behind the thresholds.

Errors are measured in ULPs ("steps") of the format. Correct models differ by a few steps at each
position, whatever the format, but the size of a bug does not depend on the format.
"""

from collections.abc import Iterator

from floatlab.compare.findings import Finding, Weight, finding
from floatlab.compare.measure.logits import LogitsFigures, Noise
from floatlab.compare.measure.metrics import safe_ratio
from floatlab.compare.measure.sample import lower_median
from floatlab.floats.formats import FP32, Format
from floatlab.stats.percentiles import percentile

_FEW_LOGITS, _FEW_POSITIONS = 64, 32
_GROSS = 0.4  # of the spread of the logits: 4-bit weights can make an error of 0.25
_BEYOND_STORAGE = 2  # steps: an error under this may be all that the format allows
_OUTLIER_RATIO = 6  # times the usual limit: a position beyond that stands out
_SPIKE = 8  # times the later errors: a changed expert hits its own position hardest
_WORSE_LOSS = 0.05  # nats, which is 5% of perplexity
_CONFIDENCE = 0.999  # that the loss has moved by more than that


def is_wide(format: Format) -> bool:
    return format.epsilon <= FP32.epsilon


def logits_findings(logits: LogitsFigures) -> Iterator[Finding]:
    yield from _missing(logits) or _masks(logits)
    if not logits.errors.count:
        return
    noise = Noise(logits)
    if not logits.errors.max_abs:
        yield finding("identical logits", Weight.ADVICE)
    elif logits.errors.count < _FEW_LOGITS or not noise.usual_spread:
        yield finding("few logits", Weight.ADVICE)
    else:
        yield _usual_error(noise)
        yield _sign_of_bug(logits, noise) or _plain(logits, noise) or _doubt(logits, noise)
        yield _flips(logits)


def rerun_findings(
    logits: LogitsFigures, rerun: LogitsFigures, is_sound: bool
) -> Iterator[Finding]:
    """Findings from a rerun in a wider format that showed no bug. `is_sound`: nor any doubt."""
    if not is_sound:
        yield finding("still in doubt", Weight.DOUBT, format=rerun.format)
        return
    if not rerun.errors.max_abs:
        yield finding("vanishes", Weight.CONTEXT, format=rerun.format)
    elif not logits.errors.max_abs:
        yield finding("agree when wider", Weight.CONTEXT, format=rerun.format)
    else:
        times = safe_ratio(logits.errors.rms, rerun.errors.rms)
        yield finding("shrinks", Weight.CONTEXT, format=rerun.format, times=times)
    noise = Noise(logits)
    if _missing(logits) or _masks(logits) or not _is_usual_for_16_bits(noise):
        yield finding("too few digits", Weight.DOUBT, format=logits.format)
    else:
        yield from (finding("rounding shrinks", Weight.PLAIN), _usual_error(noise), _flips(logits))


def _limits(format: Format) -> tuple[int, int]:
    """The error in steps that is plausible, and the error that no correct model reaches.

    Narrow formats add in FP32. In wide ones a long sum rounds at each term, and costs more.
    """
    return (32, 400) if is_wide(format) else (6, 20)


def _missing(logits: LogitsFigures) -> list[Finding]:
    positions = logits.positions
    if logits.compared == logits.rows:
        return []
    one_sided = ~positions.compared & (positions.actual_top != positions.expected_top)
    if not one_sided.any():
        return [finding("no distribution", Weight.DOUBT, position=positions.compared.argmin())]
    fact = finding("one distribution", Weight.CONTEXT, position=one_sided.argmax())
    if logits.format.exponent_bits < FP32.exponent_bits:
        return [fact, finding("may overflow", Weight.DOUBT, format=logits.format)]
    return [fact, finding("look for a NaN's source", Weight.PROOF)]


def _masks(logits: LogitsFigures) -> list[Finding]:
    positions = logits.positions
    if not (places := positions.unmatched_masks.nonzero()[0]).size:
        return []
    worst = places[positions.masked_share[places].argmax()]
    probability = positions.masked_share[worst]
    fact = finding("one mask", Weight.CONTEXT, position=worst, probability=probability)
    if probability > 0.5 and not positions.ties[worst]:
        return [fact, finding("likely tokens masked", Weight.PROOF)]
    return [fact, finding("padding", Weight.DOUBT)]


def _usual_error(noise: Noise) -> Finding:
    if not noise.usual_steps:
        return finding("half agree", Weight.CONTEXT)
    facts = {"steps": noise.usual_steps, "format": noise.format, "of_spread": noise.usual_share}
    return finding("usual logit error", Weight.CONTEXT, **facts)


def _flips(logits: LogitsFigures) -> Finding:
    if not logits.flips:
        return finding("no flips", Weight.CONTEXT)
    return finding("flips", Weight.CONTEXT, count=logits.flips, widest=logits.widest_flip)


def _sign_of_bug(logits: LogitsFigures, noise: Noise) -> Finding | None:
    format, (plausible, ceiling) = logits.format, _limits(logits.format)
    if format.bits <= 8:  # there, rounding alone can change everything
        return None
    gross = (noise.shares > _GROSS) & (noise.steps > _BEYOND_STORAGE)
    if gross.mean() > 0.5:
        return finding("another answer", Weight.SIGN)
    # In 16 bits, a changed expert or an ill-conditioned position can make a few gross errors.
    is_calm = is_wide(format) and noise.usual_steps <= plausible
    are_many = gross.sum() > max(3, len(gross) / 10) and noise.usual_share < _GROSS / 5
    if gross.any() and (is_calm or are_many):
        facts = {"count": int(gross.sum()), "position": noise.places[gross.argmax()]}
        return finding("gross positions", Weight.SIGN, **facts)
    if not logits.format_is_stated:
        return None
    is_one_expert = _begins_with_a_jump(noise) and noise.usual_share < 0.01
    if noise.usual_steps > ceiling and not is_one_expert:
        return finding("too many steps", Weight.SIGN, format=format, ceiling=ceiling)
    if (perplexity := logits.perplexity) and noise.usual_steps > _BEYOND_STORAGE:
        low, high = perplexity.loss_interval(_CONFIDENCE)
        if low > _WORSE_LOSS or high < -_WORSE_LOSS:
            facts = {"before": perplexity.expected, "after": perplexity.actual}
            return finding("perplexity", Weight.SIGN, **facts)
    return _error_before_rerouting(logits) if noise.steps.max() > ceiling else None


def _error_before_rerouting(logits: LogitsFigures) -> Finding | None:
    """The first error in a layer that is too large for rounding, and that no changed expert made.

    Correct models reach about 25 steps there, which is over the ceiling of a narrow format.
    """
    format, ceiling = logits.format, _limits(logits.format)[1]
    if logits.layer_errors is None or not is_wide(format):
        return None
    steps = logits.layer_errors.T / format.epsilon
    if not (steps > ceiling).any():
        return None
    position, layer = divmod(int((steps > ceiling).argmax()), steps.shape[1])
    facts = {"position": position, "layer": layer, "steps": float(steps[position, layer])}
    return finding("no changed expert", Weight.SIGN, format=format, ceiling=ceiling, **facts)


def _plain(logits: LogitsFigures, noise: Noise) -> Finding | None:
    if _is_shifted(noise):
        return None
    plausible, sides = _limits(noise.format)[0], logits.stored_sides
    differing = noise.steps > 0
    if is_wide(noise.format):
        # A row's shift changes no probability, but it is the largest trace of some bugs.
        is_calm = not differing.any() or (
            percentile(noise.steps[differing], 90) <= plausible
            and percentile(noise.shifts[differing], 90) <= 2 * plausible
            and noise.steps.max() <= _OUTLIER_RATIO * plausible
        )
        return finding("calm logits", Weight.PLAIN) if is_calm else None
    is_stored = (
        sides > 0
        and noise.storage_error_ratio <= sides + 0.5
        and noise.steps.max() <= _OUTLIER_RATIO
    )
    if is_stored and len(noise.steps) >= _FEW_POSITIONS:  # a bug may spare a few
        return finding("stored logits", Weight.PLAIN, format=noise.format)
    return None


def _doubt(logits: LogitsFigures, noise: Noise) -> Finding:
    """Why neither answer is safe, and what would settle it."""
    format = noise.format
    if _is_shifted(noise):
        return finding("shifted rows", Weight.DOUBT)
    if _is_usual_for_16_bits(noise):
        weight = Weight.EXCESS if logits.rows >= _FEW_POSITIONS else Weight.ADVICE
        return finding("rerun in FP32", weight, format=format)
    is_usually_calm = noise.usual_steps <= _limits(format)[0] < noise.steps.max()
    if is_usually_calm or _begins_with_a_jump(noise):
        facts = {"position": noise.places[_jump(noise)], "worst": noise.steps.max()}
        return finding("error jumps", Weight.DOUBT, **facts)
    name = "a lot for the stated format" if logits.format_is_stated else "a lot for the format"
    return finding(name, Weight.EXCESS, format=format)


def _is_shifted(noise: Noise) -> bool:
    """Whether whole rows are shifted by much more than the rest of the error."""
    return noise.usual_shift > _OUTLIER_RATIO * max(noise.usual_steps, _limits(noise.format)[0])


def _is_usual_for_16_bits(noise: Noise) -> bool:
    """Whether the error is a correct model's in a narrow format, rerouted experts included."""
    return (
        not is_wide(noise.format)
        and noise.usual_steps <= _limits(noise.format)[0]
        and noise.shares.max(initial=0) <= _GROSS
    )


def _jump(noise: Noise) -> int:
    """The first position whose error is implausible, or else the one with the largest error."""
    beyond = noise.steps > _limits(noise.format)[0]
    return int((beyond if beyond.any() else noise.steps).argmax())


def _begins_with_a_jump(noise: Noise) -> bool:
    """Whether the error spikes at one position and then decays, as after a rerouted expert."""
    return bool(noise.steps[_jump(noise)] > _SPIKE * lower_median(noise.steps[_jump(noise) :]))
