"""Detects biased errors. Those of rounding to nearest have both signs equally often."""

import math
from itertools import pairwise

import numpy as np

from floatlab.compare.findings import Finding, Weight, cause
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.precision import HIDDEN_NOISE
from floatlab.compare.measure.sample import lower_median, root_mean_square
from floatlab.compare.measure.scan import Scan
from floatlab.compare.measure.signs import FEW_GROUPS, RowFits, bias_score
from floatlab.floats.arrays import Array
from floatlab.floats.formats import BF16, TF32, Format

# In standard errors: for one test, and for the best of several.
_Z_ONE_TEST, _Z_SEVERAL_TESTS = 3.0, 4.5
_SLIGHT = 0.15  # of the signs: rounding twice can tip that many
_BANDS = 8  # of values, by rank
_DRIFT = 8  # epsilons by which a long sum of like signs can lean, in a wide format
_LOSS, _SCATTER = 0.36, 0.22  # epsilons: the mean and the deviation of what one truncation takes
_MAX_TRUNCATIONS, _AS_NOISY = 40, 0.8


def truncation_finding(pair: Pair, scan: Scan) -> Finding | None:
    """Detect that one side shrinks, with as much noise as that many truncations would add."""
    errors, values, format = pair.sample_errors, pair.sample_values, pair.precision.format
    loss = abs(gain := _gain(errors, values))
    if values.size < 64 or not loss > 0 or scan.extremes.count:
        return None
    noise = root_mean_square(RowFits.of(errors, values).residues[values != 0])
    # Sums of like signs average the noise of their terms away, and keep the loss.
    may_be_averaged = _has_one_sign(values) and noise > loss / 2000

    def noise_share(format: Format) -> float:
        """The noise, over what truncating to that format would add for the same loss."""
        return noise / (_SCATTER * math.sqrt(format.epsilon * loss / _LOSS))

    def explains(format: Format, fewest: float) -> bool:
        if gain > 0 and format is not TF32:  # a trusted side truncates only on tensor cores
            return False
        is_as_noisy = (0 if may_be_averaged else _AS_NOISY) < noise_share(format) < 1.8
        return is_as_noisy and fewest < loss / (_LOSS * format.epsilon) < _MAX_TRUNCATIONS

    # Tensor cores may truncate to TF32. In other formats that is rare, and a small bug likelier.
    is_usual = format is TF32 and pair.is_format_declared
    hidden = (TF32, BF16) if format.bits >= 32 and not pair.is_format_declared else ()
    suspects = {format: 0.7 if is_usual else 3, **dict.fromkeys(hidden, 0.7)}
    found = next((each for each, fewest in suspects.items() if explains(each, fewest)), None)
    if not found or loss < noise / 4 or not _is_biased(pair, errors * np.sign(values), _Z_ONE_TEST):
        return None
    if is_usual and (noise_share(format) > _AS_NOISY or loss <= format.epsilon):
        return cause("truncated", Weight.PLAIN, "toward zero", factor=gain, format=found)
    return cause("truncated", Weight.DOUBT, "perhaps toward zero", factor=gain, format=found)


def bias_finding(pair: Pair, scan: Scan) -> Finding | None:
    """Detect errors of mostly one sign: overall, in a band of values, or row by row."""
    if pair.is_integer:
        return None
    if (
        pair.usual_error > pair.precision.noise or scan.extremes.count
    ):  # a slight bias explains nothing
        return _large_bias(pair) or _bias(pair, least_share=0.5)
    return _large_bias(pair) or _sparse_bias(pair, scan) or _bias(pair) or _row_factors(pair)


def _gain(errors: Array, values: Array) -> float:
    return float((errors * values).sum() / (values * values).sum())


def _has_one_sign(values: Array) -> bool:
    return bool((values >= 0).all() or (values <= 0).all())


def _large_bias(pair: Pair) -> Finding | None:
    """Detect large biased errors on values of both signs, which no long sum's drift explains."""
    errors, values = pair.sample_errors, pair.sample_values
    large = abs(errors) > max(HIDDEN_NOISE, 2.5 * pair.precision.noise)
    count, above = int(large.sum()), int((errors[large] > 0).sum())
    is_widespread = count >= 100 and large.any(axis=1).sum() >= FEW_GROUPS
    if not (is_widespread and 0.1 < np.mean(values[large] > 0) < 0.9):
        return None
    if min(above, count - above) <= count / 200:
        return cause("bias", Weight.SIGN, "one way", above=above, below=count - above)
    # A quantiser's noise shrinks values too, but only by its own square.
    gain, gains = _gain(errors, values), RowFits.of(errors, values).gains
    is_most = gain**2 * (values * values).sum() > 0.5 * (errors * errors).sum()
    if is_most and root_mean_square(errors) < 0.4 and np.mean(gains * gain > 0) >= 0.85:
        return cause("bias", Weight.SIGN, "mostly a factor", factor=gain)
    return None


