"""What `floatlab timing` does, and prints."""

import sys
from dataclasses import asdict

from floatlab.cli.common import Arguments, print_json, print_table
from floatlab.errors import InputError
from floatlab.experiments.paired.decoder import model_sha256
from floatlab.experiments.paired.protocol import measure
from floatlab.floats.arrays import namespace_for
from floatlab.i18n import _
from floatlab.records import MAX_RECORD_BYTES, unused_path
from floatlab.saving import check_output, save
from floatlab.timing import PAIRS, paired_report
from floatlab.timing.conclusion import SIDES
from floatlab.timing.record import TimingRecord, read_timing_record
from floatlab.timing.sins import IN_THE_RUN, in_order


def run_timing(arguments: Arguments) -> int:
    record = _load(arguments) if arguments.load else _run(arguments)
    sins = frozenset([*arguments.sin, *record.reading_sins])
    claim = record.conclusion(sins)
    if arguments.json:
        judged = not claim.void and "minimum" not in sins
        claimed = {
            "claimed_ratio": None if claim.void else claim.ratio,
            "interval": claim.speedup.interval if judged else None,
            "sins": in_order(claim.sins),
        }
        print_json(claim.summary | claimed | {"record": asdict(record)})
    else:
        _print_report(record, sins)
    return int(claim.void)


def _run(arguments: Arguments) -> TimingRecord:
    xp, path = namespace_for(arguments.device), arguments.out or unused_path("floatlab-timing")
    check_output(path)
    pairs = PAIRS if arguments.pairs is None else arguments.pairs
    sins = frozenset(arguments.sin)
    record = measure(xp, sins, pairs).read_with(sins)
    path = arguments.out or unused_path("floatlab-timing")  # another run may have ended meanwhile
    save(path, record.to_json())
    print(_("Saved {path}").format(path=path), file=sys.stderr)
    return record


def _load(arguments: Arguments) -> TimingRecord:
    needing_a_run = [f"--sin {sin}" for sin in arguments.sin if sin in IN_THE_RUN]
    needing_a_run += [f"--{name}" for name in ("out", "pairs") if getattr(arguments, name)]
    needing_a_run += ["--device gpu"] * (arguments.device == "gpu")
    if needing_a_run:
        message = _("{option} needs a new run, so it cannot go with --load")
        raise InputError(message.format(option=needing_a_run[0]))
    with arguments.load.open(encoding="utf-8") as file:
        record, summary_is_true = read_timing_record(file.read(MAX_RECORD_BYTES + 1))
    if not summary_is_true:
        print(_(paired_report.UNTRUE_SUMMARY), file=sys.stderr)
    return record


def _print_report(record: TimingRecord, sins: frozenset[str]) -> None:
    plain, claim = record.conclusion(), record.conclusion(sins)
    print(
        paired_report.provenance(record),
        *paired_report.circumstances(record, model_sha256()),
        sep="\n",
        end="\n\n",
    )
    print_table(paired_report.pair_rows(claim))
    print()
    medians = zip(*(claim.by_step(side)[1] for side in SIDES), strict=True)
    print_table(
        [
            [_("Median, ms"), *paired_report.SIDE_NAMES.values()],
            *(
                [
                    _("step {n}").format(n=step) if step else _("prefill"),
                    *map(paired_report.ms, times),
                ]
                for step, times in enumerate(medians)
            ),
        ]
    )
    print("", *paired_report.order_sentences(claim), _(paired_report.NOT_MEASURED), "", sep="\n")
    print_table(paired_report.claim_rows([plain] if claim.sins == plain.sins else [plain, claim]))
    print("", paired_report.claim_headline(claim), *paired_report.sin_sentences(claim), sep="\n")
