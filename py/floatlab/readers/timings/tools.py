"""The JSON that hyperfine, pytest-benchmark and llama-bench write."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.floats.arrays import Array
from floatlab.floats.text import MAX_TERMS
from floatlab.i18n import _
from floatlab.readers.timings.series import SECONDS, TOKEN_RATE, Series, unit_named

_LLAMA_RESULTS = re.compile(r"(avg|stddev|samples)_.*|test_time|n_prompt|n_gen|n_depth")


def from_tool(data: Any) -> Iterator[Series]:
    """Read one tool's parsed JSON. Raises LookupError, TypeError or AttributeError for others."""
    if "results" in data:
        return map(_from_hyperfine, data["results"])
    if "benchmarks" in data:
        return map(_from_pytest_benchmark, data["benchmarks"])
    return _from_llama_bench(data if isinstance(data, list) else [data])


def _from_hyperfine(result: dict[str, Any]) -> Series:
    # Before 2.0, a --command-name took the command's place, and the runs were plain seconds.
    name = str(result.get("name") or result["command"])
    if "measurements" in result:
        runs = result["measurements"]
        codes = [run["exit_code"] for run in runs if "exit_code" in run]
        clocks = [run["time_wall_clock"] for run in runs]
        times = _samples([clock["value"] for clock in clocks], name)
        sizes = {unit: SECONDS[unit_named(unit)] for unit in {clock["unit"] for clock in clocks}}
        times *= [sizes[clock["unit"]] for clock in clocks]
    else:
        times, codes = _samples(result["times"], name), result.get("exit_codes", ())
    return Series(times, "s", name, exit_codes=frozenset(map(str, codes)))


def _from_pytest_benchmark(result: dict[str, Any]) -> Series:
    if "data" not in result["stats"]:
        message = _(
            "this file has a summary but not the runs: save it with --benchmark-json, "
            "or add --benchmark-save-data"
        )
        raise InputError(message)
    name = str(result.get("fullname") or result["name"])
    return Series(_samples(result["stats"]["data"], name), "s", name)  # already per iteration


def _from_llama_bench(results: list[dict[str, Any]]) -> Iterator[Series]:
    """Name each series as llama-bench's table does, with the settings that vary in the file."""
    swept = [
        key
        for key, value in list(results[0].items())[:200]
        if not _LLAMA_RESULTS.fullmatch(key) and any(other.get(key) != value for other in results)
    ]
    for result in results:
        parts = {"pp": "n_prompt", "tg": "n_gen"}
        job = "+".join(f"{kind}{result[key]}" for kind, key in parts.items() if result.get(key))
        job += f" @ d{result['n_depth']}" if result.get("n_depth") else ""
        name = " ".join([job, *(f"{key}={result.get(key)}" for key in swept)]).strip()
        yield Series(_samples(result["samples_ts"], name), TOKEN_RATE, name, job)


def _samples(data: Sequence[object], name: str) -> Array:
    try:
        if not 0 < len(data) <= MAX_TERMS or not set(map(type, data)) <= {int, float}:
            raise TypeError
        return np.array(data, dtype=np.float64)
    except (TypeError, OverflowError):
        message = _("the runs of {name} are not a list of 1 to {most:,} numbers")
        raise InputError(message.format(name=quoted(name), most=MAX_TERMS)) from None
