import re
import struct
from dataclasses import replace
from functools import cache
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import scipy.stats

from floatlab.experiments.oracles import packing, selection, sessions
from floatlab.experiments.oracles.decoding import DECODERS, Decoding
from floatlab.experiments.oracles.heads import blind_heads, pairings
from floatlab.experiments.oracles.ladder import LADDER_TESTS, LADDER_VERSIONS, count_mismatches
from floatlab.experiments.oracles.ladder import climb as climb_anew
from floatlab.experiments.oracles.programs import two_bit
from floatlab.experiments.oracles.round_trips import trips
from floatlab.experiments.oracles.rungs import RUNGS
from floatlab.experiments.oracles.sizes import Loading
from floatlab.mutation.versions import bug

DOC = Path(__file__).parents[2] / "docs" / "oracles.md"
climb = cache(climb_anew)


def test_the_two_bit_decoder_follows_its_definition_on_every_byte():
    expected = [[-0.25, 0, 0.25, 0.5][byte // 4**n % 4] for byte in range(256) for n in range(4)]
    assert two_bit.decode(bytes(range(256)), 0.25).tolist() == expected


@pytest.mark.parametrize("d", [1e-6, 0.1, 0.5, 1e6])
def test_without_the_minus_one_every_value_is_a_step_off_and_only_known_answers_see_it(d):
    assert Decoding("no-minus-one", d).steps_off == [1] * 16
    assert {name: list(Decoding(name, d).passed.values()) for name in DECODERS} == {
        "correct": [True, True, True],
        "no-minus-one": [True, True, False],
        "high-bits-first": [True, False, False],
        "no-mask": [False, False, False],
    }


@pytest.mark.parametrize("name", DECODERS)
def test_the_correlation_is_pearsons(name):
    decoding = Decoding(name, 0.3)
    expected = scipy.stats.pearsonr(decoding.actual, decoding.expected).statistic
    assert decoding.correlation == pytest.approx(expected)


def test_the_signed_codec_agrees_with_itself_and_is_128_codes_off_the_real_one():
    own, written, read = trips("both").values()
    assert own.stored == struct.pack("256b", *range(-128, 128))
    assert (own.right, written.errors, read.errors) == (256, [128] * 256, [128] * 256)
    assert (written.follow(5), read.follow(5)) == ((5, -123), (133, -123))


@pytest.mark.parametrize(
    ("signed", "passed"),
    [("encoder", [False, False, True]), ("decoder", [False, True, False]), ("neither", [True] * 3)],
)
def test_the_round_trip_fails_only_while_one_half_is_mended(signed, passed):
    assert [trip.passed for trip in trips(signed).values()] == passed


def test_two_packers_with_one_wrong_name_agree_and_both_drop_the_plane():
    whole = struct.pack("<2e4B2e4B", 0.1, -0.7, 3, 14, 1, 5, 0.3, -1.9, 9, 2, 6, 11)
    short = struct.pack("<e4Be4B", 0.1, 3, 14, 1, 5, 0.3, 9, 2, 6, 11)
    lost = float(np.float16(1.9))
    for names, outputs, passed, error in [
        (("mins", "mins"), (short, short), [True, False], lost),
        (("mins", "offsets"), (short, whole), [False, False], lost),
        (("offsets", "mins"), (whole, short), [False, False], lost),
        (("offsets", "offsets"), (whole, whole), [True, True], 0),
    ]:
        packed = packing.Packing(*names)
        assert (packed.outputs, [*packed.passed.values()], packed.error) == (outputs, passed, error)


def test_too_much_room_changes_no_output_and_the_shape_check_names_it():
    safe, right, unsafe = (Loading(heads, assumed=4) for heads in (1, 4, 5))
    assert [each.intact for each in (safe, right, unsafe)] == [True, True, False]
    assert re.search(r"attention_in .*\(12, 16, 12\).*\(12, 16, 48\) is required", safe.complaint)
    assert (safe.spare, right.complaint) == (12 * 16 * 36, None)
    assert "(12, 16, 60)" in unsafe.complaint


@pytest.mark.parametrize(
    ("format", "dtype", "k"),
    [("fp16", np.float16, 64), ("bf16", ml_dtypes.bfloat16, 256), ("fp32", np.float32, 1)],
)
def test_the_changed_choices_are_those_of_a_matrix_product_and_sets(format, dtype, k):
    queries, keys = selection.vectors()
    wide, narrow = queries @ keys.T, queries @ keys.astype(dtype).astype(float).T
    found = selection.select(format, k)
    for query, cut in enumerate(found["cuts"]):
        before, after = (set(np.argsort(scores[query])[-k:]) for scores in (wide, narrow))
        assert found["swapped"][query] == len(before - after)
        crossing = {c["key"] for c in cut if (c["ranks"][0] <= k) != (c["ranks"][1] <= k)}
        assert crossing == before ^ after
        assert {k, k + 1} <= {c["ranks"][0] for c in cut}
        assert [c["scores"][1] for c in cut] == pytest.approx(
            narrow[query, [c["key"] for c in cut]]
        )
    size = np.linalg.norm(wide)
    assert found["typical_move"] == pytest.approx(np.linalg.norm(narrow - wide) / size)


def test_fp16_keys_move_scores_by_about_two_to_the_minus_11_and_change_a_top_k():
    found = selection.select("fp16", 64)
    assert 2**-13 < found["typical_move"] < 2**-11 < found["largest_move"] < 2**-9
    assert any(found["swapped"])


def test_48_and_16_heads_agree_at_0_23_24_and_47():
    assert blind_heads(48, 16) == [0, 23, 24, 47]
    assert pairings(48, 16) == (np.arange(16).repeat(3).tolist(), list(range(16)) * 3)


def test_the_first_and_last_head_are_blind_at_every_size():
    for keys in range(2, 33):
        for group in range(2, 9):
            blind = blind_heads(keys * group, keys)
            assert (blind[0], blind[-1]) == (0, keys * group - 1)
            assert 1 not in blind


@pytest.mark.parametrize(
    ("relation", "ways", "settings", "blind"),
    [
        ("pages", sessions.paged, [1, 3, 4], 512),
        ("chunks", sessions.chunked, [(1,), (2, 7), (1, 2, 3, 4, 5, 6, 7)], ()),
        ("restore", sessions.restored, [1, 7], 0),
        ("drafts", sessions.drafted, [0, 3], None),
    ],
)
def test_a_relation_passes_the_engine_and_fails_its_mutant_on_any_case_that_reaches_the_bug(
    relation, ways, settings, blind
):
    for seed, setting in enumerate([*settings, blind], start=1):
        assert not any(ways("unchanged", seed, setting)["gaps"])
        assert any(ways(sessions.TARGETS[relation], seed, setting)["gaps"]) == (setting != blind)


def test_a_mutant_shows_from_the_first_token_that_needs_what_it_lost():
    differs = [gap > 0 for gap in sessions.chunked("memory-dropped", 0, (3, 6))["gaps"]]
    assert differs == [False] * 3 + [True] * 5
    assert sessions.chunk_numbers((3, 6)) == [1, 1, 1, 2, 2, 2, 3, 3]


def test_a_draft_has_one_wrong_guess_and_verifying_it_gives_the_greedy_text():
    drafted = sessions.drafted("unchanged", 0, 2)
    guesses = zip(drafted["draft"], drafted["greedy"][:4], strict=True)
    assert [guess == token for guess, token in guesses] == [True, True, False, True]
    assert drafted["verified"] == drafted["greedy"]


@pytest.mark.parametrize("order", ["reverse", "pairwise", "strided"])
def test_chunks_in_another_order_are_close_and_not_equal(order):
    correct, broken = (sessions.chunked(e, 0, (4,), order) for e in ("unchanged", "memory-dropped"))
    assert (any(correct["gaps"]), correct["close"], broken["close"]) == (True, True, False)


@pytest.mark.slow
def test_the_ladder_is_that_of_the_doc_and_passes_the_correct_versions():
    rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", DOC.read_text().split("## The ladder")[1], re.M)
    expected = {name: rung for rung, bugs in rows for name in re.findall("`(.*?)`", bugs)}
    expected |= {name: None for name in LADDER_VERSIONS if name.startswith("reordered")}
    assert {name: getattr(climb(name).first, "name", None) for name in LADDER_VERSIONS} == expected


def test_a_module_that_is_never_called_passes_its_own_test():
    failing = [climb("module-not-called").failing(rung) for rung in RUNGS]
    assert failing == [[], [], ["embedding", "first-layer"], ["diff-tolerant"], []]


def test_only_the_middle_heads_see_the_wrong_pairing():
    ends = climb("head-pairing")
    assert ends.failing(RUNGS[1]) == []
    assert replace(ends, heads="all").failing(RUNGS[1]) == ["all-heads"]


@pytest.mark.parametrize(
    ("test", "old", "new"),
    [
        ("sigmoid", "ops.exp(-x)", "ops.exp(x)"),
        ("softmax", "odds / total(odds)", "odds"),
        ("norm", "count=len(x)", "count=len(x) - 1"),
        ("rotation", "fl(a * cos) - fl(b * sin)", "fl(a * cos) + fl(b * sin)"),
        ("lookup", "recent + 1", "recent"),
    ],
)
def test_the_tests_that_no_listed_bug_fails_can_fail(test, old, new):
    style = next(style for style in LADDER_TESTS if style.name == test)
    assert count_mismatches(style, bug("planted", "", (old, new)), seed=0)["wrong"]
