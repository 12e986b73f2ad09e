"""One row's result on different machines, and the record of a real one."""

import math
from collections.abc import Mapping

from markupsafe import Markup

from floatlab.apps.kit.markup import badge, join, minus, note, sentence, table, tag
from floatlab.apps.kit.plot import Axis, Plot
from floatlab.floats.formats import Format
from floatlab.floats.spacing import ulp_distance
from floatlab.gpu.record import GpuRecord
from floatlab.gpu.report import report_sections
from floatlab.i18n import _, titled


def by_power_of_two(
    results: Mapping[int, float], exact: float, chosen: int, format: Format, label: str
) -> Markup:
    """Each result as a stalk from the exact sum, in ULPs."""
    errors = {
        size: math.copysign(int(ulp_distance(x, exact, format)), x - exact)
        for size, x in results.items()
    }
    reach = max(2, *map(abs, errors.values()))
    ticks = {float(power): str(2**power) for power in range(max(results).bit_length())}
    plot = Plot(
        Axis(-0.5, max(ticks) + 0.5, label, ticks=ticks),
        Axis(
            -1.35 * reach,
            1.35 * reach,
            _("ULPs from the exact sum, rounded"),
            ticks={0: _("exact")},
        ),
    )
    plot.line([-1, math.inf], 0, "truth thin")
    for size, error in errors.items():
        colour, x = {1: "a", chosen: "b"}.get(size, "faint"), math.log2(size)
        plot.line(x, [0, error], colour)
        plot.dots(x, error, f"large {colour}")
        text = minus(f"{error:+.0f}") if error else "0"
        plot.label(
            x,
            error,
            text,
            "" if colour == "faint" else f"strong {colour}",
            20 if error < 0 else -11,
            "middle",
        )
    plot.tell(plot.y.label, list(errors), list(errors.values()))
    return plot.draw(_("The error of one row's sum, against {what}").format(what=label))


def record_view(record: GpuRecord, title: str) -> Markup:
    versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
    kept, sums = record.bits_match, record.habits.atomic_sums
    return join(
        tag("h3", titled(title, record.device)),
        note(f"{record.date} · {versions}"),
        badge(kept, _("the same bits as the CPU") if kept else _("not the same bits as the CPU")),
        sentence(
            _(
                "Left alone, the card ran one sum {runs} times with atomic adds, and the number "
                "of different results was {results}."
            ).format(runs=len(sums), results=len(set(sums)))
        ),
        (
            table([section, ""], rows, "cards record")
            for section, rows in report_sections(record).items()
        ),
    )
