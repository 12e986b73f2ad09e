"""A GPU record as text, for the terminal and the page."""

from floatlab.floats.text import brief, show
from floatlab.floats.tree_recovery import VERDICT_TEMPLATES
from floatlab.gpu.record import OPTIONAL_CHECKS, GpuRecord
from floatlab.i18n import _, clauses, listing, retold, spaced


def report_sections(record: GpuRecord) -> dict[str, list[tuple[str, str]]]:
    """Rows of (subject, result), by the title of their section."""
    seen, nothing = record.habits, _("none")
    measured = {check.name for check in record.checks}
    matching = listing(order for order, total in seen.cpu_sums.items() if total == seen.cupy_sum)
    batches = listing(
        _("{size}: {count}").format(size=size, count=count)
        for size, count in seen.changed_by_batch.items()
    )
    return {
        _("The same bits as the CPU"): [
            (
                retold(check.name),
                _("DIFFERENT in {cases}").format(cases=clauses(check.failures))
                if check.failures
                else _("the same in all {n} cases").format(n=check.cases),
            )
            for check in record.checks
        ]
        + [(_(name), _("not measured")) for name in OPTIONAL_CHECKS if name not in measured],
        _("Left alone, in FP32"): [
            (
                "cupy.sum",
                _("{total} for {n:,} terms; CPU orders that give the same: {orders}").format(
                    total=show(seen.cupy_sum), n=seen.terms, orders=matching or nothing
                ),
            ),
            (
                _("the CPU's orders"),
                listing(f"{order} {show(x)}" for order, x in seen.cpu_sums.items()),
            ),
            (
                _("cupy.sum's tree"),
                spaced(retold(seen.cupy_sum_verdict, *VERDICT_TEMPLATES)) + seen.cupy_sum_tree,
            ),
            (
                _("atomic adds"),
                _("different results in {runs} runs of one sum: {n}").format(
                    n=len(set(seen.atomic_sums)), runs=len(seen.atomic_sums)
                ),
            ),
            (
                _("batch size"),
                _(
                    "elements of one row, of {n}, that differ from a batch of 1, by batch "
                    "size: {counts}"
                ).format(n=seen.row_length, counts=batches),
            ),
            (
                "a × b + c",
                _("{fused} in one kernel, {unfused} in two").format(
                    fused=show(seen.fused), unfused=show(seen.unfused)
                ),
            ),
            (_("subnormals"), f"{brief(seen.subnormal)} × 1 = {brief(seen.subnormal_times_one)}"),
        ],
        _("Speed, with copies at {n} GB/s").format(
            n=brief(record.copy_bytes_per_second / 1e9, 4)
        ): [
            (
                retold(timing.name),
                _("GPU {gpu} ms, CPU {cpu} ms{share}; target {target}: {met}").format(
                    gpu=brief(1000 * timing.gpu_seconds, 4),
                    cpu=brief(1000 * timing.cpu_seconds, 5),
                    share=_(", {n:.0%} of copy bandwidth").format(n=timing.share_of_copy)
                    if timing.share_of_copy
                    else "",
                    target=retold(timing.target),
                    met=_("met") if timing.met else _("MISSED"),
                ),
            )
            for timing in record.timings
        ],
    }
