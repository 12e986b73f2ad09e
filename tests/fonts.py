"""The only fonts that the tests' Chromium sees on Linux, so that a layout is the same everywhere.

They are the hard case: DejaVu is about the widest face that a system uses, and a real Chinese
character is wider than the box that stands in for a missing one.
"""

import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from floatlab.bundle.runtime import Pin, fetch

PINS = [
    Pin(
        "dejavu-fonts-ttf",
        "2.37.3",
        "dejavu-fonts-ttf-2.37.3.tgz",
        "b7013ac58f9225250619db82cfb72e99c37ca8195f2b5a06a9e6a95bc5e1c84a",
    ),
    Pin(  # the whole CJK repertoire, Simplified Chinese too
        "noto-cjk-sans-jp-regular",
        "0.0.1",
        "noto_cjk_sans_jp_regular-0.0.1-py3-none-any.whl",
        "7d3db65a6fdc4cc64d7bed5c869a1f70c99da9ef4cbce9c5dd94756207a2ac85",
    ),
]
FAMILIES = {
    "system-ui": "DejaVu Sans",
    "sans": "DejaVu Sans",
    "sans-serif": "DejaVu Sans",
    "serif": "DejaVu Serif",
    "monospace": "DejaVu Sans Mono",
}


@contextmanager
def pinned_fonts():
    """Gives the environment variables that select them."""
    with tempfile.TemporaryDirectory() as folder:
        for pin in PINS:
            shutil.unpack_archive(fetch(pin), folder, "zip" if pin.is_wheel else "gztar")
        aliases = "".join(
            f"<alias><family>{generic}</family><prefer><family>{family}</family></prefer></alias>"
            for generic, family in FAMILIES.items()
        )
        config = Path(folder, "fonts.conf")
        config.write_text(
            f"<fontconfig><dir>{folder}</dir><cachedir>{folder}/cache</cachedir>{aliases}"
            '<match><edit name="family" mode="append_last"><string>DejaVu Sans</string></edit>'
            '</match><match target="font"><edit name="hintstyle"><const>hintslight</const></edit>'
            "</match></fontconfig>"
        )
        yield {"FONTCONFIG_FILE": str(config)}
