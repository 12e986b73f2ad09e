"""A logits report in words, which the terminal and the pages share."""

import math
from collections.abc import Iterator

from floatlab.compare.measure.logits import Band, LogitsFigures, Perplexity
from floatlab.floats.text import brief
from floatlab.i18n import _, ngettext, padded, width

Figure = tuple[str, str, str]  # a name, a value, and what goes with it


def percent(part: int, whole: int) -> str:
    """Format part / whole as a percentage, which never rounds to 0% or 100%."""
    digits = 1
    while 0 < part < whole and round(100 * part / whole, digits) in (0, 100):
        digits += 1
    return f"{100 * part / whole:.{digits}f}".removesuffix(".0") + "%"


def rough(value: float, digits: int = 2) -> str:
    """Like `brief`, but with 12,000 for 1.2e4."""
    text = brief(value, digits)
    return f"{float(text):,.0f}" if 10**digits <= abs(float(text)) < 1e9 else text


def figures(report: LogitsFigures) -> Iterator[Figure]:
    same, kl, errors = report.compared - report.flips, report.kl, report.errors
    yield (
        _("Same top token"),
        percent(same, report.rows),
        _("{same:,} of {rows:,} positions").format(same=same, rows=report.rows),
    )
    if perplexity := report.perplexity:
        yield _("Perplexity"), *_perplexities(perplexity)
    if report.compared:
        yield (
            _("Mean KL divergence"),
            _("{kl} nats").format(kl=brief(kl.mean, 2)),
            _("99th percentile {tail}; largest {most}, at position {place:,}").format(
                tail=brief(kl.p99, 2), most=brief(kl.max, 2), place=kl.worst_position
            ),
        )
        yield (
            _("Largest absolute error"),
            rough(errors.max_abs),
            _("mean {mean}; mean squared {squared}").format(
                mean=brief(errors.mean_abs, 2), squared=brief(errors.mean_squared, 2)
            ),
        )
        yield (
            _("Largest relative error"),
            rough(errors.max_rel),
            _("normalised L2 error {error}").format(error=brief(errors.normalised_l2, 2)),
        )
    if routes := report.routes:
        yield (
            _("Changed expert routes"),
            percent(routes.changed, routes.total),
            _("{changed:,} of {total:,}, at {places:,} of the positions").format(
                changed=routes.changed, total=routes.total, places=routes.positions
            ),
        )


def _perplexities(perplexity: Perplexity) -> tuple[str, str]:
    pair = _("{actual} actual, {expected} expected").format(
        actual=rough(perplexity.actual, 4), expected=rough(perplexity.expected, 4)
    )
    if not math.isfinite(perplexity.standard_error):
        return pair, _("no standard error")
    return pair, _("difference {difference}, paired standard error {error}").format(
        difference=rough(perplexity.difference), error=rough(perplexity.standard_error)
    )


def band_name(band: Band) -> str:
    if band.high == math.inf:
        return _("{low} or more").format(low=brief(band.low))
    message = _("{low} to {high}") if band.low else _("under {high}")
    return message.format(low=brief(band.low), high=brief(band.high))


def remarks(report: LogitsFigures) -> Iterator[str]:
    """Sentences on the special cases that occurred: NaN rows, ties, masks and probability 0."""
    positions = report.positions
    if count := report.rows - report.compared:
        yield ngettext(
            "{count:,} position has NaN, +inf or no unmasked token. It counts as a disagreement, "
            "and is left out of the other figures.",
            "{count:,} positions have NaN, +inf or no unmasked token. They count as "
            "disagreements, and are left out of the other figures.",
            count,
        ).format(count=count)
    if count := positions.tied_flips:
        yield ngettext(
            "At {count:,} flip a side has an exact tie, which the first token wins.",
            "At {count:,} flips a side has an exact tie, which the first token wins.",
            count,
        ).format(count=count)
    if count := int(positions.unmatched_masks.sum()):
        yield ngettext(
            "{count:,} logit is masked on one side only, and left out of the errors.",
            "{count:,} logits are masked on one side only, and left out of the errors.",
            count,
        ).format(count=count)
    if any(counts := report.impossible_targets):
        yield _(
            "Targets with probability 0 would make a perplexity infinite, and are left out of "
            "both: actual has {actual:,}, and expected has {expected:,}."
        ).format(actual=counts[0], expected=counts[1])


def lines(report: LogitsFigures) -> Iterator[str]:
    rows = list(figures(report))
    columns = max(width(name) for name, _value, _detail in rows)
    for name, value, detail in rows:
        yield f"{padded(name, columns)}  " + _("{value} ({detail})").format(
            value=value, detail=detail
        )
    if report.flips:
        yield _("Flips, by the margin between expected's top two logits:")
        for band in report.bands:
            if band.positions:
                count = _("{flips:,} of {positions:,}").format(**band._asdict())
                yield f"  {padded(band_name(band), columns - 2)}  {count}"
    yield from remarks(report)
