"""For each metric, a harmless change and a bug that it ranks the wrong way round."""

from markupsafe import Markup

from floatlab.apps.flips.state import FlipsState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import badge, join, sentence, snippet, tag
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.compare.words.logits import rough
from floatlab.experiments.flips.traps import TRAPS, Metric, Trap, evaluate_traps
from floatlab.i18n import _


class Traps(Section):
    state: FlipsState

    @figure("entries")
    def trap_settings(self) -> Markup:
        titles = {name: trap.title for name, trap in TRAPS.items()}
        return ui.row(ui.radios("trap", _("Metric to fool"), titles, self.state.trap, "chips"))

    @figure("trap")
    def traps(self) -> Slow:
        state = self.state
        values = yield from remembered("flips traps", evaluate_traps())
        return join(
            _cards(TRAPS[state.trap], values[state.trap]),
            sentence(TRAPS[state.trap].lesson),
            snippet(
                "from floatlab.experiments.flips.traps import TRAPS",
                "",
                f'trap = TRAPS["{state.trap}"]',
                'print(trap.harmless.report(), trap.bug.report(), sep="\\n\\n")',
            ),
        )


def _cards(trap: Trap, values: list[list[float]]) -> Markup:
    def reading(metric: Metric, value: float, other: float, is_bug: bool) -> Markup:
        better = metric.prefers(value, other)
        return tag(
            "div",
            tag("div", metric.label, class_="label"),
            tag("b", f"{value:.1%}" if metric.is_share else rough(value)),
            " ",
            better and badge(not is_bug, _("looks better")),
            class_="reading",
        )

    def card(
        title: str, summary: str, own: list[float], other: list[float], is_bug: bool
    ) -> Markup:
        metrics = trap.fooled, trap.witness
        return tag(
            "div",
            tag("b", title, class_="tint"),
            tag("p", summary, class_="note change"),
            (reading(*each, is_bug) for each in zip(metrics, own, other, strict=True)),
            class_=f"side trap {'bad' if is_bug else 'good'}",
        )

    harmless, bug = values
    return tag(
        "div",
        card(_("No bug"), trap.harmless.summary, harmless, bug, is_bug=False),
        card(_("A bug"), trap.bug.summary, bug, harmless, is_bug=True),
        class_="sides narrow",
    )
