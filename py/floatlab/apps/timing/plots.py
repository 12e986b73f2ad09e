"""Every pair, the per-step curve, and the order effect."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit.markup import join, sentence, table, tag, tinted
from floatlab.apps.kit.plot import Axis, Plot
from floatlab.apps.kit.scales import linear
from floatlab.i18n import _, listing, pgettext
from floatlab.timing import DECODE_STEPS, PAIRS, WARM_UPS, paired_report
from floatlab.timing.conclusion import SIDES, Conclusion

STYLES = {"uncached": "a", "cached": "b square"}
NOT_YET = _("Not measured yet")


def sides_key(*more: tuple[str, str]) -> Markup:
    names = paired_report.SIDE_NAMES
    entries = (f"● {names['uncached']}", "a"), (f"■ {names['cached']}", "b"), *more
    return tag("p", (tinted(text, colour) for text, colour in entries), class_="key")


def time_plot(x: Axis, seconds: Sequence[float], label: str) -> Plot:
    """In ms, from 0. With no times, it says so."""
    if len(seconds):
        return Plot(x, linear(0, 1100 * max(seconds), label))
    plot = Plot(x, Axis(0, 1, label))
    plot.label((x.low + x.high) / 2, 0.5, NOT_YET, "strong")
    return plot


def pairs_plot(claim: Conclusion | None) -> Markup:
    """In a pair, the side that ran first is on the left."""
    pairs, counted = (claim.pairs, set(claim.places)) if claim else ([], set())
    count = len(pairs) or WARM_UPS + PAIRS
    x = linear(0.5, count + 0.5, _("pair, in the order run"), most=min(count, 11))
    plot = time_plot(x, [pair.total(side) for pair in pairs for side in SIDES], _("time, ms"))
    for place, pair in enumerate(pairs):
        across = [place + 1 + (-0.17 if side == pair.first else 0.17) for side in SIDES]
        up = [1000 * pair.total(side) for side in SIDES]
        plot.line(across, up, "faint thin" if pair.agrees else "loss thin dashed")
        for side, at, height in zip(SIDES, across, up, strict=True):
            plot.dots(at, height, f"ringed {STYLES[side]}")
            if place not in counted:
                plot.dots(at, height, "hole")
    for side in SIDES if pairs else ():
        times = [1000 * pair.total(side) for pair in pairs]
        plot.tell(paired_report.SIDE_NAMES[side], range(1, count + 1), times)
    wrong = [(_("┄ the answers differ"), "loss")] * any(not pair.agrees for pair in pairs)
    return join(
        sides_key((_("○ not counted"), "muted"), *wrong),
        plot.draw(_("The time of both sides in every pair")),
    )


def steps_plot(claim: Conclusion | None) -> Markup:
    curves = {side: claim.by_step(side) for side in SIDES} if claim else {}
    ticks = {0: _("prefill")} | {float(step): str(step) for step in range(4, DECODE_STEPS + 1, 4)}
    x, steps = (
        Axis(-0.5, DECODE_STEPS + 0.5, pgettext("of decoding", "step"), ticks=ticks),
        np.arange(DECODE_STEPS + 1),
    )
    plot = time_plot(x, [1.3 * curve[1].max() for curve in curves.values()], _("median time, ms"))
    for side, curve in curves.items():
        least, median, most = 1000 * curve
        plot.band(steps[1:], least[1:], most[1:], STYLES[side])
        plot.line(steps[1:], median[1:], STYLES[side])
        plot.dots(steps, median, STYLES[side])
        plot.tell(paired_report.SIDE_NAMES[side], [ticks[0], *steps[1:]], median, most=5)
    return join(
        sides_key((_("shaded: quickest to slowest"), "muted")),
        plot.draw(_("The time of the prefill and of each step, on both sides")),
    )


def order_plot(claim: Conclusion | None) -> Markup:
    x = Axis(-0.5, 1.5, ticks={0: _("ran first"), 1: _("ran second")})
    totals = [total for side in SIDES for total in claim.totals(side)] if claim else []
    plot = time_plot(x, totals, _("time, ms"))
    for side in SIDES:
        groups = dict(enumerate(claim.by_order(side))) if claim else {}
        medians = {place: 1000 * np.median(times) for place, times in groups.items() if times}
        for place in medians:
            spread = np.linspace(-0.1, 0.1, len(groups[place]))
            plot.dots(place + spread, 1000 * np.array(groups[place]), STYLES[side])
        plot.line(list(medians), list(medians.values()), f"thin {STYLES[side]}")
        for place in medians:
            name = listing([paired_report.SIDE_NAMES[side], x.ticks[place]])
            plot.tell_range(name, 1000 * np.array(groups[place]))
    return join(
        sides_key((_("lines join the medians"), "muted")),
        plot.draw(_("Each side's times when it ran first, and when it ran second"), "short"),
    )


def conclusions(claim: Conclusion, baseline: Conclusion | None) -> Markup:
    """The claim in words; and in figures, under the protocol's own if it has sins."""
    head, *rows = paired_report.claim_rows(
        [baseline, claim] if baseline and claim.sins else [claim]
    )
    sound = "good" if claim.speedup.beyond_noise and not claim.sins else "ink"
    return join(
        sentence(
            tag(
                "b",
                paired_report.claim_label(claim),
                class_=f"tint {'bad' if claim.void else sound}",
            ),
            paired_report.claim_headline(claim),
            *paired_report.sin_sentences(claim),
        ),
        table(head, rows, "cards claims"),
    )
