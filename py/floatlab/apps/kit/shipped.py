"""Refuses a Bokeh or Panel object that needs a file which the site does not have."""

import re

from bokeh.embed.bundle import bundle_for_objs_and_resources
from bokeh.model import DataModel, Model
from bokeh.models import ImportedStyleSheet, Plot, TablerIcon, TileSource
from bokeh.resources import Resources

from floatlab.apps.kit.assets import PANEL_STYLES
from floatlab.errors import SetupError
from floatlab.i18n import _

# The ways in which a model declares a third party's files.
_DECLARATIONS = ("external_resources", "__javascript__", "__javascript_modules__", "__css__")


def check_shipped(figure: str, root: Model) -> None:
    """Raise SetupError unless `assets.SCRIPTS` and Panel's own styles can show all of `root`."""
    if names := {type(model).__name__ for model in root.references() if _needs_more(model)}:
        message = _(
            "the figure '{figure}' has {models}, which needs scripts or other files that the site "
            "does not ship: use Bokeh's glyphs, and Panel components that need no extension"
        )
        raise SetupError(message.format(figure=figure, models=", ".join(sorted(names))))


def _needs_more(model: Model) -> bool:
    if isinstance(model, ImportedStyleSheet):
        return not PANEL_STYLES.search(model.url)
    library = type(model).__view_module__.partition(".")[0]
    is_extension = library not in ("bokeh", "panel") and not isinstance(model, DataModel)
    icon = getattr(model, "icon", None)
    return (
        is_extension
        or any(getattr(model, name, None) for name in _DECLARATIONS)
        or isinstance(model, TablerIcon | TileSource)
        or (isinstance(icon, str) and bool(icon) and "<svg" not in icon)  # a name, on a CDN
        or (isinstance(model, Plot) and _needs_optional_bundle(model))
    )


def _needs_optional_bundle(plot: Plot) -> bool:
    """Whether the plot has TeX, or asks for WebGL."""
    bundle = bundle_for_objs_and_resources([plot], Resources("server"))
    return any(re.search("bokeh-(mathjax|gl)", str(url)) for url in bundle.js_urls)
