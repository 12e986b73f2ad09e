"""hardware/: which order real libraries and GPUs use, and how to find that out."""

from functools import lru_cache
from typing import Any

import param
from markupsafe import Markup

from floatlab.apps.hardware.machines import by_power_of_two, record_view
from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.fields import counter, field, format_field, one_of, optional, seed_field
from floatlab.apps.kit.markup import (
    about,
    copyable,
    join,
    literal,
    note,
    number,
    say,
    sentence,
    snippet,
    table,
    tag,
    tinted,
    unseen,
)
from floatlab.apps.kit.page import Page
from floatlab.apps.kit.section import Slow, figure
from floatlab.apps.kit.state import State
from floatlab.apps.kit.trees import MOST_NUMBERED, shape_tree
from floatlab.experiments import kernels
from floatlab.floats.arrays import Namespace
from floatlab.floats.formats import FP32
from floatlab.floats.orders import ORDERS
from floatlab.floats.spacing import ulp_distance
from floatlab.floats.text import parse_number, show
from floatlab.floats.tree_recovery import BlackBoxSum, RecoveredTree, recover_tree
from floatlab.gpu.record import committed_record, read_gpu_record
from floatlab.i18n import _, titled
from floatlab.records import MAX_RECORD_BYTES

MOST_PROBED = 160  # past NumPy's 128, where it starts to halve
SUSPECTS = {"numpy.sum": _("the real numpy.sum")} | {
    name: _("ours: {order}").format(order=name) for name in ORDERS
}
ROW_IMPORTS = (
    "from floatlab import ordered_sum",
    "from floatlab.experiments.kernels import lanes_for, one_row",
    "from floatlab.floats.formats import FORMATS",
    "",
)


@lru_cache(maxsize=16)
def investigate(name: str, count: int, lanes: int, xp: Namespace) -> RecoveredTree:
    return recover_tree(kernels.black_box(name, lanes, xp), count)


