"""What the reader has given the workbench, and the one comparison that all its figures share."""

import re
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import param

from floatlab.apps.compare.positions import parse_index, parse_zoom
from floatlab.apps.kit import fields, uploads
from floatlab.apps.kit.fields import one_of, optional, tolerance_field, whole_number
from floatlab.apps.kit.links import fields_of
from floatlab.apps.kit.state import State
from floatlab.compare.comparison import Comparison
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.tolerance import Settings
from floatlab.compare.report import Report, compare
from floatlab.compare.request import Request
from floatlab.compare.work import Work, finish
from floatlab.errors import InputError
from floatlab.experiments.outputs import SAMPLES, sample
from floatlab.floats.arrays import Namespace
from floatlab.floats.closeness import RULES
from floatlab.floats.formats import FORMATS
from floatlab.floats.notation import DECIMALS
from floatlab.i18n import _
from floatlab.readers import read_bytes, read_text
from floatlab.readers.hints import DTYPES, MAX_TENSORS, Hints, shape_from
from floatlab.readers.tensors import Source

OWN = "own"
SIDES = ("actual", "expected")
SEVERAL = ("good", "bad")  # the roles that take more than one file
ROLES = (*SIDES, "reference", "targets", *SEVERAL)
TYPE_FIELDS = {"expected": "expected_dtype", "reference": "reference_dtype"}  # the rest use dtype
MOST_AT_ONCE = dict.fromkeys(SIDES, 2) | dict.fromkeys(SEVERAL, 64)  # files; other roles take one
INPUTS = (
    *("sample", *SIDES, "dtype", *TYPE_FIELDS.values(), "shape", "decimal", "uploaded"),
    *("header", "ignore_labels"),
    *("rule", "rtol", "atol", "format", "nan", "logits"),
)
SHOWN = (*INPUTS, "tensor")  # what the details of one tensor depend on
# Words in a file's name that say which side it is.
_SIDE_WORDS = {
    side: re.compile(rf"(?i)(?<![a-z])(?:{words})(?![a-z])")
    for side, words in (
        ("actual", "actual|got|new|port|实际"),
        ("expected", "expect(ed)?|ref(erence)?|gold(en)?|baseline|want|old|original|期望|预期"),
    )
}


@dataclass
class File:
    name: str
    data: bytes | str  # pasted text is str
    read_as: dict[Hints, Source | InputError] = field(default_factory=dict)

    def read(self, hints: Hints) -> Source | InputError:
        if hints not in self.read_as:
            try:
                self.read_as = {hints: self._source(hints)}
            except InputError as error:
                self.read_as = {hints: error}
        return self.read_as[hints]

    def _source(self, hints: Hints) -> Source:
        if isinstance(self.data, bytes):
            return read_bytes(self.name, self.data, hints)
        source = read_text(self.data, hints)
        if not source.loaders:
            raise InputError(_("it holds no arrays"))
        if len(source.loaders) == 1:
            next(iter(source.loaders.values()))()  # a fault in it is then shown beside the box
        return replace(source, name=self.name)

    def __reduce__(self) -> tuple[type, tuple[str, bytes | str]]:
        """In another language it is read again."""
        return File, (self.name, self.data)


def _as_sides(first: File, second: File) -> dict[str, list[File]]:
    """By their names where those say which is which, and otherwise in the order given."""

    def evidence(*files: File) -> int:
        return sum(
            bool(_SIDE_WORDS[x].search(file.name)) for x, file in zip(SIDES, files, strict=True)
        )

    if evidence(second, first) > evidence(first, second):
        first, second = second, first
    return {"actual": [first], "expected": [second]}


_read_switch = optional(one_of({"1": True}))


