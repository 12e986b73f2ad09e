"""A plot of a version's difference from the reference after each layer."""

import numpy as np
from bokeh.core.property.vectorization import Field
from markupsafe import Markup
from numpy.typing import NDArray

from floatlab.apps.kit.layers import Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.markup import join, note, say, tinted
from floatlab.apps.kit.plots import Plot, series_in_words
from floatlab.i18n import _


class LayerErrorsPlot(Plot):
    def __init__(self) -> None:
        super().__init__(x="labelled", y="log", zoom="width")
        self.lines = Lines(self)
        self.points = Dots(
            self,
            tint=Field("tint"),
            size=Field("size"),
            marker=Field("marker"),
            tooltips={_("layer"): "x", _("largest difference"): "y", _("experts"): "experts"},
        )
        self.names = Labels(self)

    def update(
        self,
        name: str,
        errors: NDArray[np.float64],
        atol: float,
        rerouted: list[int],
        first_broken: int | None,
    ) -> Markup:
        """`rerouted` are the layers in which a token went to other experts."""
        layers = np.arange(len(errors))
        self.x.set(-0.6, len(errors) - 0.4, labels={n: str(n) for n in layers[::8].tolist()})
        self.y.cover([*errors, atol], zero=not errors.all())

        lines, labels = [Line(layers, errors, "a", series="errors")], []
        if atol:
            lines.insert(0, Line([self.x.low, self.x.high], atol, "ink", 1.25, True, "atol"))
            labels.append(Label(self.x.high, atol, "atol", "ink", dy=-9, series="atol"))
        if first_broken is not None:
            text, error = _("first broken: layer {n}").format(n=first_broken), errors[first_broken]
            dy = 17 if self.y.fraction(error) > 0.22 else -24
            labels.append(Label(first_broken, error, text, "bad", bold=True, dy=dy))
        self.lines.show(lines)
        self.names.show(labels)

        is_rerouted, is_first = np.isin(layers, rerouted), layers == first_broken
        self.points.show(
            layers,
            errors,
            tint=np.select([is_first, is_rerouted], ["bad", "b"], "a"),
            size=np.select([is_first, is_rerouted], [11, 6], 0),
            marker=np.where(is_rerouted, "square", "circle"),
            series=np.where(is_rerouted, "rerouted", "errors"),
            experts=np.where(is_rerouted, _("changed"), _("the same")),
        )
        key = _("{square} marks a layer where some token went to other experts.")
        return join(
            self.markup(
                _("The difference from the reference after each layer"),
                [series_in_words(name, layers, errors)],
                x_label=_("layer"),
                y_label=_("largest difference from the reference"),
                kind="short",
            ),
            rerouted and note(say(key, square=tinted("■", "b", "rerouted"))),
        )
