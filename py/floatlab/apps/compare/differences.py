"""Pictures of how two tensors differ: by size, by place, in steps, and in tolerances."""

import math

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit.markup import join, note, tag
from floatlab.apps.kit.plot import Axis, Plot
from floatlab.compare import summary
from floatlab.compare.comparison import Comparison
from floatlab.compare.measure.charts import Charts
from floatlab.compare.measure.metrics import as_real
from floatlab.floats.closeness import isclose
from floatlab.floats.text import brief
from floatlab.i18n import _, titled

SHADES = 5


def error_plot(tensor: Comparison, charts: Charts) -> Markup:
    """A sample of the values, and the worst, under the line of what the rule allows."""
    tolerance, worst = tensor.scan.tolerance, tensor.scan.worst
    rule, rtol, atol = tolerance.rule, tolerance.rtol, tolerance.atol
    extremes = as_real(
        np.array([w.actual * 1.0 for w in worst]), np.array([w.expected * 1.0 for w in worst])
    )
    a, b = map(np.append, charts.dots, extremes)
    with np.errstate(all="ignore"):
        gaps, sizes = abs(a - b), np.maximum(abs(a), abs(b)) if rule.symmetric else abs(b)
    passing = isclose(a, b, rtol=rtol, atol=atol, rule=rule.name)
    finite = np.isfinite(gaps)
    x = Axis.covering(sizes[finite].tolist(), _("size of the value"), zero=bool((sizes == 0).any()))
    along = np.append([0.0] * x.zero, 10.0 ** np.linspace(x.low, x.high, 60))
    allowed = rule.allowance(along, along, rtol, atol)
    y = Axis.covering([*gaps[finite].tolist(), allowed[len(allowed) // 2]], _("gap"), zero=True)

    plot = Plot(x, y)
    plot.band(along, np.zeros_like(along), allowed, "good")
    on_scale = (allowed == 0) | ((allowed >= 10.0**y.low) & (allowed <= 10.0**y.high))
    plot.line(along[on_scale], allowed[on_scale], "good")
    plot.dots(sizes[finite & passing], gaps[finite & passing], "cloud small a")
    plot.dots(sizes[finite & ~passing], gaps[finite & ~passing], "cloud square loss")
    plot.tell(_("allowed"), along, allowed, most=5)
    plot.tell_range(_("Gaps that pass"), gaps[finite & passing])
    plot.tell_range(_("Gaps that fail"), gaps[finite & ~passing])
    is_all = tensor.scan.layout.size <= len(charts.dots[0])
    return join(
        plot.draw(_("The gap at each value against its size, and the gap that the rule allows")),
        note(
            tag("span", "▬", class_="tint good"),
            _("allowed"),
            tag("span", "●", class_="tint a"),
            _("passes"),
            tag("span", "■", class_="tint loss"),
            _("fails"),
        ),
        not is_all and note(_("A sample of the values is drawn, with the worst.")),
    )


def error_map(tensor: Comparison, charts: Charts) -> Markup:
    """Darker cells hold larger errors, on a log scale of two decades or more."""
    peaks, layout = charts.map.peaks, tensor.scan.layout
    rows, columns = peaks.shape
    measured = peaks[(peaks > 0) & (peaks < math.inf)]
    high = float(measured.max(initial=0.0)) or 1.0
    low = max(min(float(measured.min(initial=high)), high / 100), high / 1e12, 1e-300)
    with np.errstate(all="ignore"):
        along = np.log(peaks / low) / math.log(max(high / low, 100))
    shades = np.where(peaks > 0, np.ceil(SHADES * along - 1e-6).clip(1, SHADES), 0)

    def ends(length: int, cells: int) -> dict[float, str]:
        return {0.5: "0", cells - 0.5: f"{length - 1:,}"} if length > 1 else {0.5: ""}

    plot = Plot(
        Axis(0, columns, _("position along the last axis"), ticks=ends(layout.width, columns)),
        Axis(rows, 0, ticks=ends(layout.height, rows)),
    )
    size = f"h{100 / columns:.3f}v{100 / rows:.3f}h{-100 / columns:.3f}z"
    for shade in range(1, SHADES + 1):
        down, across = np.nonzero(shades == shade)
        plot.path(
            "".join(f"M{corner}{size}" for corner in plot.points(across, down)),
            f"cell shade{shade}",
        )
    down, across = np.nonzero(charts.map.mismatches)
    plot.dots(across + 0.5, down + 0.5, "speck")
    for name, cells, count, length in (
        (_("Mismatches, by row"), down, rows, layout.height),
        (_("Mismatches, by column"), across, columns, layout.width),
    ):
        if len(cells):
            first, last = (
                int(cells.min()) * length // count,
                -(-(int(cells.max()) + 1) * length // count) - 1,
            )
            plot.told.append(titled(name, _("{low} to {high}").format(low=first, high=last)))
    description = _(
        "A map of the errors by row and column. Of its {cells:,} cells, {count:,} hold a mismatch."
    )
    scale = [tag("i", class_=f"swatch shade{shade}") for shade in range(1, SHADES + 1)]
    return join(
        plot.draw(
            description.format(cells=peaks.size, count=len(down)),
            "map strip" if rows < 4 else "map",
        ),
        note(
            _("Largest error, as a share of the values around it:"),
            tag("span", brief(low, 1), " ", scale, " ", brief(high, 2), class_="scale"),
        ),
        note(_("A dot marks a cell that holds a mismatch.")),
    )


def ulp_histogram(tensor: Comparison) -> Markup:
    bins = summary.ulp_bins(tensor)
    most = max(count for _name, count in bins) or 1
    rows = (
        tag(
            "tr",
            tag("th", name, scope="row"),
            tag("td", count > 0 and tag("i", style=f"width:{100 * count / most:.1f}%")),
            tag("td", f"{count:,}"),
        )
        for name, count in bins
    )
    return tag(
        "table", tag("caption", summary.ulp_title(tensor)), tag("tbody", rows), class_="histogram"
    )


def frontier_plot(tensor: Comparison, charts: Charts) -> Markup:
    """Every (rtol, atol) in the shaded region passes."""
    tolerance, points = tensor.scan.tolerance, charts.frontier.points
    rtols, atols = np.array(points).T
    x = Axis.covering([*rtols.tolist(), tolerance.rtol], "rtol", zero=True)
    y = Axis.covering([*atols.tolist(), tolerance.atol], "atol", zero=True)
    corners = np.append(np.repeat(rtols, 2)[1:], math.inf), np.repeat(atols, 2)
    plot = Plot(x, y)
    plot.band(*corners, np.full(len(corners[0]), math.inf), "good")
    plot.line(*corners, "good")
    plot.dots(rtols, atols, "good")
    plot.label(math.inf, math.inf, _("passes"), "strong good", dy=24)
    colour, sign = ("good", "✓") if tensor.passed else ("bad", "✗")
    plot.mark(tolerance.rtol, tolerance.atol, f"{sign} {_('your tolerance')}", colour)
    return plot.draw(_("The smallest tolerances that pass. The table below lists them."), "short")
