"""Four small programs whose tests pass for the wrong reason."""

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import counter, field, one_of
from floatlab.apps.kit.markup import (
    about,
    join,
    literal,
    minus,
    say,
    sentence,
    snippet,
    tag,
    tinted,
)
from floatlab.apps.kit.plot import Axis, Plot
from floatlab.apps.kit.section import figure
from floatlab.apps.kit.state import State
from floatlab.apps.oracles.parts import checks, colour, program
from floatlab.errors import InputError, quoted
from floatlab.experiments.oracles import packing
from floatlab.experiments.oracles.decoding import DECODERS, GOOD_CORRELATION, SANE_STEPS, Decoding
from floatlab.experiments.oracles.round_trips import CODECS, CODES, trips
from floatlab.experiments.oracles.sizes import Loading
from floatlab.floats.arrays import Array
from floatlab.floats.text import brief, parse_number
from floatlab.i18n import _

HEAD_COUNTS = range(1, 9)
TRIPS = {
    ("ours", "ours"): _("Our round trip"),
    ("ours", "real"): _("Ours to the real codec"),
    ("real", "ours"): _("The real codec to ours"),
}
PLANE_TINTS = {"scales": "a", "offsets": "b", "codes": "faint"}


def read_step(text: str) -> float:
    if not 1e-6 <= (step := parse_number(text)) <= 1e6:
        raise InputError(_("the step is from 1e-6 to 1e6, not {text}").format(text=quoted(text)))
    return step


def decoded_plot(run: Decoding) -> Markup:
    places = range(1, len(run.actual) + 1)
    levels = {level * run.d: minus(brief(level * run.d, 2)) for level in range(-1, 4)}
    plot = Plot(
        Axis(0.5, len(places) + 0.5, _("weights, in the file's order")),
        Axis(-1.5 * run.d, 3.5 * run.d, ticks=levels),
    )
    for place, actual, expected in zip(places, run.actual, run.expected, strict=True):
        plot.line(place, [expected, actual], "thin loss")
    plot.dots(places, run.expected, "marker a truth")
    plot.dots(places, run.expected, "halo")
    plot.dots(places, run.actual, "marker ink")
    plot.tell(_("○ true weight"), places, run.expected, most=len(places))
    plot.tell(_("● decoded"), places, run.actual, most=len(places))
    description = _("{right} of the {n} decoded weights lie on their true values.")
    legend = tag(
        "p",
        tinted(_("○ true weight"), "truth"),
        tinted(_("● decoded"), "ink"),
        not run.passed["sane"] and tag("span", _("Those at the top are off the scale.")),
        class_="legend",
    )
    return join(
        legend, plot.draw(description.format(right=run.steps_off.count(0), n=len(places)), "short")
    )


def byte_row(label: str, *pieces: tuple[str, Array]) -> Markup:
    groups = (
        tag("code", values.tobytes().hex(" "), class_=PLANE_TINTS[plane], title=plane)
        for plane, values in pieces
    )
    return tag("div", tag("span", label, class_="label"), tag("div", groups), class_="bytes")


def block_row(label: str, packed: bytes) -> Markup:
    planes = packing.unpack(packed)
    blocks = zip(*planes.values(), strict=True)
    return byte_row(
        label, *(piece for block in blocks for piece in zip(planes, block, strict=True))
    )


