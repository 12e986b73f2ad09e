"""One row's sum, as its lanes change: by the reader's choice, or with the size of the batch."""

from markupsafe import Markup

from floatlab.apps.hardware.stalks import StalksPlot
from floatlab.apps.hardware.state import HardwareState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import join, number, say, sentence, snippet, tag, tinted
from floatlab.apps.kit.section import Section, figure
from floatlab.experiments import kernels
from floatlab.floats.spacing import ulp_distance
from floatlab.i18n import _


class Lanes(Section):
    state: HardwareState

    def do_redraw(self, _value: str) -> None:
        self.state.enter("seed", str(self.state.seed + 1))

    @figure("entries")
    def settings(self) -> Markup:
        state = self.state
        another = tag("div", ui.button(_("Another row"), "redraw"), class_="control end")
        return ui.row(ui.slider(state, "lanes", _("Lanes")), ui.format_choice(state), another)

    @figure("format", "seed", "lanes")
    def lane_counts(self) -> Markup:
        lanes = self.state.lanes
        results = {n: self._row_sum("strided", n) for n in sorted({*kernels.POWERS_OF_TWO, lanes})}
        message = _("With one lane the row gives {baseline}; with {lanes}, {result}.")
        return join(
            self._plot(results, lanes, _("lanes"), "lanes"),
            self._comparison(message, results, lanes, lanes=lanes),
            self._code(str(lanes)),
        )

    @figure("entries")
    def batch_settings(self) -> Markup:
        state = self.state
        return ui.row(ui.slider(state, "batch", _("Rows in the batch")), ui.format_choice(state))

    @figure("format", "seed", "batch")
    def batch_sizes(self) -> Markup:
        batch = self.state.batch
        results = {
            size: self._row_sum("strided", kernels.lanes_for(size))
            for size in sorted({*kernels.POWERS_OF_TWO, batch})
        }
        message = _(
            "Alone, the row has {threads} lanes and gives {baseline}. In a batch of {batch} "
            "it has {lanes}, and gives {result}."
        )
        sizes = {"threads": kernels.THREADS, "batch": batch, "lanes": kernels.lanes_for(batch)}
        return join(
            self._plot(results, batch, _("rows in the batch"), "batch"),
            self._comparison(message, results, batch, **sizes),
            self._code(f"lanes_for({batch})"),
        )

    def _row_sum(self, order: str, lanes: int = 1) -> float:
        return kernels.row_sum(self.state.format, self.state.seed, order, lanes, self.state.xp)

    def _plot(self, results: dict[int, float], chosen: int, label: str, field: str) -> Markup:
        return self.views.plot(StalksPlot, field).update(
            results,
            self._row_sum("exact"),
            self.state.format,
            chosen=chosen,
            label=label,
            field=field,
        )

    def _comparison(
        self, message: str, results: dict[int, float], chosen: int, **sizes: int
    ) -> Markup:
        """A sentence that sets the chosen result against the first."""
        result, baseline = results[chosen], results[1]
        distance = int(ulp_distance(result, baseline, self.state.format))
        return sentence(
            say(
                message,
                result=tinted(number(result, baseline), "b", series=str(chosen)),
                baseline=tinted(number(baseline, result), "a", series="1"),
                **sizes,
            ),
            say(_("ULPs between them: {n}."), n=tag("b", distance))
            if distance
            else _("This time they agree."),
        )

    def _code(self, lanes: str) -> Markup:
        name = self.state.format.name
        return snippet(
            "from floatlab import ordered_sum",
            "from floatlab.experiments.kernels import lanes_for, one_row",
            "from floatlab.floats.formats import FORMATS",
            "",
            f'row = one_row(FORMATS["{name}"], seed={self.state.seed})',
            f'print(ordered_sum(row, "{name}", "strided", lanes={lanes}))',
        )