def _sparse_bias(pair: Pair, scan: Scan) -> Finding | None:
    """Detect bias among the differences that the scan kept, when too few are in the sample."""
    if pair.precision.format.bits >= 32 or pair.is_printed:
        return None
    places, a, b = scan.differing
    outward = np.sign(a - b) * np.sign(b)
    rows, columns = np.divmod(places, pair.width)
    # Differences in one row, one column or one value may have one source.
    sources = min(len(np.unique(x)) for x in (rows if pair.height > 1 else places, columns, b))
    is_sure = sources >= 6 and abs(outward.mean()) >= min(_Z_ONE_TEST / math.sqrt(sources), 1)
    return _grew_or_shrank(outward) if is_sure else None


def _grew_or_shrank(outward: Array) -> Finding:
    grew, shrank = int((outward > 0).sum()), int((outward < 0).sum())
    return cause("bias", Weight.DOUBT, "grew or shrank", grew=grew, shrank=shrank)


def _bias(pair: Pair, least_share: float = _SLIGHT) -> Finding | None:
    """Detect bias towards or away from 0, or up or down, overall or in one band of values."""
    sample, errors = pair.sample, pair.sample_errors
    if _is_biased(pair, outward := errors * np.sign(pair.sample_values), _Z_ONE_TEST, least_share):
        return _grew_or_shrank(outward)
    # By the mean of the two sides: a band of either alone would select errors of one sign.
    middle = (sample.actual + sample.expected) / 2
    if not len(ranked := np.sort(middle[sample.valid])):
        return None
    edges = ranked[np.linspace(0, len(ranked) - 1, _BANDS + 1).astype(np.intp)].tolist()
    for low, high in [(edges[0], edges[-1]), *pairwise(edges)]:
        within = errors * ((low <= middle) & (middle <= high))
        if _is_biased(pair, within, _Z_SEVERAL_TESTS, min(2 * least_share, 0.9)):
            above, below = int((within > 0).sum()), int((within < 0).sum())
            facts = {"low": low, "high": high, "above": above, "below": below}
            return cause("bias", Weight.DOUBT, "above or below", **facts)
    return None


def _is_biased(pair: Pair, errors: Array, sure: float, least_share: float = _SLIGHT) -> bool:
    """Whether the signs are significantly biased.

    In a wide format, a bias of an epsilon or two is ignored: a rounded constant or divisor causes
    that.
    """
    signs, format = np.sign(errors), pair.precision.format
    count = np.count_nonzero(signs)
    epsilons = _DRIFT if _has_one_sign(pair.sample_values) else 1 + (len(signs) < FEW_GROUPS)
    slight = epsilons * format.epsilon * (format.bits >= 32)
    is_notable = abs(signs.sum()) > least_share * count and abs(errors.sum()) > slight * count
    return bool(is_notable and bias_score(signs, pair.sample) >= sure)


def _row_factors(pair: Pair) -> Finding | None:
    """Detect a separate bias in each row. In 16 bits, a rounded divisor looks like a wrong one."""
    format, expected = pair.precision.format, np.where(pair.sample.valid, pair.sample.expected, 0)
    varied = expected.std(axis=1) > abs(expected.mean(axis=1)) / 3  # or an offset fits as well
    errors, values = pair.sample_errors[varied], pair.sample_values[varied]
    if values.shape[1] < 16 or not len(values):
        return None
    fits, signs = RowFits.of(errors, values), np.sign(errors * values)
    weight = Weight.DOUBT
    if format.bits >= 32:
        leaning = (
            (fits.scores > _Z_SEVERAL_TESTS)
            & (fits.explained > 0.5)
            & (abs(fits.gains) > 2 * _DRIFT * format.epsilon)
        )
    else:
        counts = np.count_nonzero(signs, axis=1)
        leaning = (counts > _Z_SEVERAL_TESTS**2) & (abs(signs.sum(axis=1)) > 0.9 * counts)
        # Among rows that all differ, a few lean wholly where their scale is close to 1.
        leaning &= counts[leaning].sum() > counts.sum() / 2
        is_usual = (
            lower_median(fits.scores) > 1.5 + 1.5 / len(values)
            and lower_median(fits.explained) > 0.02
        )
        if is_usual and not leaning.any():  # as where one term outweighs the rest of each sum
            leaning, weight = fits.scores >= lower_median(fits.scores), Weight.EXCESS
    if not leaning.any() or (len(values) >= FEW_GROUPS and _rows_have_equal_sums(pair)):
        return None
    return cause("row factors", weight, "rows lean", share=lower_median(abs(fits.gains[leaning])))


def _rows_have_equal_sums(pair: Pair) -> bool:
    """Whether all rows have the same sum, as a softmax's do when its divisor is right."""
    if pair.width > 2**20:
        return False
    rows = pair.sample.rows[:: len(pair.sample.rows) // FEW_GROUPS]
    places = rows[:, None] * pair.width + np.arange(pair.width)
    both = np.concatenate([side.at(places) for side in (pair.actual, pair.expected)])
    totals = both.sum(axis=1)
    return bool((both >= 0).all() and np.ptp(totals) <= 2 * pair.precision.noise * totals.min())
