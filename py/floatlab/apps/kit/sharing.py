"""A link as a QR code, for the phones in a room."""

import param
from markupsafe import Markup

from floatlab.apps.kit.markup import join, note, tag
from floatlab.apps.kit.section import Section, figure
from floatlab.i18n import _

# This gives 105 modules a side, which is still 5 pixels each on a projector of 720 lines.
LONGEST_ADDRESS = 1000


class Sharing(Section):
    """Every page has this section."""

    address = param.String(doc="Where phones reach the page, while its QR code is on show.")

    def do_share(self, address: str) -> None:
        self.address = address

    @figure("address", "entries")
    def qr_code(self) -> Markup:
        if not self.address:
            return Markup()
        address = f"{self.address}#{self.state.shared_link(self.address)}".removesuffix("#")
        return _qr_picture(address, bool(self.state.unlinked))


def _qr_picture(address: str, partial: bool) -> Markup:
    """`partial` says that the page holds input which the address does not."""
    if len(address) > LONGEST_ADDRESS:
        message = _(
            "This link has {length:,} characters, and a code that phones can scan holds {most:,}. "
            "Shorten the input, or copy the link from the address bar and send it."
        )
        return tag("p", message.format(length=len(address), most=LONGEST_ADDRESS), role="alert")
    import segno  # most readers never ask for a code

    # A screen gets no stains, so the least error correction, which has the largest modules.
    picture = segno.make_qr(address, error="L").png_data_uri(scale=8)
    return join(
        tag("img", src=picture, alt=_("QR code of the address below")),
        tag("code", address),
        partial and note(_("Input that is too long for a link is not in this code.")),
    )
