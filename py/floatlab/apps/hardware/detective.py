"""The order of a black box's additions, recovered from its answers."""

from functools import lru_cache

from markupsafe import Markup

from floatlab.apps.hardware.state import HardwareState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import about, join, note, say, sentence, snippet, tag, tinted, unseen
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.kit.trees import MOST_NUMBERED, shape_tree
from floatlab.experiments import kernels
from floatlab.floats.arrays import Namespace
from floatlab.floats.formats import FP32
from floatlab.floats.orders import ORDERS
from floatlab.floats.tree_recovery import BlackBoxSum, RecoveredTree, recover_tree
from floatlab.i18n import _, titled


class Detective(Section):
    state: HardwareState

    def do_probe(self, position: str) -> None:
        """The clicked place gets -M, and +M moves to where that was."""
        if int(position) != self.state.j:
            self.state.enter("i", str(self.state.j))
            self.state.enter("j", position)

    @figure("entries")
    def detective_settings(self) -> Markup:
        state = self.state
        ours = {name: _("ours: {order}").format(order=name) for name in ORDERS}
        suspects = {"numpy.sum": _("the real numpy.sum")} | ours
        return join(
            ui.row(
                ui.menu(state, "suspect", _("Black box"), suspects),
                ui.slider(state, "count", _("Terms")),
                state.suspect == "strided" and ui.entry(state, "box_lanes", _("Lanes")),
            ),
            ui.row(
                ui.entry(state, "i", _("+M at position")), ui.entry(state, "j", _("−M at position"))
            ),
        )

    @figure("suspect", "count", "box_lanes", "i", "j")
    def probe(self) -> Markup:
        state = self.state
        if state.i == state.j or max(state.i, state.j) >= state.count:
            return sentence(
                say(
                    _("For a probe, choose two different positions from 0 to {last}."),
                    last=state.count - 1,
                )
            )
        suspect = BlackBoxSum(
            kernels.black_box(state.suspect, state.box_lanes, state.xp), state.count, FP32
        )
        outside = suspect.survivors(state.i, state.j)
        huge = {state.i: "+M", state.j: "−M"}
        label = _("Probe position {n}")
        message = _(
            "The box answers {outside}, the number of ones that survived. If it has a fixed "
            "tree, positions {i} and {j} meet in a subtree of {inside} terms. Click a 1 to "
            "probe there."
        )
        return join(
            tag(
                "div",
                (
                    ui.button(
                        tinted(huge[n], "b") if n in huge else 1,
                        "probe",
                        n,
                        aria_label=titled(label.format(n=n), huge.get(n, 1)),
                        tabindex=-1 if n else 0,
                    )
                    for n in range(state.count)
                ),
                class_="probe",
                role="toolbar",
            ),
            sentence(
                say(
                    message,
                    outside=tag("b", about(outside)),
                    i=state.i,
                    j=state.j,
                    inside=tinted(about(state.count - outside), "b"),
                )
            ),
        )

    @figure("suspect", "count", "box_lanes", "i", "j")
    def detective(self) -> Slow:
        state = self.state
        yield 0.0
        finding = _recovered(state.suspect, state.count, state.box_lanes, state.xp)
        box = f'lambda x: ordered_sum(x, "fp32", "{state.suspect}", lanes={state.box_lanes})'
        imports = "from floatlab import ordered_sum, recover_tree"
        if state.suspect == "numpy.sum":
            box, imports = "numpy.sum", "import numpy\nfrom floatlab import recover_tree"
        return join(
            finding.tree and shape_tree(finding.tree, (state.i, state.j)),
            finding.tree and unseen([finding.expression]),
            finding.tree
            and state.count <= MOST_NUMBERED
            and note(_("The numbers are the terms' positions in the input.")),
            sentence(finding.verdict),
            snippet(
                imports,
                "",
                f"finding = recover_tree({box}, {state.count})",
                "print(finding, finding.expression)",
            ),
        )


@lru_cache(maxsize=16)
def _recovered(name: str, count: int, lanes: int, xp: Namespace) -> RecoveredTree:
    return recover_tree(kernels.black_box(name, lanes, xp), count)
