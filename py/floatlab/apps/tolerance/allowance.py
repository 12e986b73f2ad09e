"""Pictures of a tolerance: what it allows at each size, and what it separates."""

import math

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit.plot import Axis, Plot, text_at
from floatlab.compare.calibration import ErrorSamples
from floatlab.floats.closeness import Judgement, Rule
from floatlab.floats.text import brief
from floatlab.i18n import _


def inequality(verdict: Judgement) -> tuple[str, str]:
    """Its two sides, with enough digits to tell them apart."""
    sides = ((brief(verdict.gap, n), brief(verdict.allowed, n)) for n in range(3, 18))
    return next((pair for pair in sides if pair[0] != pair[1]), (brief(verdict.gap),) * 2)


def allowance_plot(rule: Rule, verdict: Judgement) -> Markup:
    rtol, atol = verdict.rtol, verdict.atol
    x = Axis.covering([2e-9, 5e8, verdict.size], _("size of the numbers"), zero=True)
    y = Axis.covering([2e-13, 500, verdict.gap, atol], _("difference"), zero=True)
    knee = atol / rtol if rtol and atol else math.nan
    knees = [knee] if 10.0**x.low < knee < 10.0**x.high else []
    sizes = np.sort([0, *knees, *np.logspace(x.low, x.high, 150)])
    allowed = rule.allowance(sizes, sizes, rtol, atol)

    plot = Plot(x, y)
    plot.band(sizes, np.zeros_like(sizes), allowed, "a")
    on_scale = (allowed >= 10.0**y.low) & (allowed <= 10.0**y.high)
    plot.line(sizes[on_scale], allowed[on_scale], "a")
    plot.tell(_("allowed"), sizes, allowed, most=7)
    plot.marks.append(text_at(99, 100, _("close"), "strong a", "end", dy=-8))
    plot.marks.append(text_at(1, 0, _("not close"), "strong", "start", dy=14))
    for size in knees:
        height = rule.allowance(size, size, rtol, atol)
        plot.dots(size, height, "a")
        plot.label(size, height, _("knee at {size}").format(size=brief(size, 2)), "a", dy=17)
    if math.isfinite(verdict.size) and not math.isnan(verdict.gap):
        label, colour = (_("✓ your pair"), "good") if verdict.passed else (_("✗ your pair"), "bad")
        plot.mark(verdict.size, verdict.gap, label, colour)
        plot.tell(label, [verdict.size], [verdict.gap])
    return plot.draw(_("The difference that the rule allows, against the size of the numbers"))


def cloud_axis(clouds: ErrorSamples) -> Axis:
    return Axis.covering([*clouds.noise, *clouds.bugs], _("largest error of a run"), zero=True)


def cloud_plot(clouds: ErrorSamples, atol: float) -> Markup:
    """A row for each program, and a dot for each of its inputs. Mistakes are drawn larger."""
    rows = [*clouds.correct.items(), ("", np.empty(0)), *clouds.buggy.items()]
    plot = Plot(cloud_axis(clouds), Axis(len(rows), -1.5))
    plot.band([0, atol], [len(rows)] * 2, [-1.5] * 2, "faint")
    for row, (name, errors) in enumerate(rows):
        is_bug = name in clouds.buggy
        colour = "loss square" if is_bug else "a"
        heights = row + np.linspace(-0.25, 0.25, len(errors))
        plot.tell_range(name, errors)
        mistaken = (errors <= atol) == is_bug
        plot.dots(errors[~mistaken], heights[~mistaken], f"cloud {colour}")
        plot.dots(errors[mistaken], heights[mistaken], f"ringed {colour}")
        plot.dots(errors[mistaken], heights[mistaken], "hole")
        plot.marks.append(
            text_at(0, 100 - float(plot.y.percent(row)), name, colour, "end", dx=-9, dy=4)
        )
    plot.line(atol, [len(rows), -1.5], "ink")
    plot.label(atol, -1.5, f"atol = {brief(atol)}", "strong ink", dy=-5)
    return plot.draw(
        _("Errors of correct and of buggy programs, with the threshold"), "rows", "place"
    )
