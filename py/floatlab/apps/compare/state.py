"""What the reader has given the workbench, and the one comparison that all its figures share."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import Any

import param

from floatlab.apps.kit import fields, uploads
from floatlab.apps.kit.fields import one_of, optional, tolerance_field, whole_number
from floatlab.apps.kit.page import Page, fields_of
from floatlab.compare.report import Report, compare
from floatlab.compare.request import Request
from floatlab.compare.tolerance import Settings
from floatlab.compare.work import Work
from floatlab.errors import InputError
from floatlab.experiments.outputs import SAMPLES, sample
from floatlab.floats.closeness import RULES
from floatlab.floats.formats import FORMATS
from floatlab.i18n import _, spaced
from floatlab.readers import read_bytes, read_text
from floatlab.readers.hints import DTYPES, MOST_TENSORS, Hints, shape_from
from floatlab.readers.tensors import Source

OWN = "own"
SIDES = ("actual", "expected")
SEVERAL = ("good", "bad")  # the roles that take more than one file
ROLES = (*SIDES, "reference", "targets", *SEVERAL)
TYPE_FIELDS = {"expected": "expected_dtype", "reference": "reference_dtype"}  # the rest use dtype
MOST_HELD = 6 * uploads.MOST_BYTES  # a browser's Python has 2 GiB or so in all
INPUTS = (
    *("sample", *SIDES, "dtype", *TYPE_FIELDS.values(), "shape", "decimal", "uploaded"),
    *("rule", "rtol", "atol", "format", "nan", "logits"),
)


@dataclass
class File:
    name: str
    data: bytes
    read_as: dict[Hints, Source | InputError] = field(default_factory=dict)

    def read(self, hints: Hints) -> Source | InputError:
        if hints not in self.read_as:
            try:
                self.read_as = {hints: read_bytes(self.name, self.data, hints)}
            except InputError as error:
                self.read_as = {hints: error}
        return self.read_as[hints]

    def __reduce__(self) -> tuple[type, tuple[str, bytes]]:
        """In another language it is read again."""
        return File, (self.name, self.data)


def pasted(text: str) -> Source:
    source = read_text(text)
    if len(source.loaders) == 1:
        next(iter(source.loaders.values()))()  # a fault in it is then shown beside the box
    return source


def switch() -> Any:
    return fields.field("", optional(one_of({"1": True})))


class Bench(Page):
    sample = fields.field("tail", one_of([*SAMPLES, OWN]))
    actual = fields.field("", optional(pasted))
    expected = fields.field("", optional(pasted))
    dtype = fields.field("", optional(one_of(DTYPES)))
    expected_dtype = fields.field("", optional(one_of(DTYPES)))
    reference_dtype = fields.field("", optional(one_of(DTYPES)))
    shape = fields.field("", optional(shape_from))
    decimal = fields.field("", optional(one_of(["point", "comma"])))
    rule = fields.field("torch", one_of(RULES))
    rtol = tolerance_field("", "rtol", -12, 0)
    atol = tolerance_field("", "atol", -12, 2)
    format = fields.field("", optional(one_of(FORMATS)))
    nan = switch()
    logits = switch()
    tensor = fields.field("", optional(whole_number(0, MOST_TENSORS)))  # the one on show
    uploaded: Any = param.Integer(0, doc="Counts changes to the files, and to what is refused.")
    kept = ("files",)
    previewed = ("sample",)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.files: dict[str, list[File]] = {role: [] for role in ROLES}
        self.asked: list[object] = []  # the inputs of the comparison below
        self.running: Work[Report | None]
        self.done: float | None = None  # None once it has its outcome
        self.outcome: Report | InputError | None = None

    def entered(self, name: str) -> None:
        if name in SIDES and self.texts[name].strip():
            self.do_remove(name)
            self.enter("sample", OWN)
        if name == "sample":
            self.enter("tensor", "")
        if name == "sample" and not self.is_own:
            for side in self.refused.keys() & SIDES:
                self.enter(side, self.texts[side], implying=False)

    def enter(self, name: str, text: str, implying: bool = True) -> None:
        """Under text that cannot be read, an earlier verdict would mislead."""
        was_refused = name in self.refused
        super().enter(name, text, implying)
        if name in SIDES and was_refused != (name in self.refused):
            self.uploaded += 1

    def do_link(self, fragment: str) -> None:
        """Files outlast a visit to a sample, but not Reset, nor a link with arrays of its own."""
        given = fields_of(fragment)
        for role in ROLES if not given or given.keys() & SIDES else ():
            self.do_remove(role)
        super().do_link(fragment)

    def linked_texts(self) -> dict[str, str]:
        """Pasted text would take the link away from the sample that is on show."""
        texts = super().linked_texts()
        return {name: text for name, text in texts.items() if self.is_own or name not in SIDES}

    @property
    def is_own(self) -> bool:
        return bool(self.sample == OWN)

    def do_open(self, event: str, role: str) -> None:
        advice = _("The command streams files of any size: floatlab compare ACTUAL EXPECTED")
        file = File(*uploads.take(event, 1, advice)[0])
        files = self.files | {role: [*self.files[role] * (role in SEVERAL), file]}
        if sum(len(each.data) for held in files.values() for each in held) > MOST_HELD:
            message = _("Together the files are over the {limit} MiB that this page holds.")
            raise InputError(spaced(message.format(limit=MOST_HELD >> 20)) + advice)
        self.files = files
        if role in SIDES:
            self.enter(role, "")
        self.uploaded += 1
        self.enter("sample", OWN)

    def do_remove(self, role: str) -> None:
        if self.files[role]:
            self.files[role] = []
            self.uploaded += 1
            self.entries = True

    def read(self, role: str) -> list[Source | InputError]:
        """Its files, or its pasted text, or what is wrong with them."""
        if role in SIDES and getattr(self, role):
            return [replace(getattr(self, role), name=role)]
        dtype = getattr(self, TYPE_FIELDS.get(role, "dtype"))
        hints = Hints(dtype, self.shape, self.decimal, most_unpacked=2 * uploads.MOST_BYTES)
        if role == "targets":
            hints = replace(hints, dtype="int32", shape=None, decimal="point")
        return [file.read(hints) for file in self.files[role]]

    def request(self) -> Request | None:
        """None until both sides are there, and everything given can be read."""
        settings = Settings(self.rule, self.rtol, self.atol, self.format, bool(self.nan))
        if self.refused.keys() & SIDES:
            return None
        if not self.is_own:
            request = sample(self.sample).request(settings, self.xp)
            return replace(request, logits=request.logits or bool(self.logits))
        read = {role: self.read(role) for role in ROLES}
        given = {role: [x for x in read[role] if isinstance(x, Source)] for role in ROLES}
        if given != read or not all(map(given.get, SIDES)):
            return None
        return Request(
            given["actual"][0],
            given["expected"][0],
            settings,
            reference=next(iter(given["reference"]), None),
            good=given["good"],
            bad=given["bad"] if given["good"] else [],
            logits=bool(self.logits or given["targets"]),
            targets=next(iter(given["targets"]), None),
            xp=self.xp,
        )

    def comparing(self) -> Work[Report | None]:
        request = self.request()
        return (yield from compare(request)) if request else None

    def result(self) -> Generator[float, None, Report | InputError | None]:
        """Whichever figure asks moves the comparison on, and it is made only once."""
        inputs = [self.texts.get(name, self.uploaded) for name in INPUTS]
        if inputs != self.asked:
            self.asked, self.running, self.done = inputs, self.comparing(), 0.0
        while self.done is not None:
            try:
                self.done = next(self.running)
            except StopIteration as finished:
                self.done, self.outcome = None, finished.value
            except InputError as error:
                self.done, self.outcome = None, error
            except Exception:  # a fault of ours: the next figure must not show an old result
                self.done, self.outcome = None, None
                raise
            else:
                yield self.done
        return self.outcome
