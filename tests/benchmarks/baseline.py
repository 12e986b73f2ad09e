"""What this stack gives by default: `panel convert --to pyodide-worker` on a slider and a plot.

It has the site's pinned Pyodide, Panel and Bokeh, whatever is installed, and is re-pointed at local
files. Three changes favour it: Panel's and Bokeh's wheels hold no JavaScript, it installs only the
dependencies that it imports, and its spinner stands still, since a browser with no graphics card
spends processor time on that. NumPy's wheel is as published.
"""

import re
import shutil
import tempfile
import zipfile
from importlib.resources import files
from pathlib import Path

from floatlab.bundle.libraries import compiled_libraries, write_file
from floatlab.bundle.runtime import Pin, fetch, pins, run_in_pyodide

APP = """
import numpy as np, panel as pn
from bokeh.plotting import figure

x = np.linspace(0, 10, 200)
plot = figure(height=300)
line = plot.line(x, np.sin(x))
slider = pn.widgets.IntSlider(start=1, end=10)
slider.param.watch(lambda event: line.data_source.data.update(y=np.sin(event.new * x)), "value")
pn.Column(slider, plot).servable()
"""
MICROPIP = Pin(
    "micropip",
    "0.11.1",
    "micropip-0.11.1-py3-none-any.whl",
    "768de165adb8e66906039d8fec4127a57f522dfdf8e6fbff877a4616941ecfd3",
)
# The pinned Panel needs a newer Python than the host may have, so the command runs in Pyodide.
CONVERT = """
async def main():
    from panel.io.convert import convert_app
    convert_app("/work/app.py", "/work", runtime="pyodide-worker")
"""
PINS = {pin.name: pin for pin in pins()}
IMPORTED = "bokeh jinja2 markupsafe narwhals numpy packaging panel param pyviz_comms pyyaml tqdm"
LEFT_OUT = re.compile(r"panel/(dist/.*\.(js|map|ts)$|dist/bundled|tests)|bokeh/server/static")
LIVE = "typeof pyodideWorker !== 'undefined' && Boolean(pyodideWorker.jsdoc)"


def build(folder):
    libraries = compiled_libraries()
    page, worker = convert(libraries)
    shutil.copytree(libraries / "pyodide", folder)
    shutil.copytree(libraries / "static/panel", folder / "panel")
    shutil.copy(fetch(MICROPIP), folder)

    def local(address):
        """Copy one of Bokeh's or Panel's own files here."""
        package, name = address[1], re.sub(r"-[\d.]+(\.min\.js)", r"\1", address[2])
        root = "bokeh/server/static/js" if package == "bokeh" else "panel/dist"
        path = f"{package}/{PINS[package].version}/dist/{name}"
        with zipfile.ZipFile(fetch(PINS[package])) as source:
            write_file(folder / path, source.read(f"{root}/{name}"))
        return path

    page = re.sub(
        r"https://[\w.]+/(bokeh|panel)/(?:release|[\d.]+/dist)/([\w./@^-]+\.\w+)", local, page
    )
    unwanted = r' integrity="[^"]*"|<script[^>]*es-module-shims[^>]*></script>|animation: pn-[^;]*;'
    (folder / "index.html").write_text(re.sub(unwanted, "", page))

    worker = re.sub(r'"https://[^"]*pyodide\.mjs"', '"./pyodide.mjs"', worker)
    environment = "{ env: { PANEL_CDN_ROOT: new URL('panel/', location).href } }"
    worker = worker.replace("loadPyodide()", f"loadPyodide({environment})")
    worker = worker.replace('loadPackage("micropip")', f'loadPackage("./{MICROPIP.file}")')
    wheels = [pure_wheel(PINS[name], folder) for name in IMPORTED.split()]
    addresses = ", ".join(f"'${{new URL({name!r}, location)}}'" for name in wheels)
    install = f"micropip.install([{addresses}], deps=False)"
    (folder / "app.js").write_text(re.sub(r"micropip\.install\(\[.*?\]\)", install, worker))


def convert(libraries):
    """Return the page and the worker's script."""
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "app.py").write_text(APP)
        write_file(work / "site-packages/convert.py", CONVERT.encode())
        shutil.copytree(files("tornado"), work / "site-packages/tornado")  # for the command alone
        run_in_pyodide(libraries, work, "convert")
        return (work / "app.html").read_text(), (work / "app.js").read_text()


def pure_wheel(pin, folder):
    """Copy a wheel without its Linux binaries and JavaScript. Return its name."""
    name = re.sub(r"cp314-cp314-manylinux.*", "py3-none-any.whl", pin.file)
    with (
        zipfile.ZipFile(fetch(pin)) as source,
        zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for path in source.namelist():
            if "linux-gnu" not in path and not LEFT_OUT.match(path):
                target.writestr(path, source.read(path))
    return name
