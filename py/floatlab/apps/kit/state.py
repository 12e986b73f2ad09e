"""What the reader has chosen on a page, and the link that reproduces it."""

from dataclasses import dataclass

import numpy as np
import param

from floatlab.apps.kit.fields import Field
from floatlab.apps.kit.links import fields_of, fits_link, fragment_of
from floatlab.apps.kit.sandbox import Sandbox
from floatlab.apps.kit.uploads import check_count
from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Namespace
from floatlab.i18n import _


@dataclass(frozen=True)
class SavedInput:
    """The input of a page that the reader has left, with what is too long for its link."""

    link: str
    texts: dict[str, str]
    refused: dict[str, str]


class State(param.Parameterized):
    """Each chapter subclasses this with its fields. A control named X calls `do_X`, if no field."""

    entries = param.Event(doc="Fires on every entry, good or bad: controls depend on it.")
    kept: tuple[str, ...] = ()  # attributes that outlast a change of chapter or language

    def __init__(self, xp: Namespace = np) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.xp = xp
        members = (item for cls in type(self).__mro__[::-1] for item in vars(cls).items())
        self.fields = {name: item for name, item in members if isinstance(item, Field)}
        self.texts = {name: field.text for name, field in self.fields.items()}  # the last good ones
        self.refused: dict[str, tuple[str, str]] = {}  # what was typed, and what is wrong with it
        self.notices: list[str] = []
        self.sandbox = Sandbox()

    def enter(self, name: str, text: str, implying: bool = True) -> None:
        """Set a field from text. If the text is bad, keep it on show, and keep the old value."""
        try:
            value = self.fields[name].read(text)
        except InputError as error:
            self.refused[name] = text, str(error)
        else:
            self.refused.pop(name, None)
            if text != self.texts[name]:
                self.texts[name] = text
                setattr(self, name, value)
            if implying:
                self.entered(name)
        self.entries = True

    def entered(self, name: str) -> None:
        """Override this where setting one field implies another."""

    def do_extra_files(self, count: str, *_control: str) -> None:
        """Several files were dropped where one is taken."""
        check_count(int(count), 1)

    def do_report(self, text: str, job_id: str) -> None:
        self.sandbox.receive(text, int(job_id))

    def do_halt(self, _value: str) -> None:
        self.sandbox.stop("button")

    # Links

    def do_link(self, fragment: str) -> None:
        """Set the fields that a link names, and reset the rest."""
        given = fields_of(fragment)
        for name, field in self.fields.items():
            # Text too long for a link is kept, since no link could bring it back.
            if name not in given and fits_link(self.texts[name]):
                self.enter(name, field.text, implying=False)
        self.do_set(fragment)

    def do_set(self, fragment: str) -> None:
        """Set the fields that a link names, and keep the rest."""
        given = fields_of(fragment)
        for name in [name for name in given if name not in self.fields][:5]:
            self.notices.append(_("The link's field {name} is unknown.").format(name=quoted(name)))
        for name in filter(given.__contains__, self.fields):
            self.enter(name, given[name])
            if name in self.refused:
                message = _("The link's field {name} was not used: {reason}.")
                self.notices.append(message.format(name=quoted(name), reason=self.refused[name][1]))

    def linked_texts(self) -> dict[str, str]:
        return {name: text for name, text in self.texts.items() if text != self.fields[name].text}

    @property
    def unlinked(self) -> list[str]:
        """The fields whose text is too long for a link."""
        return [name for name, text in self.linked_texts().items() if not fits_link(text)]

    @property
    def link(self) -> str:
        texts = self.linked_texts()
        return fragment_of(**{name: text for name, text in texts.items() if fits_link(text)})

    def shared_link(self, address: str) -> str:
        """The fragment for a QR code of `address`."""
        return self.link

    def save(self) -> SavedInput:
        refused = {name: text for name, (text, _reason) in self.refused.items()}
        return SavedInput(self.link, self.texts, refused)

    def restore(self, saved: SavedInput, fragment: str) -> None:
        """Bring back all saved input if the link is the same, or else what no link can hold."""
        given = fields_of(fragment)
        same = given == fields_of(saved.link)
        for name, text in saved.texts.items():
            if same or not (fits_link(text) or name in given):
                self.enter(name, text, implying=False)
        for name, text in saved.refused.items() if same else ():
            self.enter(name, text, implying=False)
