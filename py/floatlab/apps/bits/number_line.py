"""A point on a format's number line, and where each rounding mode sends it."""

import math
from collections.abc import Iterator
from fractions import Fraction

from markupsafe import Markup

from floatlab.apps.bits.state import LINE_FORMATS, BitsState
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import about, exactly, join, number, say, sentence, snippet, tag
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.kit.svg import DOT, canvas, text_at
from floatlab.experiments.inspector import decimal_digits
from floatlab.experiments.number_line import (
    STOPS,
    Stretch,
    destinations,
    exact_text,
    widest_span,
)
from floatlab.floats.formats import Format
from floatlab.floats.modes import MODES
from floatlab.i18n import _, listing

_AXIS = 68  # percent from the top; bits.css puts the handle there
_CHARACTER = 2.4  # percent of the line's width, on a phone
_Odds = dict[float, Fraction]


class NumberLine(Section):
    state: BitsState

    def do_drag(self, stop: str) -> None:
        stretch = self._stretch()
        self.state.enter("centre", exact_text(stretch.centre))
        self.state.enter("point", exact_text(stretch.at_stop(int(stop))))

    def do_zoom(self, span: str) -> None:
        self.state.enter("centre", "")
        self.state.enter("span", span)

    def _stretch(self) -> Stretch:
        """The line stays where it is for as long as the point is on it."""
        state = self.state
        if state.centre is not None:
            stretch = Stretch.around(state.centre, state.line_format, state.span)
            if state.point in stretch:
                return stretch
        return Stretch.around(state.point, state.line_format, state.span)

    @figure("entries")
    def line_settings(self) -> Markup:
        formats = {name: format.label for name, format in LINE_FORMATS.items()}
        widest = widest_span(self.state.line_format)
        zoom = tag(
            "input",
            type="range",
            name="zoom",
            min=0,
            max=widest,
            value=min(self.state.span, widest),
        )
        return ui.row(
            ui.entry(self.state, "point", _("Type a point, or drag the ring"), kind="wide"),
            ui.choice(self.state, "line_format", _("Format"), formats),
            ui.labelled(_("Zoom out"), tag("div", zoom), kind="slider"),
        )

    @figure("point", "line_format", "span", "centre")
    def number_line(self) -> Markup:
        point, format, stretch = self.state.point, self.state.line_format, self._stretch()
        sent = destinations(point, format)
        rows = (_mode_row(name, odds, point, stretch) for name, odds in sent.items())
        return join(
            _axis(point, stretch),
            tag("div", _guides(point, sent["stochastic"], stretch), rows, class_="modes"),
            sentence(_outcome(point, format, sent)),
            snippet(
                "from floatlab.experiments.number_line import read_point",
                "from floatlab.floats.formats import format_named",
                "from floatlab.floats.spacing import round_exact",
                "",
                f"point = read_point({self.state.texts['point']!r})",
                f'format = format_named("{format.name}")',
                'for mode in ("nearest", "away", "zero", "up", "down"):',
                "    print(mode, round_exact(point, format, mode))",
                'print([round_exact(point, format, "stochastic", seed) for seed in range(12)])',
            ),
        )


def _axis(point: Fraction, stretch: Stretch) -> Markup:
    """The ticks, under a native slider whose handle is the point."""
    ticks, x = stretch.ticks(), 100 * stretch.share(point)
    strokes = "".join(f"M{100 * stretch.share(tick):.2f} {_AXIS - 14}V100" for tick in ticks)
    shapes = [
        f'<path class="thin ink" d="M0 {_AXIS}H100{strokes}"/>',
        f'<path class="dots ink" d="M{x:.2f} {_AXIS}{DOT}"/>',
    ]
    description = _("The values of {format} from {low} to {high}").format(
        format=stretch.format.label,
        low=exactly(Fraction(ticks[0])),
        high=exactly(Fraction(ticks[-1])),
    )
    handle = tag(
        "input",
        type="range",
        name="drag",
        min=0,
        max=STOPS,
        value=round(STOPS * stretch.share(point)),
        aria_label=_("The point on the line"),
        aria_valuetext=exactly(point),
    )
    picture = canvas(shapes, list(_tick_labels(ticks, stretch)), description)
    return tag("div", picture, handle, class_="track axis")


