"""What a paired run shows, in words and tables: its conclusion, and any one pair."""

from collections.abc import Sequence

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import join, sentence, table, tag
from floatlab.apps.kit.state import State
from floatlab.apps.kit.views import Views
from floatlab.apps.timing.plots import StepsPlot
from floatlab.i18n import _
from floatlab.timing import paired_report
from floatlab.timing.conclusion import Conclusion


def conclusions(claim: Conclusion, baseline: Conclusion | None) -> Markup:
    """The claim in words; and in figures, under the protocol's own if it has sins."""
    head, *rows = paired_report.claim_rows(
        [baseline, claim] if baseline and claim.sins else [claim]
    )
    sound = "good" if claim.speedup.beyond_noise and not claim.sins else "ink"
    return join(
        sentence(
            tag(
                "b",
                paired_report.claim_label(claim),
                class_=f"tint {'bad' if claim.void else sound}",
            ),
            paired_report.claim_headline(claim),
            *paired_report.sin_sentences(claim),
        ),
        table(head, rows, "cards claims"),
    )


def pair_opener(
    state: State, field: str, claim: Conclusion, places: Sequence[int], views: Views | None = None
) -> Markup:
    """A menu of the pairs at `places`, and the one that `field` names. `views` adds its steps."""
    numbers = {str(place + 1): str(place + 1) for place in places}
    menu = ui.point_menu(state, field, _("Open a pair"), numbers)
    place = (getattr(state, field) or 0) - 1
    if place not in places:
        return menu
    head, *rows = paired_report.pair_rows(claim)
    steps = views and views.plot(StepsPlot, field).update_for_pair(claim.pairs[place])
    row = table(["", *head[1:]], [[_("Pair {n}").format(n=place + 1), *rows[place][1:]]], "cards")
    return join(menu, tag("div", row, steps, class_="opened-point"))
