"""What this stack gives by default: `panel convert --to pyodide-worker` on a slider and a plot.

It uses the installed Panel, re-pointed at local files. Its wheels hold no JavaScript, and of
their dependencies it installs only those that it imports: both favour it.
"""

import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import distribution, version
from importlib.resources import files
from pathlib import Path

from floatlab.bundle.runtime import Pin, fetch, pins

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
OURS_ALONE = {"segno"}
LIVE = "typeof pyodideWorker !== 'undefined' && Boolean(pyodideWorker.jsdoc)"


def build(folder):
    folder.mkdir()
    (folder / "app.py").write_text(APP)
    convert = [sys.executable, "-m", "panel", "convert", "app.py", "--to", "pyodide-worker"]
    subprocess.run(convert, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    wheels = [wheel(pin, folder) for pin in pins() if pin.is_wheel and pin.name not in OURS_ALONE]
    (folder / MICROPIP.file).write_bytes(fetch(MICROPIP).read_bytes())
    with tarfile.open(fetch(next(pin for pin in pins() if pin.name == "pyodide"))) as tar:
        for member in tar:
            (folder / Path(member.name).name).write_bytes(tar.extractfile(member).read())

    def local(address):
        """Copies one of Bokeh's or Panel's own files here."""
        name = re.sub(r"-[\d.]+(\.min\.js)", r"\1", address[2])
        root = (
            files("bokeh") / "server/static/js"
            if address[1] == "bokeh"
            else files("panel") / "dist"
        )
        (folder / "dist" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "dist" / name).write_bytes((root / name).read_bytes())
        return f"dist/{name}"

    page = (folder / "app.html").read_text()
    page = re.sub(
        r"https://[\w.]+/(bokeh|panel)/(?:release|[\d.]+/dist)/([\w./@^-]+\.\w+)", local, page
    )
    (folder / "index.html").write_text(re.sub(r' integrity="[^"]*"', "", page))

    worker = (folder / "app.js").read_text()
    worker = re.sub(r'"https://[^"]*pyodide\.mjs"', '"./pyodide.mjs"', worker)
    worker = worker.replace("loadPyodide()", "loadPyodide({ env: { PANEL_CDN_ROOT: './' } })")
    for styles in ("css", "bundled/theme"):
        shutil.copytree(
            files("panel") / "dist" / styles, folder / version("panel") / "dist" / styles
        )
    worker = worker.replace('loadPackage("micropip")', f'loadPackage("./{MICROPIP.file}")')
    addresses = ", ".join(f"'${{new URL({name!r}, location)}}'" for name in wheels)
    install = f"micropip.install([{addresses}], deps=False)"
    (folder / "app.js").write_text(re.sub(r"micropip\.install\(\[.*?\]\)", install, worker))


def wheel(pin, folder):
    """As a pure wheel, unless it is NumPy's; Panel and Bokeh at their installed versions."""
    if pin.name in ("panel", "bokeh"):
        installed = distribution(pin.name)
        skipped = re.compile(
            r"\.\./|panel/(dist/.*\.(js|map|ts)$|dist/bundled|tests)|bokeh/server/static|.*\.pyc"
        )
        content = {str(f): f.read_binary() for f in installed.files if not skipped.match(str(f))}
        name = f"{pin.name}-{installed.version}-py3-none-any.whl"
    else:
        with zipfile.ZipFile(fetch(pin)) as source:
            content = {n: source.read(n) for n in source.namelist() if "linux-gnu" not in n}
        name = re.sub(r"cp314-cp314-manylinux.*", "py3-none-any.whl", pin.file)
    with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as target:
        for path, data in content.items():
            target.writestr(path, data)
    return name
