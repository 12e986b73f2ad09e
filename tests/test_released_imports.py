"""What a released manual, a page's "The code" or a saved engine imports stays where it is."""

from importlib import import_module

import pytest

RELEASED = {
    "floatlab": "assert_close isclose matmul ordered_sum recover_tree round_to ulp_distance",
    "floatlab.cli": "main",
    "floatlab.compare.logits": "LogitsTally compare_logits",
    "floatlab.compare.logits_verdict": "second_opinion",
    "floatlab.compare.report": "compare",
    "floatlab.compare.work": "finish",
    "floatlab.errors": "InputError",
    "floatlab.experiments.calibration": "measure",
    "floatlab.experiments.converters": "CONVERTERS",
    "floatlab.experiments.flips.contenders": "Contender",
    "floatlab.experiments.flips.forced": "teacher_forced",
    "floatlab.experiments.flips.free": "free_running",
    "floatlab.experiments.flips.near_tie": "NearTie",
    "floatlab.experiments.flips.traps": "TRAPS",
    "floatlab.experiments.formulas.inputs": "read_inputs",
    "floatlab.experiments.inspector": "read_typed store",
    "floatlab.experiments.kernels": "lanes_for multiply_add one_row",
    "floatlab.experiments.oracles.decoding": "Decoding",
    "floatlab.experiments.oracles.heads": "blind_heads",
    "floatlab.experiments.oracles.ladder": "RUNGS climb",
    "floatlab.experiments.oracles.packing": "Packing",
    "floatlab.experiments.oracles.round_trips": "trips",
    "floatlab.experiments.oracles.selection": "select",
    "floatlab.experiments.oracles.sessions": "chunked drafted paged restored",
    "floatlab.experiments.oracles.sizes": "Loading",
    "floatlab.experiments.outputs": "sample",
    "floatlab.experiments.paired.decoder": "Decoder",
    "floatlab.experiments.paired.protocol": "measure",
    "floatlab.experiments.paired.simulated": "simulate",
    "floatlab.experiments.presets": "preset_terms random_terms",
    "floatlab.experiments.sampling": "Server draw latency meets_tail tally",
    "floatlab.experiments.scoring.bugs": "BUGS SOURCE TESTS run",
    "floatlab.experiments.scoring.judging": "Tally accuracy agreement confident flips gap",
    "floatlab.experiments.scoring.queueing": "Server littles_law_ms simulate",
    "floatlab.experiments.scoring.reader": "NoLabelError decide",
    "floatlab.experiments.sums": "relative_error",
    "floatlab.experiments.sweep": "sample sweep",
    "floatlab.floats.arithmetic": "Arithmetic",
    "floatlab.floats.arrays": "Array to_host",
    "floatlab.floats.formats": "BF16 FORMATS FP16",
    "floatlab.floats.spacing": "step_near",
    "floatlab.floats.summation": "Summation",
    "floatlab.floats.text": "parse_numbers",
    "floatlab.model.engine": "Engine",
    "floatlab.model.generation": "greedy sample",
    "floatlab.model.session": "Session",
    "floatlab.model.text": "decode encode",
    "floatlab.model.weights": (
        "check_shapes seeded_weights trained_weights Weights ATTENTION_EVERY CHOSEN_EXPERTS "
        "HEAD_SIZE KEY_HEADS LAYERS NGRAM NGRAM_ROWS VALUE_HEADS VOCABULARY WIDTH"
    ),
    "floatlab.mutation.analysis": "atol_window",
    "floatlab.mutation.project": "mutate",
    "floatlab.mutation.relations": "chunks drafts pages restore",
    "floatlab.mutation.runner": "kill_matrix",
    "floatlab.mutation.runs": "Setup",
    "floatlab.mutation.styles": "RELATIONS STYLES",
    "floatlab.mutation.sweep": "sweep_engine",
    "floatlab.mutation.versions": "FIRST_VERSIONS VERSIONS",
    "floatlab.readers.lists": "read_numbers",
    "floatlab.stats.percentiles": "percentile",
    "floatlab.stats.speedup": "Speedup",
    "floatlab.stats.timing": "laps sample_seconds",
}


@pytest.mark.parametrize("module", RELEASED)
def test_a_released_import_still_works(module):
    imported = import_module(module)
    assert [name for name in RELEASED[module].split() if not hasattr(imported, name)] == []
