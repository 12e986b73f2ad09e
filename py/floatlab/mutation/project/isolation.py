"""Moves a process, and all that it will start, into a copy of the project."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from floatlab.i18n import _
from floatlab.mutation import guard
from floatlab.mutation.project import redirect
from floatlab.mutation.project.layout import import_root
from floatlab.mutation.project.workspace import Workspace

_SITECUSTOMIZE = """\
import importlib.util, sys
import _floatlab_guard, _floatlab_redirect

_floatlab_guard.install{guard!a}
_floatlab_redirect.Redirect{redirect!a}.install()

sys.path[:] = [folder for folder in sys.path if folder != {startup!a}]
_ours = sys.modules.pop("sitecustomize")
if importlib.util.find_spec("sitecustomize"):  # the one that this file hides
    import sitecustomize
else:
    sys.modules["sitecustomize"] = _ours
"""


class Isolation:
    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self.workspace, self.temp, startup = workspace, folder / "tmp", folder / "startup"
        self.folder = folder
        self.journal = guard.Journal(folder / "journal")
        refusal = _("a mutant may not change {path}")
        self.guard_settings = str(folder), str(self.journal.folder), refusal
        settings = str(workspace.base), list(map(str, workspace.layout.roots)), str(startup)
        self.redirect = redirect.Redirect(*settings)
        for each in (self.temp, self.journal.folder, startup):
            each.mkdir(parents=True)
        for name, module in {"guard": guard, "redirect": redirect}.items():
            shutil.copy(str(module.__file__), startup / f"_floatlab_{name}.py")
        (startup / "sitecustomize.py").write_text(
            _SITECUSTOMIZE.format(
                guard=self.guard_settings, redirect=settings, startup=str(startup)
            )
        )

    def undo(self) -> list[str]:
        """Undo what a run did outside the copy, and return the user's files that it wrote."""
        guard.remove(self.folder / "hypothesis" / "examples")
        return self.journal.undo()

    def enter(self) -> None:
        """Move this process into the copy. It cannot be undone, so call it in a fork."""
        move, place = self.redirect.move, self.workspace.place
        for name, value in os.environ.items():
            os.environ[name] = ":".join(map(move, value.split(":")))
        folders = [self.redirect.startup, os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = ":".join(filter(None, folders))
        os.environ["TMPDIR"] = os.environ["NUMBA_CACHE_DIR"] = tempfile.tempdir = str(self.temp)
        os.environ["PWD"] = str(place(Path.cwd()))
        os.chdir(os.environ["PWD"])
        if not Path(".hypothesis").exists():  # its Unicode tables would take seconds in every run
            os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(self.folder / "hypothesis")

        # The project may be one that this program uses, such as floatlab itself.
        for name, module in list(sys.modules.items()):
            file = str(getattr(module, "__file__", None))
            if name != "__main__" and move(file) != file:
                del sys.modules[name]
        sys.path[:0] = [str(Path.cwd()), str(place(import_root(self.workspace.module)))]
        sys.dont_write_bytecode, sys.pycache_prefix = False, None  # the guard keeps it in the copy
        self.redirect.install()
        guard.install(*self.guard_settings)
