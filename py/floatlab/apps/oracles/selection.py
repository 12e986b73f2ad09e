"""Keys in a narrow format, and the top-k choices that they change."""

import math

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import join, say, sentence, snippet, table, tag
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.apps.oracles.parts import colour, once
from floatlab.apps.oracles.state import OraclesState
from floatlab.experiments.oracles.selection import KEYS, QUERIES, RankedKey, select
from floatlab.floats.formats import FORMATS
from floatlab.i18n import _, ngettext


def power_of_two(share: float) -> Markup:
    return join("2", tag("sup", f"{math.log2(share):.1f}".replace("-", "−")))


def cut_table(candidates: list[RankedKey], k: int, label: str) -> Markup:
    def row(candidate: RankedKey) -> list[object]:
        (wide, narrow), scores = candidate["ranks"], candidate["scores"]
        fate = {
            (True, True): _("chosen"),
            (False, False): _("left out"),
            (True, False): tag("b", _("↓ drops out"), class_="tint loss"),
            (False, True): tag("b", _("↑ gets in"), class_="tint loss"),
        }[wide <= k, narrow <= k]
        cells = (
            [f"{score:.5f} ".replace("-", "−"), tag("small", f"#{rank}")]
            for score, rank in zip(scores, (wide, narrow), strict=True)
        )
        return [tag("span", candidate["key"], class_="first-out" * (wide == k + 1)), *cells, fate]

    keys = _("Score and rank, {format} keys")
    head = [_("Key"), keys.format(format="FP32"), keys.format(format=label), _("In the top k?")]
    return table(head, map(row, candidates), "cut")


class Selection(Section):
    state: OraclesState

    @figure("entries")
    def key_settings(self) -> Markup:
        formats = {name: FORMATS[name].label for name in ui.MAIN_FORMATS}
        return ui.row(
            ui.choice(self.state, "key_format", _("Keys are kept in"), formats),
            ui.slider(self.state, "k", _("k, of {n:,} keys").format(n=KEYS)),
        )

    @figure("key_format", "k", "query")
    def top_k(self) -> Slow:
        state = self.state
        found = yield from once(select, state.key_format.name, state.k)
        changed = [n for n, swapped in enumerate(found["swapped"], start=1) if swapped]
        query = state.query or next(iter(changed), 1)
        squares = {
            str(n): tag("i", "✗" if n in changed else "✓", class_=colour(n not in changed))
            for n in range(1, QUERIES + 1)
        }
        named = {n: [tag("small", n), square] for n, square in squares.items()}
        if found["largest_move"]:
            moves = say(
                _("Scores move by {typical} of a typical score, and by {largest} at most."),
                typical=tag("b", power_of_two(found["typical_move"])),
                largest=power_of_two(found["largest_move"]),
            )
        else:
            moves = say(_("No score moves."))
        choices = ngettext(
            "{n} of the {queries} queries chooses other keys.",
            "{n} of the {queries} queries choose other keys.",
            len(changed),
        )
        label = _("Queries: ✗ marks a changed choice. Click one to see the keys at its cut.")
        return join(
            ui.radios("query", label, named, str(query), "queries"),
            cut_table(found["cuts"][query - 1], state.k, state.key_format.label),
            sentence(moves, say(choices, n=tag("b", len(changed)), queries=QUERIES)),
            snippet(
                "from floatlab.experiments.oracles.selection import select",
                "",
                f'found = select("{state.key_format.name}", k={state.k})',
                'print(found["swapped"], found["typical_move"])',
            ),
        )
