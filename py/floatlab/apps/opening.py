"""`floatlab.app`: a chapter as a Panel object, for a notebook or `panel serve`."""

import sys
from typing import TYPE_CHECKING

from floatlab.apps import PAGES, page_class
from floatlab.errors import InputError, look_up
from floatlab.floats.arrays import DEVICES, namespace_for
from floatlab.i18n import LANGUAGES, current_language, for_later

if TYPE_CHECKING:
    from floatlab.apps.kit.page import Page


def app(name: str, device: str = "cpu", *, link: str = "", language: str | None = None) -> "Page":
    """Return a chapter of the book, such as "order", as a Panel object.

    `link` sets the controls, as the part of a page's address after "#" does. Raises InputError for
    an unknown name or a bad link, and SetupError if `device` is "gpu" and there is no usable one.
    """
    name = _chosen(name, PAGES, for_later("chapter"))
    xp = namespace_for(_chosen(device, DEVICES, for_later("device")))
    language = _chosen(language or current_language(), tuple(LANGUAGES), for_later("language"))
    page = page_class(name)(xp, language)
    page.receive([("link", link.split("#", 1)[-1])])
    if page.state.notices:
        raise InputError(" ".join(page.state.notices))
    _load_scripts_in_notebook()
    return page


def _chosen(name: str, names: tuple[str, ...], kind: str) -> str:
    return look_up(name, {each: each for each in names}, kind)


def _load_scripts_in_notebook() -> None:
    """Put BokehJS and Panel's script in this cell's output. By default they come from a CDN."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        import panel as pn

        pn.extension(inline=True)
