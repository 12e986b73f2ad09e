"""Two rules that pair the heads, and the heads at which no test can tell them apart."""

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.layers import Dots
from floatlab.apps.kit.markup import join, say, sentence, snippet, tag
from floatlab.apps.kit.plots import Plot, legend
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.oracles.state import OraclesState
from floatlab.experiments.oracles.heads import blind_heads, pairings
from floatlab.i18n import _, listing


class Pairing(Section):
    state: OraclesState

    @figure("entries")
    def pairing_settings(self) -> Markup:
        return ui.row(
            ui.slider(self.state, "key_heads", _("Key heads")),
            ui.slider(self.state, "group", _("Value heads for each")),
        )

    @figure("key_heads", "group")
    def pairing(self) -> Markup:
        state = self.state
        count = state.key_heads * state.group
        blind = blind_heads(count, state.key_heads)
        if len(blind) == count:
            message = _("With these sizes the two rules are the same, so no test can differ.")
        else:
            message = _(
                "Of {count} value heads, the two rules agree at {heads}. A test of the first and "
                "last is blind; any of the other {others} would see the difference."
            )
        heads = listing(map(str, blind))
        words = say(message, count=count, heads=tag("b", heads), others=count - len(blind))
        plot = self.views.plot(PairingPlot)
        return join(
            plot.update(state.key_heads, state.group, words.striptags()),
            sentence(words),
            snippet(
                "from floatlab.experiments.oracles.heads import blind_heads",
                "",
                f"print(blind_heads(value_heads={count}, key_heads={state.key_heads}))",
            ),
        )


class PairingPlot(Plot):
    """Each value head's key head under both rules, with a ring where they agree."""

    def __init__(self) -> None:
        super().__init__(x="labelled", y="labelled", zoom="width")
        tooltips = {_("rule"): "rule", _("value head, h"): "x", _("its key head"): "y"}
        self.blind = Dots(self, "blind", tint="loss", fill="card", size=17)
        self.grouped = Dots(self, "grouped", tint="a")
        self.in_turn = Dots(self, "in-turn", tint="b", marker="square")
        self.targets = Dots(self, "targets", alpha=0, tooltips=tooltips)

    def update(self, key_heads: int, group: int, description: str) -> Markup:
        count = key_heads * group
        for limits, size, share in ((self.x, count, 0.03), (self.y, key_heads, 0.07)):
            margin = max(0.5, share * size)  # room for a ring at the edge
            limits.set(-margin, size - 1 + margin, labels={n: str(n) for n in (0, size - 1)})

        heads, blind = np.arange(count), blind_heads(count, key_heads)
        grouped, in_turn = map(np.array, pairings(count, key_heads))
        divided, remainder, agree = f"h // {group}", f"h % {key_heads}", _("they agree")
        self.blind.show(blind, grouped[blind], series=agree)
        self.grouped.show(heads, grouped, series=divided)
        self.in_turn.show(heads, in_turn, series=remainder)
        rules = np.repeat([divided, remainder], count)
        self.targets.show(
            np.tile(heads, 2),
            np.append(grouped, in_turn),
            rule=np.where(np.tile(grouped == in_turn, 2), listing([divided, remainder]), rules),
        )
        return join(
            legend(("●", "a", divided), ("■", "b", remainder), ("○", "loss", agree)),
            self.markup(description, x_label=_("value head, h"), y_label=_("its key head")),
        )
