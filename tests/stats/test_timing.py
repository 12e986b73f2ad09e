from floatlab.stats import timing


def test_rivals_take_turns_and_a_slow_first_call_does_not_count(monkeypatch):
    clock, calls = [0.0], []
    monkeypatch.setattr(timing.time, "perf_counter", lambda: clock[0])

    def rival(name, cost):
        def run():
            clock[0] += cost if name in calls else 64
            calls.append(name)

        return run

    medians = timing.median_seconds({"a": rival("a", 0.5), "b": rival("b", 2)}, rounds=3)
    assert medians == {"a": 0.5, "b": 2}
    assert "".join(calls[2:]) == "abbaab"
