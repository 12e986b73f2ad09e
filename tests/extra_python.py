"""Puts code of a test's own into the built site's Python, without another build."""

import gzip
from pathlib import Path

import floatlab
from floatlab.bundle.archives import archive

ASK_FOR_IT = """{
  const post = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function (message, ...rest) {
    const archives = message.archives && [...message.archives, "extra.bin"];
    post.call(this, archives ? { ...message, archives } : message, ...rest);
  };
}"""


def with_modules(tab, sources):
    """Add or replace modules, given by their paths under floatlab/."""
    files = {}
    for module, source in sources.items():
        path = Path("site-packages/floatlab", module)
        files[path.as_posix()] = source.encode()
        compiled = path.parent / "__pycache__" / f"{path.stem}.cpython-314.pyc"
        files[compiled.as_posix()] = b""  # not valid, so Python reads the source
    tab.context.add_init_script(ASK_FOR_IT)
    body = gzip.compress(archive(files))
    tab.context.route("**/extra.bin", lambda route: route.fulfill(body=body))


def with_python(tab, module, code):
    """Append code to one of floatlab's modules."""
    source = (Path(floatlab.__file__).parent / module).read_text(encoding="utf-8")
    with_modules(tab, {module: f"{source}\n{code}\n"})