class Agreement(State):
    decoder = field("no-minus-one", one_of(list(DECODERS)))
    d = field("0.5", read_step, ["0.01", "0.02", "0.05", "0.1", "0.25", "0.5", "1", "2"])
    signed = field("both", one_of(list(CODECS)))
    code = counter("5", CODES[0], CODES[-1])
    first = field("mins", one_of(packing.NAMES))
    second = field("mins", one_of(packing.NAMES))
    heads = counter("1", HEAD_COUNTS[0], HEAD_COUNTS[-1], HEAD_COUNTS)
    assumed = counter("4", HEAD_COUNTS[0], HEAD_COUNTS[-1], HEAD_COUNTS)

    @figure("entries")
    def decoder_settings(self) -> Markup:
        names = {name: decoder.summary for name, decoder in DECODERS.items()}
        return ui.row(
            ui.radios(
                "decoder",
                _("A decoder of 2-bit codes: (code − 1) × d"),
                names,
                self.decoder,
                "chips",
            ),
            ui.slider(self, "d", _("Step, d")),
        )

    @figure("decoder", "d")
    def decoding(self) -> Markup:
        run = Decoding(self.decoder, self.d)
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
        return join(
            decoded_plot(run),
            checks(
                [
                    (
                        passed["sane"],
                        _("It is in a sane range"),
                        _("largest {largest}, limit {limit}").format(
                            largest=about(float(abs(run.actual).max())),
                            limit=about(SANE_STEPS * self.d),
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
                    message, d=brief(self.d, 7), failed=list(passed.values()).count(False), **counts
                )
            ),
            program(DECODERS[self.decoder]),
            snippet(
                "from floatlab.experiments.oracles.decoding import Decoding",
                "",
                f'run = Decoding("{self.decoder}", d={literal(self.d)})',
                "print(run.actual[:4], run.expected[:4], run.passed)",
            ),
        )

    @figure("entries")
    def codec_settings(self) -> Markup:
        names = {name: codec.summary for name, codec in CODECS.items()}
        return ui.row(
            ui.choice(self, "signed", _("Takes the bytes for signed"), names),
            ui.entry(self, "code", _("A code to follow")),
        )

    @figure("signed", "code")
    def round_trip(self) -> Markup:
        made = trips(self.signed)

        def found(way: tuple[str, str]) -> Markup:
            byte, read = made[way].follow(self.code)
            path = minus(str(self.code)), " → ", tag("code", f"{byte:08b}"), " → ", minus(str(read))
            tally = _("{right} of {n} codes come back").format(right=made[way].right, n=len(CODES))
            return join(tag("span", path, class_="path"), tally)

        error = max(max(trip.errors) for trip in made.values())
        if not error:
            message = _("Our bytes are the real format's, for every code.")
        elif made["ours", "ours"].passed:
            message = _(
                "The round trip is perfect, and every code is {error} off the real format: "
                "the decoder's mistake undoes the encoder's."
            )
        else:
            message = _(
                "With one half mended, the round trip is {error} off. It fails the better program."
            )
        return join(
            checks((made[way].passed, name, found(way)) for way, name in TRIPS.items()),
            sentence(say(message, error=tag("b", error))),
            program(CODECS[self.signed]),
            snippet(
                "from floatlab.experiments.oracles.round_trips import trips",
                "",
                f'for (writer, reader), trip in trips("{self.signed}").items():',
                f"    print(writer, reader, trip.right, trip.follow({self.code}))",
            ),
        )

    @figure("entries")
    def packer_settings(self) -> Markup:
        names = {name: tag("code", name) for name in packing.NAMES}
        return ui.row(
            ui.choice(self, "first", _("The first packer looks for"), names),
            ui.choice(self, "second", _("The second looks for"), names),
        )

    @figure("first", "second")
    def packers(self) -> Markup:
        run = packing.Packing(self.first, self.second)
        (first, second), passed = run.outputs, run.passed
        if passed["complete"]:
            message = _("Both find the offsets, and every weight comes through.")
        elif passed["agree"]:
            message = _(
                "They agree on every byte, and both have dropped the offsets: weights are off by "
                "up to {error}."
            )
        else:
            message = _(
                "One drops the offsets and the other keeps them. They no longer share the "
                "mistake, so comparing them finds it."
            )
        sizes = {"first": len(first), "second": len(second), "file": packing.FILE_BYTES}
        names = (tinted(name, tint) for name, tint in PLANE_TINTS.items())
        return join(
            tag("p", names, class_="legend"),
            byte_row(_("The file"), *packing.PLANES.items()),
            block_row(_("First packer"), first),
            block_row(_("Second packer"), second),
            checks(
                [
                    (
                        passed["agree"],
                        _("The two packers agree"),
                        _("the same bytes") if passed["agree"] else _("different bytes"),
                    ),
                    (
                        passed["complete"],
                        _("Every byte is accounted for"),
                        _("{file} go in; {first} and {second} come out").format(**sizes),
                    ),
                ]
            ),
            sentence(say(message, error=tag("b", about(run.error, 2)))),
            program(packing.packers(self.first, self.second)),
            snippet(
                "from floatlab.experiments.oracles.packing import Packing",
                "",
                f'run = Packing("{self.first}", "{self.second}")',
                "print(run.passed, run.error)",
            ),
        )

    @figure("entries")
    def size_settings(self) -> Markup:
        return ui.row(
            ui.slider(self, "heads", _("Heads in the file")),
            ui.slider(self, "assumed", _("Heads that the loader assumes")),
        )

    @figure("heads", "assumed")
    def loading(self) -> Markup:
        run = Loading(self.heads, self.assumed)
        intact, complaint = run.intact, run.complaint
        if not complaint:
            message = _("The tensor fills its room exactly, and has the shape required.")
        elif intact:
            message = _(
                "The size is wrong, but on the safe side: {spare:,} of the {room:,} cells stay "
                "empty, and no output changes. Only the shape check sees it."
            )
        else:
            message = _(
                "Now the tensor is {short:,} cells too long. NumPy refuses the copy, where C "
                "would overwrite what follows. The shape check says which tensor, and why."
            )

        def bar(label: str, heads: int, tint: str) -> Markup:
            cells = (tag("i", class_=tint if n <= heads else None) for n in HEAD_COUNTS)
            picture = tag("div", cells, role="img", aria_label=_("heads: {n}").format(n=heads))
            return tag("div", tag("span", label, class_="label"), picture, class_="bytes room")

        return join(
            bar(_("The tensor"), self.heads, "a"),
            bar(_("Its room"), self.assumed, colour(not complaint)),
            checks(
                [
                    (
                        intact,
                        _("The loaded values are the file's"),
                        _("{size:,} values, and room for {room:,}").format(
                            size=run.tensor.size, room=run.room
                        ),
                    ),
                    (not complaint, _("The shape check"), complaint or str(run.tensor.shape)),
                ]
            ),
            sentence(say(message, spare=run.spare, short=-run.spare, room=run.room)),
            snippet(
                "from floatlab.experiments.oracles.sizes import Loading",
                "",
                f"run = Loading(heads={self.heads}, assumed={self.assumed})",
                "print(run.intact, run.complaint)",
            ),
        )
