"""Files as the timing tools write them, cut to the fields that matter. The numbers are made up."""

import json

MODEL_SHA256 = "eb60228bdec65835fb9c6cecfd6526db08dbc3919c7a166038b87f6b9b19f9b7"


def hyperfine(**commands):
    results = [
        {"command": name, "mean": 9.9, "times": times, "exit_codes": [0] * len(times)}
        for name, times in commands.items()
    ]
    return json.dumps({"results": results}, indent=2)


def hyperfine_2(times, unit="second", exit_code=0, **names):
    runs = [
        {
            "time_wall_clock": {"value": time, "unit": unit},
            "time_cpu": {"value": 0.001, "unit": "second"},
            "exit_code": exit_code,
        }
        for time in times
    ]
    result = {"command": "./run", **names, "measurements": runs}
    return json.dumps({"schema_version": 2, "results": [result]})


def llama_test(rates, prompt=0, generated=128, **settings):
    job = {"n_threads": 8, "n_prompt": prompt, "n_gen": generated, "n_depth": 0}
    return job | settings | {"test_time": str(rates), "avg_ts": rates[0], "samples_ts": rates}


def pair(place, uncached, cached):
    """A total of 17 laps, given in 1024ths of a second a lap so that the sums are exact."""
    return {
        "warm_up": place < 2,
        "first": "cached" if place % 2 else "uncached",
        "uncached": [uncached / 1024] * 17,
        "cached": [cached / 1024] * 17,
        "logit_gap": 1e-15,
    }


# Format 1 of the timing record. It must always open.
UNCACHED = [60, 30, 12, 11, 12, 13, 12, 10, 14, 12, 12]
CACHED = [9, 8, 6, 6, 7, 6, 24, 6, 4, 5, 6]
RECORD = {
    "floatlab_timing_record": 1,
    "summary": {
        "void": False,
        "median_ratio": 2.0,
        "ratio_range": [0.5, 3.5],
        "beyond_noise": True,
        "uncached": {"min": 170 / 1024, "median": 204 / 1024, "max": 238 / 1024},
        "cached": {"min": 68 / 1024, "median": 102 / 1024, "max": 408 / 1024},
    },
    "date": "2030-01-02T03:04:05+00:00",
    "device": "<b>A made-up machine</b>",
    "versions": {"floatlab": "0.1.0"},
    "model_sha256": MODEL_SHA256,
    "clock_tick": 0.0001,
    "repeats": 4,
    "sins": [],
    "pairs": [
        pair(place, *times) for place, times in enumerate(zip(UNCACHED, CACHED, strict=True))
    ],
}