class CompareState(State):
    sample = fields.field("tail", one_of([*SAMPLES, OWN]))
    decimal = fields.field("", optional(one_of(DECIMALS)))  # a link sets it before the texts
    header = fields.field("", optional(one_of({"yes": True, "no": False})))  # likewise
    actual = fields.field("", optional(str))
    expected = fields.field("", optional(str))
    dtype = fields.field("", optional(one_of(DTYPES)))
    expected_dtype = fields.field("", optional(one_of(DTYPES)))
    reference_dtype = fields.field("", optional(one_of(DTYPES)))
    shape = fields.field("", optional(shape_from))
    ignore_labels = fields.field("", _read_switch)
    rule = fields.field("torch", one_of(RULES))
    rtol = tolerance_field("", "rtol", -12, 0)
    atol = tolerance_field("", "atol", -12, 2)
    format = fields.field("", optional(one_of(FORMATS)))
    nan = fields.field("", _read_switch)
    logits = fields.field("", _read_switch)
    tensor = fields.field("", optional(whole_number(0, MAX_TENSORS)))  # the one on show
    zoom = fields.field("", optional(parse_zoom))  # the rows and columns in view on its map
    element = fields.field("", optional(parse_index))  # the one that is open
    uploaded = param.Integer(0, doc="Counts changes to the files.")
    kept = ("files",)

    def __init__(self, xp: Namespace = np) -> None:
        super().__init__(xp)
        self.files: dict[str, list[File]] = {role: [] for role in ROLES}
        for side in SIDES:  # how pasted text is read depends on this page's settings
            self.fields[side] = fields.Field("", optional(partial(self._pasted, side)))
        self.asked: list[object] = []  # the inputs of the comparison below
        self.running: Work[Report | None]
        self.done: float | None = None  # None once it has its outcome
        self.outcome: Report | InputError | None = None
        self._pair: tuple[Comparison, Pair] | None = None

    def _pasted(self, side: str, text: str) -> File:
        file = File(side, text)
        if isinstance(read := file.read(self.hints(side)), InputError):
            raise read
        return file

    def enter(self, name: str, text: str, implying: bool = True) -> None:
        """With another answer on how to read them, the pasted texts are read again."""
        answers = self.decimal, self.header
        super().enter(name, text, implying)
        for side in SIDES if (self.decimal, self.header) != answers else ():
            is_new = side in self.refused
            self.enter(
                side, self.refused[side][0] if is_new else self.texts[side], is_new and implying
            )

    def entered(self, name: str) -> None:
        if name in SIDES and self.texts[name].strip():
            self.do_remove(name)
            self.enter("sample", OWN)
        if name == "sample":
            self.enter("tensor", "")
        if name == "tensor":
            self.enter("zoom", "")
            self.enter("element", "")
        if name == "sample" and not self.is_own:
            for side in self.refused.keys() & SIDES:
                self.enter(side, self.texts[side], implying=False)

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
        taken = [File(*each) for each in uploads.take(event, MOST_AT_ONCE.get(role, 1), advice)]
        given = {role: self.files[role] + taken if role in SEVERAL else taken}
        if role in SIDES and len(taken) == 2:
            given = _as_sides(*taken)
        files = self.files | given
        uploads.check_total(sum(len(each.data) for held in files.values() for each in held), advice)
        self.files = files
        for side in given.keys() & SIDES:
            self.enter(side, "")
        self.uploaded += 1
        self.enter("sample", OWN)

    def do_remove(self, role: str) -> None:
        if self.files[role]:
            self.files[role] = []
            self.uploaded += 1
            self.entries = True

    def hints(self, role: str) -> Hints:
        hints = Hints(most_unpacked=2 * uploads.MOST_BYTES, ignores_labels=bool(self.ignore_labels))
        if role == "targets":
            return replace(hints, dtype="int32", decimal="point")
        dtype = getattr(self, TYPE_FIELDS.get(role, "dtype"))
        return replace(
            hints, dtype=dtype, shape=self.shape, decimal=self.decimal, header=self.header
        )

    def read(self, role: str) -> list[Source | InputError]:
        """Its files, or its pasted text, or what is wrong with them."""
        pasted = getattr(self, role) if role in SIDES else None
        return [file.read(self.hints(role)) for file in ([pasted] if pasted else self.files[role])]

    def request(self) -> Request | None:
        """None until both sides are there, and can be read. The verdict needs no calibration."""
        settings = Settings(self.rule, self.rtol, self.atol, self.format, bool(self.nan))
        if not self.is_own:
            request = sample(self.sample).request(settings, self.xp)
            return replace(request, logits=request.logits or bool(self.logits))
        read = {role: self.read(role) for role in ROLES}
        given = {role: [x for x in read[role] if isinstance(x, Source)] for role in ROLES}
        is_unread = any(given[role] != read[role] for role in ROLES if role not in SEVERAL)
        if is_unread or not all(map(given.get, SIDES)):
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

    def texts_of(self, names: tuple[str, ...]) -> list[object]:
        """What these inputs hold now, to tell later whether any has changed."""
        return [self.texts.get(name, self.uploaded) for name in names]

    def result(self) -> Work[Report | InputError | None]:
        """Whichever figure asks moves the comparison on, and it is made only once."""
        if self.texts_of(INPUTS) != self.asked:
            self.asked, self.running, self.done = self.texts_of(INPUTS), self.comparing(), 0.0
            self._pair = None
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

    def finished_report(self) -> Report | None:
        """For an action. A sample may be on show from the build alone, and is quickly compared."""
        if self.is_own and (self.done is not None or self.texts_of(INPUTS) != self.asked):
            return None
        outcome = finish(self.result())
        return outcome if isinstance(outcome, Report) else None

    def picked(self, report: Report) -> Comparison | None:
        """The tensor whose row the reader clicked."""
        is_there = self.tensor is not None and self.tensor < len(report.tensors)
        return report.tensors[self.tensor] if is_there else None

    def chosen(self, report: Report) -> Comparison:
        return self.picked(report) or report.focus

    def pair(self, tensor: Comparison) -> Pair:
        """The values of a tensor of the current report. Only one tensor's are kept loaded."""
        if not self._pair or self._pair[0] is not tensor:
            request = self.request()
            assert request
            self._pair = tensor, request.pair(tensor.name)
        return self._pair[1]