class HardwarePage(State):
    format = format_field(ui.MAIN_FORMATS)
    seed = seed_field()
    lanes = counter("32", 1, kernels.THREADS, kernels.POWERS_OF_TWO)
    batch = counter("16", 1, kernels.THREADS, kernels.POWERS_OF_TWO)
    a = field("", optional(parse_number))
    b = field("", optional(parse_number))
    c = field("", optional(parse_number))
    suspect = field("numpy.sum", one_of(list(SUSPECTS)))
    count = counter("19", 2, MOST_PROBED, [*range(2, 33), 48, 64, 96, 128, 129, 136, MOST_PROBED])
    box_lanes = counter("4", 1, 64)
    i = counter("0", 0, MOST_PROBED - 1)
    j = counter("2", 0, MOST_PROBED - 1)
    record: Any = param.Parameter(doc="The reader's own, which stays out of the link.")
    kept = ("record",)

    def do_redraw(self, _value: str) -> None:
        self.enter("seed", str(self.seed + 1))

    def do_link(self, fragment: str) -> None:
        if not fragment.lstrip("#"):  # Reset
            self.record = None
        super().do_link(fragment)

    def do_probe(self, position: str) -> None:
        """The clicked place gets -M, and +M moves to where that was."""
        if int(position) != self.j:
            self.enter("i", str(self.j))
            self.enter("j", position)

    def do_open(self, text: str) -> None:
        self.record = read_gpu_record(text)

    def row_sum(self, lanes: int) -> float:
        return kernels.row_sum(self.format, self.seed, "strided", lanes, self.xp)

    def row_code(self, lanes: str) -> Markup:
        name = self.format.name
        return snippet(
            *ROW_IMPORTS,
            f'row = one_row(FORMATS["{name}"], seed={self.seed})',
            f'print(ordered_sum(row, "{name}", "strided", lanes={lanes}))',
        )

    def compare(self, message: str, result: float, baseline: float, **parts: object) -> Markup:
        distance = int(ulp_distance(result, baseline, self.format))
        verdict = (
            say(_("ULPs between them: {n}."), n=tag("b", distance))
            if distance
            else _("This time they agree.")
        )
        return sentence(
            say(
                message,
                result=tinted(number(result, baseline), "b"),
                baseline=tinted(number(baseline, result), "a"),
                **parts,
            ),
            verdict,
        )

    @figure("entries")
    def settings(self) -> Markup:
        another = tag("div", ui.button(_("Another row"), "redraw"), class_="control end")
        return ui.row(ui.slider(self, "lanes", _("Lanes")), ui.format_choice(self), another)

    @figure("format", "seed", "lanes")
    def lane_counts(self) -> Markup:
        results = {
            lanes: self.row_sum(lanes) for lanes in sorted({*kernels.POWERS_OF_TWO, self.lanes})
        }
        exact = kernels.row_sum(self.format, self.seed, "exact", xp=self.xp)
        message = _("With one lane the row gives {baseline}; with {lanes}, {result}.")
        return join(
            by_power_of_two(results, exact, self.lanes, self.format, _("lanes")),
            self.compare(message, results[self.lanes], results[1], lanes=self.lanes),
            self.row_code(str(self.lanes)),
        )

    @figure("entries")
    def batch_settings(self) -> Markup:
        return ui.row(ui.slider(self, "batch", _("Rows in the batch")), ui.format_choice(self))

    @figure("format", "seed", "batch")
    def batch_sizes(self) -> Markup:
        results = {
            size: self.row_sum(kernels.lanes_for(size))
            for size in sorted({*kernels.POWERS_OF_TWO, self.batch})
        }
        exact = kernels.row_sum(self.format, self.seed, "exact", xp=self.xp)
        message = _(
            "Alone, the row has {threads} lanes and gives {baseline}. In a batch of {batch} "
            "it has {lanes}, and gives {result}."
        )
        sizes = {
            "threads": kernels.THREADS,
            "batch": self.batch,
            "lanes": kernels.lanes_for(self.batch),
        }
        return join(
            by_power_of_two(results, exact, self.batch, self.format, _("rows in the batch")),
            self.compare(message, results[self.batch], results[1], **sizes),
            self.row_code(f"lanes_for({self.batch})"),
        )

    @figure("entries")
    def fused(self) -> Markup:
        defaults = dict(zip("abc", kernels.fma_sensitive_operands(self.format), strict=True))
        a, b, c = (
            x if getattr(self, name) is None else getattr(self, name)
            for name, x in defaults.items()
        )
        product, separate, fused = kernels.multiply_add(a, b, c, self.format)
        boxes = (
            ui.labelled(
                name,
                ui.text_box(self, name, placeholder=show(x)),
                ui.problem(self, name),
                kind="medium",
            )
            for name, x in defaults.items()
        )
        rows = [
            (
                _("Two roundings"),
                tag("code", "round(round(a × b) + c)"),
                tinted(number(separate), "a"),
            ),
            (_("Fused"), tag("code", "round(a × b + c)"), tinted(number(fused), "b")),
        ]
        if show(separate) == show(fused):
            why = say(
                _("They agree: rounding the product to {product} makes no difference here."),
                product=number(product),
            )
        else:
            why = say(
                _(
                    "They differ. The product was rounded to {product} before c was added; "
                    "the fused operation kept all its digits."
                ),
                product=number(product),
            )
        operands = ", ".join(map(literal, (a, b, c)))
        return join(
            ui.row(boxes, ui.format_choice(self)),
            table(["", "", _("Result")], rows, "cards"),
            sentence(why),
            snippet(
                "from floatlab.experiments.kernels import multiply_add",
                "from floatlab.floats.formats import FORMATS",
                "",
                f"product, separate, fused = multiply_add({operands}, "
                f'FORMATS["{self.format.name}"])',
                "print(separate, fused)",
            ),
        )

    @figure("entries")
    def detective_settings(self) -> Markup:
        return join(
            ui.row(
                ui.menu(self, "suspect", _("Black box"), SUSPECTS),
                ui.slider(self, "count", _("Terms")),
                self.suspect == "strided" and ui.entry(self, "box_lanes", _("Lanes")),
            ),
            ui.row(
                ui.entry(self, "i", _("+M at position")), ui.entry(self, "j", _("−M at position"))
            ),
        )

    @figure("suspect", "count", "box_lanes", "i", "j")
    def probe(self) -> Markup:
        if self.i == self.j or max(self.i, self.j) >= self.count:
            return sentence(
                say(
                    _("For a probe, choose two different positions from 0 to {last}."),
                    last=self.count - 1,
                )
            )
        suspect = BlackBoxSum(
            kernels.black_box(self.suspect, self.box_lanes, self.xp), self.count, FP32
        )
        outside = suspect.survivors(self.i, self.j)
        huge = {self.i: "+M", self.j: "−M"}
        label = _("Probe position {n}")
        message = _(
            "The box answers {outside}, the number of ones that survived. If it has a fixed "
            "tree, positions {i} and {j} meet in a subtree of {inside} terms. Click a 1 to "
            "probe there."
        )
        return join(
            tag(
                "div",
                (
                    ui.button(
                        tinted(huge[n], "b") if n in huge else 1,
                        "probe",
                        n,
                        aria_label=titled(label.format(n=n), huge.get(n, 1)),
                        tabindex=-1 if n else 0,
                    )
                    for n in range(self.count)
                ),
                class_="probe",
                role="toolbar",
            ),
            sentence(
                say(
                    message,
                    outside=tag("b", about(outside)),
                    i=self.i,
                    j=self.j,
                    inside=tinted(about(self.count - outside), "b"),
                )
            ),
        )

    @figure("suspect", "count", "box_lanes", "i", "j")
    def detective(self) -> Slow:
        yield 0.0
        finding = investigate(self.suspect, self.count, self.box_lanes, self.xp)
        box = f'lambda x: ordered_sum(x, "fp32", "{self.suspect}", lanes={self.box_lanes})'
        imports = "from floatlab import ordered_sum, recover_tree"
        if self.suspect == "numpy.sum":
            box, imports = "numpy.sum", "import numpy\nfrom floatlab import recover_tree"
        return join(
            finding.tree and shape_tree(finding.tree, (self.i, self.j)),
            finding.tree and unseen([finding.expression]),
            finding.tree
            and self.count <= MOST_NUMBERED
            and note(_("The numbers are the terms' positions in the input.")),
            sentence(finding.verdict),
            snippet(
                imports,
                "",
                f"finding = recover_tree({box}, {self.count})",
                "print(finding, finding.expression)",
            ),
        )

    @figure("record")
    def measured(self) -> Markup:
        chooser = tag(
            "input",
            type="file",
            name="open",
            accept=".json,application/json",
            data_limit=MAX_RECORD_BYTES,
        )
        if self.record:
            shown = record_view(self.record, _("Your own record"))
        else:
            shown = record_view(committed_record(), _("Measured on a real GPU"))
        return join(
            ui.row(tag("label", chooser, _("Open your own record…"), class_="as-button")),
            shown,
            copyable("floatlab gpu"),
        )


class Chapter(Page):
    state_class = HardwarePage


PAGE = Chapter
