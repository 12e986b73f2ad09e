"""A codec, two packers and a loader, whose tests pass for the wrong reason."""

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import (
    about,
    join,
    minus,
    say,
    sentence,
    snippet,
    tag,
    tinted,
)
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.oracles.parts import checks, colour, program
from floatlab.apps.oracles.state import HEAD_COUNTS, OraclesState
from floatlab.experiments.oracles import packing
from floatlab.experiments.oracles.round_trips import CODECS, CODES, trips
from floatlab.experiments.oracles.sizes import Loading
from floatlab.floats.arrays import Array
from floatlab.i18n import _, for_later
from floatlab.translated import Messages

TRIPS = Messages(
    {
        ("ours", "ours"): for_later("Our round trip"),
        ("ours", "real"): for_later("Ours to the real codec"),
        ("real", "ours"): for_later("The real codec to ours"),
    }
)
PLANE_TINTS = {"scales": "a", "offsets": "b", "codes": "faint"}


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


class SmallPrograms(Section):
    state: OraclesState

    @figure("entries")
    def codec_settings(self) -> Markup:
        names = {name: codec.summary for name, codec in CODECS.items()}
        return ui.row(
            ui.choice(self.state, "signed", _("Takes the bytes for signed"), names),
            ui.entry(self.state, "code", _("A code to follow")),
        )

    @figure("signed", "code")
    def round_trip(self) -> Markup:
        state = self.state
        made = trips(state.signed)

        def found(way: tuple[str, str]) -> Markup:
            byte, read = made[way].follow(state.code)
            path = (
                minus(str(state.code)),
                " → ",
                tag("code", f"{byte:08b}"),
                " → ",
                minus(str(read)),
            )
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
            program(CODECS[state.signed]),
            snippet(
                "from floatlab.experiments.oracles.round_trips import trips",
                "",
                f'for (writer, reader), trip in trips("{state.signed}").items():',
                f"    print(writer, reader, trip.right, trip.follow({state.code}))",
            ),
        )

    @figure("entries")
    def packer_settings(self) -> Markup:
        names = {name: tag("code", name) for name in packing.NAMES}
        return ui.row(
            ui.choice(self.state, "first", _("The first packer looks for"), names),
            ui.choice(self.state, "second", _("The second looks for"), names),
        )

    @figure("first", "second")
    def packers(self) -> Markup:
        state = self.state
        run = packing.Packing(state.first, state.second)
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
            program(packing.packers(state.first, state.second)),
            snippet(
                "from floatlab.experiments.oracles.packing import Packing",
                "",
                f'run = Packing("{state.first}", "{state.second}")',
                "print(run.passed, run.error)",
            ),
        )

    @figure("entries")
    def size_settings(self) -> Markup:
        return ui.row(
            ui.slider(self.state, "heads", _("Heads in the file")),
            ui.slider(self.state, "assumed", _("Heads that the loader assumes")),
        )

    @figure("heads", "assumed")
    def loading(self) -> Markup:
        state = self.state
        run = Loading(state.heads, state.assumed)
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
            bar(_("The tensor"), state.heads, "a"),
            bar(_("Its room"), state.assumed, colour(not complaint)),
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
                f"run = Loading(heads={state.heads}, assumed={state.assumed})",
                "print(run.intact, run.complaint)",
            ),
        )
