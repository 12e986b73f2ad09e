"""A decoder that passes a range test and a correlation, and gets every weight wrong."""

import numpy as np
from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.layers import Dots, Line, Lines
from floatlab.apps.kit.markup import (
    about,
    join,
    literal,
    minus,
    note,
    say,
    sentence,
    snippet,
    tag,
    tinted,
)
from floatlab.apps.kit.plots import Plot, legend, series_in_words
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.oracles.parts import checks, program
from floatlab.apps.oracles.state import OraclesState
from floatlab.experiments.oracles.decoding import (
    DECODERS,
    GOOD_CORRELATION,
    SANE_STEPS,
    WEIGHT_COUNT,
    Decoding,
    stored_code,
)
from floatlab.floats.text import brief
from floatlab.i18n import _


class Decoders(Section):
    state: OraclesState

    @figure("entries")
    def decoder_settings(self) -> Markup:
        names = {name: decoder.summary for name, decoder in DECODERS.items()}
        return ui.row(
            ui.radios(
                "decoder",
                _("A decoder of 2-bit codes: (code − 1) × d"),
                names,
                self.state.decoder,
                "chips",
            ),
            ui.slider(self.state, "d", _("Step, d")),
        )

    @figure("decoder", "d", "weight")
    def decoding(self) -> Markup:
        state = self.state
        run = Decoding(state.decoder, state.d)
        passed, right = run.passed, run.steps_off.count(0)
        if passed["known"]:
            message = _("Every weight is right, and all three tests say so.")
        elif set(run.steps_off) == {1}:
            message = _(
                "Every weight is one step, {d}, too high. Range and correlation cannot see a "
                "shift: only the answers worked out from the format do."
            )
        else:
            message = _("{wrong} of the {n} weights are wrong, and {failed} of the tests notice.")
        counts = {"wrong": len(run.actual) - right, "n": len(run.actual), "right": right}
        weights = {str(n): str(n) for n in range(1, WEIGHT_COUNT + 1)}
        return join(
            self.views.plot(DecodedPlot).update(run, state.weight),
            ui.point_menu(state, "weight", _("Open a weight"), weights),
            state.weight and _opened_weight(run, state.weight),
            checks(
                [
                    (
                        passed["sane"],
                        _("It is in a sane range"),
                        _("largest {largest}, limit {limit}").format(
                            largest=about(float(abs(run.actual).max())),
                            limit=about(SANE_STEPS * state.d),
                        ),
                    ),
                    (
                        passed["correlated"],
                        _("It follows the true weights"),
                        _("correlation {r}; it needs {limit}").format(
                            r=minus(f"{run.correlation:.3f}"), limit=GOOD_CORRELATION
                        ),
                    ),
                    (
                        passed["known"],
                        _("It gives the known answers"),
                        _("{right} of {n} are right").format(**counts),
                    ),
                ]
            ),
            sentence(
                say(
                    message,
                    d=brief(state.d, 7),
                    failed=list(passed.values()).count(False),
                    **counts,
                )
            ),
            program(DECODERS[state.decoder]),
            snippet(
                "from floatlab.experiments.oracles.decoding import Decoding",
                "",
                f'run = Decoding("{state.decoder}", d={literal(state.d)})',
                "print(run.actual[:4], run.expected[:4], run.passed)",
            ),
        )


class DecodedPlot(Plot):
    """A ring for each true weight, and a dot for what the decoder made of it."""

    def __init__(self) -> None:
        super().__init__(x="labelled", y="labelled", zoom="width")
        tooltips = {_("weight"): "key", _("true weight"): "expected", _("decoded"): "actual"}
        self.errors = Lines(self, "errors")
        self.chosen = Dots(self, "chosen", tint="ink", fill="wash", size=27)
        self.truths = Dots(self, "truths", tint="truth", fill="card", size=17)
        self.decoded = Dots(self, "decoded", tint="ink", size=9)
        self.targets = Dots(self, "targets", alpha=0, tooltips=tooltips)

    def update(self, run: Decoding, chosen: int | None) -> Markup:
        places = np.arange(1, WEIGHT_COUNT + 1)
        levels = {level * run.d: minus(brief(level * run.d, 2)) for level in range(-1, 4)}
        self.x.set(0.25, WEIGHT_COUNT + 0.75, labels={n: str(n) for n in places.tolist()})
        self.y.set(-1.5 * run.d, 3.8 * run.d, labels=levels)
        shown = np.minimum(run.actual, 3.5 * run.d)  # at the very edge, half a dot would be cut off

        truth, decoded = _("true weight"), _("decoded")
        pairs = zip(places, run.expected, shown, strict=True)
        self.errors.show(Line(place, ends, "loss", 1.25) for place, *ends in pairs)
        self.chosen.show(places[places == chosen], run.expected[places == chosen])
        self.truths.show(places, run.expected, series=truth)
        self.decoded.show(places, shown, series=decoded)
        self.targets.show(
            np.tile(places, 2),
            np.append(run.expected, shown),
            key=np.tile(places, 2),
            expected=np.tile(run.expected, 2),
            actual=np.tile(run.actual, 2),
        )

        description = _("{right} of the {n} decoded weights lie on their true values.")
        plot = self.markup(
            description.format(right=run.steps_off.count(0), n=WEIGHT_COUNT),
            [
                series_in_words(truth, places, run.expected, most=WEIGHT_COUNT),
                series_in_words(decoded, places, run.actual, most=WEIGHT_COUNT),
            ],
            x_label=_("weights, in the file's order"),
            kind="short",
            on_point="weight",
        )
        return join(
            legend(("○", "truth", truth), ("●", "ink", decoded)),
            plot,
            not run.passed["sane"] and note(_("Those at the top are off the scale.")),
        )


def _opened_weight(run: Decoding, number: int) -> Markup:
    """From the bits in the file to the true weight. Weights and bytes are counted from 1."""
    stored = stored_code(number - 1)
    bits, end = f"{stored.byte:08b}", 8 - stored.shift
    message = _(
        "Weight {number} is in byte {place}, {bits}. Its code is {code}, so it is "
        "({code} − 1) × {d} = {expected}. The decoder gives {actual}."
    )
    words = say(
        message,
        number=number,
        place=stored.place + 1,
        bits=tag("code", bits[: end - 2], tag("mark", bits[end - 2 : end]), bits[end:]),
        code=stored.code,
        d=brief(run.d, 7),
        expected=tinted(minus(brief(run.expected[number - 1], 7)), "truth"),
        actual=tag("b", minus(brief(run.actual[number - 1], 7))),
    )
    return sentence(words)
