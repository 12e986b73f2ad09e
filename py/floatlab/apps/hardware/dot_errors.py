"""A plot of the errors of many dot products, on a tensor core and in a plain loop."""

import math

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit.layers import Dots, Line, Lines
from floatlab.apps.kit.plots import Plot, cloud_in_words
from floatlab.experiments.tensor_cores import Results
from floatlab.i18n import _


class DotErrorsPlot(Plot):
    """Each result's error against its true value. A click on either opens that dot product."""

    def __init__(self) -> None:
        super().__init__()
        self.zero = Lines(self)
        tooltips = {
            "": "series",
            _("Dot product"): "key",
            _("result"): "result",
            _("true value"): "x",
            _("error"): "y",
        }
        self.loop = Dots(self, "loop", tint="a", alpha=0.7, tooltips=tooltips)
        self.core = Dots(self, "core", tint="b", marker="square", alpha=0.7, tooltips=tooltips)
        self.opened = Dots(self, "opened", tint="ink", fill="card", size=17, alpha=0)

    def update(self, core: Results, loop: Results, names: tuple[str, str], opened: int) -> Markup:
        for axis, values in ((self.x, core.true), (self.y, np.append(core.errors, loop.errors))):
            margin = 0.08 * np.ptp(values)
            axis.set(values.min() - margin, values.max() + margin)
        self.zero.show([Line([-math.inf, math.inf], 0, "truth", 1.25)])
        keys = [str(n + 1) for n in range(len(core.true))]
        series = list(zip((self.core, self.loop), (core, loop), names, strict=True))
        for layer, results, name in series:
            layer.show(results.true, results.errors, result=results.values, key=keys, series=name)
        self.opened.show(core.true[opened], core.errors[opened])
        return self.markup(
            _("The errors of many dot products, on a tensor core and in an FP32 loop"),
            (cloud_in_words(name, results.errors) for _layer, results, name in series),
            x_label=_("true value"),
            y_label=_("error"),
            on_point="dot",
        )
