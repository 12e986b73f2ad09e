"""Two versions of the model, against the engine run plainly."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from floatlab.compare.logits_verdict import second_opinion
from floatlab.compare.measure.logits import Noise, errors_before_rerouting
from floatlab.errors import InputError
from floatlab.experiments.flips import contenders, forced, free
from floatlab.experiments.flips.contenders import Contender, narrowest
from floatlab.experiments.flips.forced import teacher_forced, teacher_forced_steps
from floatlab.experiments.flips.near_tie import NearTie
from floatlab.experiments.flips.traps import TEXT, TRAPS
from floatlab.model.generation import greedy
from floatlab.model.text import HELD_OUT, decode, encode
from floatlab.model.weights import trained_weights

FP32, BF16, BUG = Contender.of(), Contender.of(format="bf16"), Contender.of("weight-twice")


@pytest.mark.parametrize(
    ("tie", "is_small", "can_flip"),
    [
        (NearTie.of(1.0, 0.99999, 0.00002), True, True),
        (NearTie.of(10, 0, 0.0002), True, False),
        (NearTie.of(20.01, 20.05, 0), True, False),
        (NearTie.of(20.01, 20.05, 0, "bf16"), True, True),
        (NearTie.of(20.05, 20.01, 0, "bf16"), True, False),
        (NearTie.of(20.01, 20.05, 0.02), True, True),
        (NearTie.of(19.75, 20.25, 0.125), False, False),
    ],
)
def test_a_small_error_and_the_same_token_are_separate_questions(tie, is_small, can_flip):
    assert (tie.is_small, tie.can_flip) == (is_small, can_flip)


def test_teacher_forcing_in_chunks_gives_what_one_plain_pass_gives():
    tokens = encode(TEXT[:100])
    a, b = (side.engine().feed(tokens[:-1]) for side in (BUG, FP32))
    *earlier, whole = teacher_forced_steps(BUG, FP32, TEXT[:100])
    report = whole.report
    assert [each.report.rows for each in earlier] == [64]
    assert (whole.actual == a.logits).all()
    assert report.flips == (a.logits.argmax(1) != b.logits.argmax(1)).sum() > 0
    losses = -special.log_softmax(b.logits.astype(float), 1)[np.arange(99), tokens[1:]]
    assert report.perplexity.expected == pytest.approx(np.exp(losses.mean()))
    pairs = zip(a.routes.reshape(-1, 2).tolist(), b.routes.reshape(-1, 2).tolist(), strict=True)
    assert report.routes.changed == sum(set(x) != set(y) for x, y in pairs)

    position = report.positions.flipped.argmax()
    listed = {each.token: each.actual for each in whole.candidates(position)}
    best = a.logits[position].argmax()
    assert listed[best] == pytest.approx(special.softmax(a.logits[position]).max())
    assert next(iter(listed)) == b.logits[position].argmax() != best


def test_a_side_that_has_not_changed_is_not_run_again():
    teacher_forced(BUG, FP32, "once only")
    before = forced._cached_pass.cache_info().misses
    teacher_forced(Contender.of(order="reverse"), Contender.of(), "once only")
    assert forced._cached_pass.cache_info().misses == before + 1


@pytest.mark.parametrize("text", ["a", "a" * 514])
def test_a_text_that_does_not_fit_is_refused(text):
    with pytest.raises(InputError, match="from 2 to 513"):
        teacher_forced(FP32, FP32, text)


def test_free_running_stops_a_while_after_the_first_difference(monkeypatch):
    monkeypatch.setattr(free, "_TOKENS_AFTER_DIFFERENCE", 5)
    broken = Contender.of("rms-for-l2")
    race = free.free_running(broken, FP32, "It was ")
    at = race.first_difference.step
    texts = [decode(greedy(side.engine(), encode("It was "), at + 6)) for side in (broken, FP32)]
    assert [race.actual, race.expected] == texts
    assert texts[0][:at] == texts[1][:at]
    assert texts[0][at] != texts[1][at]
    assert 0 <= race.first_difference.margin <= 2 * race.first_difference.error


def test_the_dice_sample_the_softmax():
    logits = np.array([1.0, 0.5, 0, -1])
    picks = (logits + free._gumbel_noise(0).reshape(-1, 4)).argmax(axis=1)
    wanted = special.softmax(logits / free.TEMPERATURE) * len(picks)
    assert stats.chisquare(np.bincount(picks), wanted).pvalue > 0.001


def test_the_yardstick_is_the_narrowest_format_that_either_side_stores_or_adds_in():
    assert narrowest(FP32, Contender.of(format="fp16", accumulator="fp32")).name == "fp16"
    assert narrowest(Contender.of(accumulator="bf16"), Contender.of(format="fp16")).name == "bf16"


@pytest.mark.parametrize(
    ("version", "order", "answer"),
    [
        ("unchanged", "pairwise", "rounding"),
        ("reordered-norm", "forward", "rounding"),
        ("activation-format", "forward", "bug"),
        ("frozen-position", "forward", "bug"),
        ("restore-forgets", "forward", "cannot tell"),
    ],
)
def test_the_verdict_in_fp32(version, order, answer):
    report = teacher_forced(Contender.of(version, order=order), FP32, HELD_OUT["code"][:65]).report
    assert report.verdict.answer == answer


def test_a_jump_in_the_error_is_a_bug_if_a_layer_is_far_off_before_any_expert_changes():
    report = teacher_forced(Contender.of("memory-dropped"), FP32, HELD_OUT["prose"][:257]).report
    assert report.verdict.answer == "bug"
    # The second chunk starts there, and the first layer has a memory.
    assert "At position 64, layer 0 is off" in " ".join(report.verdict.evidence)
    assert replace(report, layer_errors=None).verdict.answer == "cannot tell"


def test_an_expert_that_rounding_changed_is_not_called_a_bug():
    correct = Contender.of("reordered-norm", order="pairwise")
    report = teacher_forced(correct, FP32, HELD_OUT["code"][12:205]).report
    assert (report.routes.changed, Noise(report).steps.max() > 100_000) == (1, True)
    assert report.verdict.answer == "cannot tell"


@pytest.mark.parametrize("layer", [0, 5, 40])
def test_nor_are_many_in_a_model_with_two_experts_that_nearly_tie(layer, monkeypatch):
    weights = dict(trained_weights(FP32.summation.format))
    router = weights["router"] = weights["router"].copy()
    router[layer, :, 1] = router[layer, :, 0] * (1 + 1e-7 * np.resize([1, -1], router.shape[1]))
    monkeypatch.setattr(contenders, "trained_weights", lambda format, xp: weights)
    monkeypatch.setattr(forced, "_cached_pass", forced._ForcedPass)
    report = teacher_forced(Contender.of(order="pairwise"), FP32, HELD_OUT["prose"][:129]).report
    assert (report.routes.changed > 1, Noise(report).usual_steps > 400) == (True, True)
    assert report.verdict.answer == "cannot tell"


def test_a_changed_route_excuses_its_own_layer_and_position_and_those_after_both():
    expected, routes = np.full((3, 4, 2), -3.0), np.tile([0, 1], (3, 4, 1))
    other = routes.copy()
    other[0, 0], other[1, 2] = [1, 0], [0, 2]  # the same experts, and then another
    errors = errors_before_rerouting(expected + 0.5, expected, other, routes)
    assert errors.tolist() == [[0.25] * 4, [0.25, 0.25, 0, 0], [0.25, 0.25, 0, 0]]


@pytest.mark.parametrize(
    ("version", "answer"), [("activation-format", "bug"), ("reordered-norm", "rounding")]
)
def test_bf16_hides_a_small_bug_and_a_rerun_in_fp32_tells_it_from_noise(version, answer):
    actual, text = Contender.of(version, "bf16"), HELD_OUT["code"][:65]
    report = teacher_forced(actual, BF16, text).report
    assert report.verdict.answer == "cannot tell"
    rerun = teacher_forced(actual.in_fp32(), FP32, text).report
    assert second_opinion(report, rerun).answer == answer


@pytest.mark.parametrize("name", TRAPS)
def test_every_trap_fools_its_metric_and_not_its_witness(name):
    trap = TRAPS[name]
    harmless, bug = trap.values()
    assert trap.fooled.prefers(bug[0], harmless[0])
    assert trap.witness.prefers(harmless[1], bug[1])
