"""The library's labels, and the texts of its cached results, in the current language."""

import json

from floatlab.compare.report import compare
from floatlab.compare.work import finish
from floatlab.experiments import calibration, outputs
from floatlab.experiments.converters import CONVERTERS
from floatlab.experiments.flips.traps import TRAPS
from floatlab.experiments.oracles.decoding import DECODERS
from floatlab.experiments.oracles.round_trips import CODECS
from floatlab.experiments.oracles.rungs import RUNGS
from floatlab.experiments.paired.simulated import HAZARDS
from floatlab.experiments.presets import PRESETS
from floatlab.experiments.scoring.bugs import BUGS
from floatlab.experiments.sweep import KINDS
from floatlab.floats.formats import FP32
from floatlab.floats.orders import ORDERS
from floatlab.mutation.contracts import CONTRACTS
from floatlab.mutation.styles import OUTCOMES, RELATIONS, STYLES
from floatlab.mutation.sweep import engine_mutants
from floatlab.mutation.versions import SESSION_BUGS, VERSIONS
from floatlab.timing.paired_report import SIDE_NAMES
from floatlab.timing.report import SPEEDUP_LABELS
from floatlab.timing.sins import SINS


def library_texts():
    def read(attribute, *tables):
        return [getattr(entry, attribute) for table in tables for entry in table.values()]

    tables = (KINDS, SINS, HAZARDS, SIDE_NAMES, SPEEDUP_LABELS, CONTRACTS, OUTCOMES)
    return {
        "orders": read("summary", ORDERS),
        "patches": read("summary", VERSIONS, SESSION_BUGS, DECODERS, CODECS, BUGS),
        "styles": read("summary", STYLES, RELATIONS),
        "labels": read("label", CONVERTERS, PRESETS, outputs.SAMPLES),
        "traps": [[t.title, t.lesson, t.fooled.label, t.bug.summary] for t in TRAPS.values()],
        "rungs": [[rung.title, *(test.summary for test in rung.tests)] for rung in RUNGS],
        "tables": [list(table.values()) for table in tables],
        "generated mutants": [mutant.summary for mutant in engine_mutants()],
        "calibration": list(calibration.measure(FP32, None, 16).buggy),
        "stories": [outputs.sample(name).story for name in outputs.SAMPLES],
        "report": json.dumps(finish(compare(outputs.sample("tail").request())).to_json()),
    }


if __name__ == "__main__":
    print(json.dumps(library_texts()))
