"""A plot of one row's error, for each number of lanes or each size of batch."""

import math
from collections.abc import Mapping

from bokeh.core.property.vectorization import Field
from markupsafe import Markup

from floatlab.apps.kit.layers import Dots, Label, Labels, Line, Lines
from floatlab.apps.kit.markup import minus
from floatlab.apps.kit.plots import Plot, series_in_words
from floatlab.floats.formats import Format
from floatlab.floats.spacing import ulp_distance
from floatlab.i18n import _, titled


class StalksPlot(Plot):
    """Each result as a stalk from the exact sum, in ULPs. The axis counts powers of two."""

    def __init__(self) -> None:
        super().__init__(x="labelled", y="labelled", zoom="width")
        self.stalks = Lines(self)
        tooltips = {
            "": "setting",
            _("result"): "result",
            _("ULPs from the exact sum, rounded"): "y",
        }
        self.tips = Dots(self, tint=Field("tint"), size=11, tooltips=tooltips)
        self.names = Labels(self)

    def update(
        self,
        results: Mapping[int, float],
        exact: float,
        format: Format,
        *,
        chosen: int,
        label: str,
        field: str,
    ) -> Markup:
        """`results` are by the value of `field`, which a click on a stalk's tip sets."""
        errors = [
            int(ulp_distance(x, exact, format)) * (-1 if x < exact else 1) for x in results.values()
        ]
        reach, powers = max(2, *map(abs, errors)), range(max(results).bit_length())
        self.x.set(-0.5, powers[-1] + 0.5, labels={power: str(2**power) for power in powers})
        self.y.set(-1.4 * reach, 1.4 * reach, labels={0: _("exact")})

        names = [
            _name(size, error, {1: "a", chosen: "b"}.get(size))
            for size, error in zip(results, errors, strict=True)
        ]
        tints = [name.tint if name.bold else "faint" for name in names]
        stalks = (
            Line(name.x, [0, name.y], tint, series=name.series)
            for name, tint in zip(names, tints, strict=True)
        )
        self.stalks.show([Line([-math.inf, math.inf], 0, "truth", 1.25), *stalks])
        self.names.show(names)
        self.tips.show(
            [name.x for name in names],
            errors,
            tint=tints,
            key=list(map(str, results)),
            series=[name.series for name in names],
            setting=[titled(label, str(size)) for size in results],
            result=list(results.values()),
        )
        y_label = _("ULPs from the exact sum, rounded")
        return self.markup(
            _("The error of one row's sum, against {what}").format(what=label),
            [series_in_words(y_label, list(results), errors)],
            x_label=label,
            y_label=y_label,
            on_point=field,
        )


def _name(size: int, error: int, tint: str | None) -> Label:
    """The error, beyond the tip of its stalk."""
    text, dy = minus(f"{error:+}") if error else "0", 16 if error < 0 else -15
    return Label(
        math.log2(size), error, text, tint or "muted", bool(tint), 0, dy, "center", str(size)
    )
