import itertools

import pytest

from floatlab.stats import timing


def test_rivals_take_turns_and_a_slow_first_call_does_not_count(monkeypatch):
    clock, calls = [0.0], []
    monkeypatch.setattr(timing, "perf_counter", lambda: clock[0])

    def rival(name, cost):
        def run():
            clock[0] += cost if name in calls else 64
            calls.append(name)

        return run

    medians = timing.median_seconds({"a": rival("a", 0.5), "b": rival("b", 2)}, rounds=3)
    assert medians == {"a": 0.5, "b": 2}
    assert "".join(calls[2:]) == "abbaab"


def test_a_quick_job_is_repeated_until_a_coarse_clock_can_see_it(monkeypatch):
    calls = []
    monkeypatch.setattr(timing, "perf_counter", lambda: len(calls) * 30 // 1000 / 1000)
    samples = timing.sample_seconds({"30 µs": lambda: calls.append(0)}, rounds=4)
    assert samples == {"30 µs": [pytest.approx(30e-6, rel=0.02)] * 4}


def test_laps_leave_no_time_out(monkeypatch):
    monkeypatch.setattr(timing, "perf_counter", iter([10, 11, 11, 15]).__next__)
    assert timing.laps("abc") == ([1, 0, 4], ["a", "b", "c"])


def test_the_tick_is_the_smallest_step_even_if_some_are_missed(monkeypatch):
    readings = itertools.chain([0, 0, 0, 8], (8 + n // 7 * 2 for n in itertools.count()))
    monkeypatch.setattr(timing, "perf_counter", readings.__next__)
    assert timing.clock_tick() == 2
