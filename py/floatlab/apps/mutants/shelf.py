"""The list of earlier drafts, which a link or a button replaced."""

from collections.abc import Sequence
from functools import lru_cache

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.markup import join, tag
from floatlab.apps.mutants.draft import unpack
from floatlab.errors import InputError
from floatlab.i18n import _

_CROWDED = 12  # with more drafts than this, the reader is offered to forget them
_LONGEST_PREVIEW = 120  # characters


def draft_list(shelf: Sequence[str]) -> Markup:
    """Return a button for each packed draft, beside a line that tells it from the others."""
    items = [
        tag(
            "li",
            ui.button(_("Bring back earlier text {n}").format(n=n), "take_out", packed),
            tag("code", _preview(packed)),
        )
        for n, packed in enumerate(shelf, start=1)
    ]
    return join(
        tag("ul", items, class_="shelf") if items else None,
        ui.row(ui.button(_("Forget these texts"), "forget")) if len(items) > _CROWDED else None,
    )


@lru_cache(maxsize=256)  # the list is drawn after every pause in typing
def _preview(packed: str) -> str:
    try:
        return unpack(packed).first_new_line[:_LONGEST_PREVIEW]
    except InputError:  # its button says what is wrong
        return ""
