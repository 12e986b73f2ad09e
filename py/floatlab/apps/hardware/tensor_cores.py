"""A tensor core against a plain FP32 loop."""

from markupsafe import Markup

from floatlab.apps.hardware.alignment import alignment
from floatlab.apps.hardware.dot_errors import DotErrorsPlot
from floatlab.apps.hardware.state import SHOWN_CORES, HardwareState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import about, join, note, say, sentence, snippet, tag, tinted
from floatlab.apps.kit.plots import legend
from floatlab.apps.kit.section import Section, figure
from floatlab.experiments.tensor_cores import DOTS, core_and_loop, last_step
from floatlab.i18n import _


class TensorCores(Section):
    state: HardwareState

    @figure("entries")
    def core_settings(self) -> Markup:
        state = self.state
        cores = {key: core.label for key, core in SHOWN_CORES.items()}
        signs = {"mixed": _("both signs"), "positive": _("all positive")}
        return ui.row(
            ui.menu(state, "core", _("Tensor core"), cores),
            ui.choice(state, "signs", _("Factors"), signs),
            ui.menu(state, "dot", _("Dot product"), {str(n): str(n) for n in range(1, DOTS + 1)}),
        )

    @figure("core", "signs", "dot")
    def core_step(self) -> Markup:
        core, dot = self.state.core, self.state.dot
        caption = _(
            "The last step of dot product {dot}: the total so far and {n} products, a bit in each "
            "cell. A solid cell is a 1, and a faint one a 0."
        )
        return join(
            note(caption.format(dot=dot, n=core.group)),
            alignment(last_step(core, self._is_positive, dot - 1), core.kept_bits),
        )

    @figure("core", "signs", "dot")
    def core_errors(self) -> Markup:
        state = self.state
        core, loop = core_and_loop(state.core, self._is_positive, state.xp)
        names = _("tensor core"), _("FP32 loop")
        message = _(
            "Over {n} dot products the tensor core is off by {core} on average, and the loop by "
            "{loop}; the core errs toward zero in {core_short} of them, and the loop in "
            "{loop_short}."
        )
        return join(
            self.views.plot(DotErrorsPlot).update(core, loop, names, state.dot - 1),
            legend(("■", "b", names[0]), ("●", "a", names[1])),
            sentence(
                say(
                    message,
                    n=DOTS,
                    core=tinted(about(core.mean_error, 2), "b", series=names[0]),
                    loop=tinted(about(loop.mean_error, 2), "a", series=names[1]),
                    core_short=tag("b", core.too_small),
                    loop_short=tag("b", loop.too_small),
                )
            ),
            self._code(),
        )

    @property
    def _is_positive(self) -> bool:
        return bool(self.state.signs == "positive")

    def _code(self) -> Markup:
        chip, format = self.state.core.chip, self.state.core.format.name
        return snippet(
            "from floatlab import matmul",
            "from floatlab.experiments.tensor_cores import random_vectors",
            "",
            f'a, b = random_vectors("{format}", positive={self._is_positive})',
            f'true = matmul(a, b, "{format}", "exact", accumulator="fp64", output="fp64")',
            f'for order in ("{chip}", "forward"):',
            f'    result = matmul(a, b, "{format}", order, accumulator="fp32", output="fp32")',
            "    print(order, abs(result - true).mean())",
        )
