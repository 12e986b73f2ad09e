import math

import pytest

from floatlab.mutation import analysis
from floatlab.mutation.contracts import first_breach
from floatlab.mutation.patches import Mutant
from floatlab.mutation.runs import Setup
from floatlab.mutation.styles import RELATIONS, diff_tolerant, mutation_table
from floatlab.mutation.versions import FIRST_VERSIONS, VERSIONS

TESTS = ["smoke", "weak-unit", "strong-unit", "diff-exact", "diff-tolerant"]
PATTERN = {
    "reordered": [True, True, True, False, True],
    "weight-twice": [True, True, False, False, False],
    "skipped-expert": [True, False, False, False, False],
    "stale-input": [True, True, True, False, False],
}
TABLE = {version: dict(zip(TESTS, row, strict=True)) for version, row in PATTERN.items()}
REORDERED, BUGS = VERSIONS["reordered"], [v for v in VERSIONS.values() if v.is_bug]


@pytest.mark.parametrize("seed", [0, 1, 2, 777, 2**63])
@pytest.mark.parametrize("format", ["fp32", "fp16", "bf16"])
def test_the_table_has_its_pattern(format, seed):
    assert mutation_table(Setup.of(format, seed=seed)) == TABLE


def test_each_setting_moves_the_cell_that_it_should():
    assert mutation_table(Setup.of(order="forward"))["reordered"]["diff-exact"]
    assert not mutation_table(Setup.of(weak_weight=0.5))["weight-twice"]["weak-unit"]
    assert not mutation_table(Setup.of(rtol=0, atol=0))["reordered"]["diff-tolerant"]
    assert mutation_table(Setup.of(atol=10))["stale-input"]["diff-tolerant"]


def test_a_narrow_accumulator_does_not_fail_the_unit_tests():
    table = mutation_table(Setup.of("bf16", accumulator="e5m2"))
    assert [row["strong-unit"] for row in table.values()] == [True, False, False, True]


def test_a_new_tolerance_does_not_run_the_model_again():
    mutation_table(Setup.of())
    before = REORDERED.run.cache_info().misses
    mutation_table(Setup.of(rtol=0.5, atol=0.125, weak_weight=0.25))
    assert REORDERED.run.cache_info().misses == before


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.name)
def test_a_mutant_is_a_small_patch(bug):
    assert 1 <= sum(line.startswith("+") for line in bug.patch.diff) <= 3
    assert bug.module.Engine is not REORDERED.module.Engine


def test_a_patch_that_no_longer_fits_is_an_error():
    with pytest.raises(LookupError, match="no longer fits"):
        Mutant.edit("old", "", "some source", ("a line that is gone", ""))


def test_the_first_broken_layer_is_where_each_bug_can_first_act():
    setup = Setup.of()
    layers = [
        analysis.first_broken_layer(v, setup, setup.tolerances) for v in FIRST_VERSIONS.values()
    ]
    assert layers == [None, 0, 0, 1]


def test_the_window_has_exact_ends_and_shrinks_with_the_format():
    widths = []
    for format in ("fp32", "fp16", "bf16"):
        low, high = analysis.atol_window(Setup.of(format), rtol=0)
        for atol, works in [
            (math.nextafter(low, 0), False),
            (low, True),
            (math.nextafter(high, 0), True),
            (high, False),
        ]:
            setup = Setup.of(format, rtol=0, atol=atol)
            assert (
                all(diff_tolerant(v, setup).passed != v.is_bug for v in FIRST_VERSIONS.values())
                == works
            )
        widths.append(high / low)
    assert widths == sorted(widths, reverse=True)


@pytest.mark.parametrize("seed", [0, 99])
def test_only_the_restore_bug_survives_all_five_and_a_relation_kills_it(seed):
    setup = Setup.of(seed=seed)
    table = mutation_table(setup, VERSIONS.values())
    for name in table.keys() - TABLE.keys():
        like = TABLE["reordered" if name.startswith("reordered") else "stale-input"]
        assert table[name] == (dict.fromkeys(TESTS, True) if name == "restore-forgets" else like)
    assert not RELATIONS["restore"].run(VERSIONS["restore-forgets"], setup).passed


@pytest.mark.slow
def test_no_relation_fails_a_correct_version():
    correct = [version for version in VERSIONS.values() if not version.is_bug]
    table = mutation_table(Setup.of("bf16"), correct, RELATIONS.values())
    assert [list(row.values()) for row in table.values()] == [[True] * 4] * 3


def test_each_bug_first_breaks_the_operator_that_it_patches():
    assert {bug.name: str(first_breach(bug, Setup.of())) for bug in BUGS} == {
        "weight-twice": "layer 0, mix_experts",
        "skipped-expert": "layer 0, mix_experts",
        "stale-input": "layer 1, mix_experts",
        "head-pairing": "layer 0, recur",
        "rms-for-l2": "layer 0, recur",
        "frozen-position": "layer 3, attend",
        "decay-order": "layer 0, recur",
        "restore-forgets": "restore",
        "module-not-called": "embed",
        "activation-format": "layer 0, mix_experts",
    }