def _guides(point: Fraction, neighbours: _Odds, stretch: Stretch) -> Markup:
    """Lines down through the modes' rows, from the point and the values around it."""
    places = [(stretch.share(value), "thin guide") for value in neighbours if value in stretch]
    places.append((stretch.share(point), "waiting"))
    lines = [f'<path class="{kind}" d="M{100 * share:.2f} 0V100"/>' for share, kind in places]
    return tag("div", canvas(lines, [], exactly(point)), class_="track guides", aria_hidden="true")


def _tick_labels(ticks: list[float], stretch: Stretch) -> Iterator[Markup]:
    """As many as fit on a phone. Those with the fewest binary digits come first."""

    def roundness(tick: float) -> float:
        top, bottom = tick.as_integer_ratio()
        return (top & -top) / bottom if tick else math.inf

    taken: list[tuple[float, float]] = []
    digits = math.ceil(decimal_digits(stretch.format)) + 1  # enough to tell neighbours apart
    for tick in sorted(ticks, key=roundness, reverse=True)[:20]:
        text, x = about(tick, digits), 100 * stretch.share(tick)
        width = _CHARACTER * len(text)
        side = "start" if x < width / 2 - 5 else "end" if x > 105 - width / 2 else "middle"
        left = x - width * {"start": 0, "middle": 0.5, "end": 1}[side]
        if all(
            left + width + _CHARACTER < start or end + _CHARACTER < left for start, end in taken
        ):
            taken.append((left, left + width))
            yield text_at(x, 28, text, "strong ink", side)


def _mode_row(name: str, odds: _Odds, point: Fraction, stretch: Stretch) -> Markup:
    """A stroke from the point to each result, whose dot has an area in proportion to its odds."""
    start = 100 * stretch.share(point)
    shapes, results = [], []
    for value, chance in odds.items():
        is_up = value > point if math.isfinite(value) else point > 0
        end = 100 * (stretch.share(value) if math.isfinite(value) else is_up)
        tint = "loss" if not math.isfinite(value) else "b" if is_up else "a"
        tint = "ink" if value == point else tint
        size = 3 + 9 * math.sqrt(chance)
        shapes += [
            f'<path class="line {tint}" d="M{start:.2f} 50H{end:.2f}"/>',
            f'<path class="{tint}" stroke-width="{size:.1f}" d="M{end:.2f} 50{DOT}"/>',
        ]
        result = tag("b", number(value), class_=f"tint {tint}")
        results.append(tag("span", result, MODES[name].is_random and f" ({_percent(chance)})"))
    description = listing(about(value) for value in odds)
    return tag(
        "div",
        tag("div", tag("code", name), " ", tag("small", MODES[name].summary), class_="name"),
        tag("div", Markup(" ").join(results), class_="results"),
        tag("div", canvas(shapes, [], description), class_="track", aria_hidden="true"),
        class_="mode",
    )


def _percent(chance: Fraction) -> str:
    return about(100 * chance, 4) + "%"


def _outcome(point: Fraction, format: Format, sent: dict[str, _Odds]) -> Markup:
    (below,), (above,), (even,), (away,) = (sent[m] for m in ("down", "up", "nearest", "away"))
    upward = sent["stochastic"].get(above, Fraction(0))
    if abs(point) > format.largest:
        message = (
            _(
                "{point} is past the end of {format}, whose largest value is {largest}. "
                "A mode either stops at the end, or overflows."
            )
            if format.has_nan
            else _(
                "{point} is past the end of {format}, whose largest value is {largest}. "
                "With no infinity or NaN, every mode stops at the end."
            )
        )
    elif below == above:
        message = _("{format} holds {point} exactly, so no mode moves it.")
    elif upward == Fraction(1, 2):
        message = _(
            "{point} is a tie, halfway from {below} to {above}. "
            "The one whose last bit is 0 is {even}; the one away from zero is {away}."
        )
    else:
        message = _(
            "{point} is {share} of the way from {below} to {above}. "
            "So stochastic rounding goes up {share} of the time, and is right on average."
        )
    return say(
        message,
        point=number(point),
        format=format.label,
        largest=about(format.largest, 5),
        share=_percent(upward),
        below=number(below),
        above=number(above),
        even=number(even),
        away=number(away),
    )
