"""Timings from hyperfine, pytest-benchmark or llama-bench, or from a plain list."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from floatlab.errors import InputError, quoted
from floatlab.experiments.timings.lists import read_list
from floatlab.experiments.timings.series import TOKEN_RATE, Series, printable
from floatlab.floats.arrays import Array
from floatlab.floats.text import MOST_TERMS
from floatlab.i18n import _
from floatlab.jsontext import load_json

MOST_BYTES = 100_000_000
MOST_BENCHMARKS = 10_000
LLAMA_RESULTS = re.compile(r"(avg|stddev|samples)_.*|test_time|n_prompt|n_gen|n_depth")


def read_timings(text: str) -> list[Series]:
    """Every benchmark in the text, each with a name of its own. Blank text has none."""
    if len(text.encode(errors="replace")) > MOST_BYTES:
        raise InputError(_("timings are at most {n:,} bytes").format(n=MOST_BYTES))
    text = re.sub(r"(?m)^```.*", "", text.lstrip("\ufeff")).strip()  # as copied from Markdown
    if "{" not in text:
        return [read_list(text)] if text else []
    try:
        found = list(from_tool(parse_json(text)))
    except (KeyError, TypeError, AttributeError):
        message = _("this JSON is not as hyperfine, pytest-benchmark or llama-bench writes it")
        raise InputError(message) from None
    if not 0 < len(found) <= MOST_BENCHMARKS:
        message = _("the file holds {n:,} benchmarks, and from 1 to {most:,} can be read")
        raise InputError(message.format(n=len(found), most=MOST_BENCHMARKS))
    return list(told_apart(found))


def parse_json(text: str) -> Any:
    """One value, or a list of the objects in JSON Lines."""
    lines = [line for line in text.splitlines() if line.strip()]
    one_a_line = len(lines) > 1 and all(line[0] + line.rstrip()[-1] == "{}" for line in lines)
    try:
        return list(map(load_json, lines)) if one_a_line else load_json(text)
    except ValueError as error:
        raise InputError(_("this is not JSON: {reason}").format(reason=error)) from None


def from_tool(data: Any) -> Iterator[Series]:
    if "results" in data:  # hyperfine
        for result in data["results"]:
            name, codes = str(result["command"]), map(str, result.get("exit_codes", ()))
            yield Series(samples(result["times"], name), "s", name, exit_codes=frozenset(codes))
    elif "benchmarks" in data:  # pytest-benchmark, whose data is already per iteration
        for result in data["benchmarks"]:
            if "data" not in result["stats"]:
                message = _(
                    "this file has a summary but not the runs: save it with --benchmark-json, "
                    "or add --benchmark-save-data"
                )
                raise InputError(message)
            name = str(result.get("fullname") or result["name"])
            yield Series(samples(result["stats"]["data"], name), "s", name)
    else:
        yield from from_llama_bench(data if isinstance(data, list) else [data])


def from_llama_bench(results: list[dict[str, Any]]) -> Iterator[Series]:
    """Named as llama-bench's own table names them, with whatever settings vary in the file."""
    swept = [
        key
        for key, value in list(results[0].items())[:200]
        if not LLAMA_RESULTS.fullmatch(key) and any(other.get(key) != value for other in results)
    ]
    for result in results:
        parts = {"pp": "n_prompt", "tg": "n_gen"}
        job = "+".join(f"{kind}{result[key]}" for kind, key in parts.items() if result.get(key))
        job += f" @ d{result['n_depth']}" if result.get("n_depth") else ""
        name = " ".join([job, *(f"{key}={result.get(key)}" for key in swept)]).strip()
        yield Series(samples(result["samples_ts"], name), TOKEN_RATE, name, job)


def samples(data: Any, name: str) -> Array:
    try:
        if not 0 < len(data) <= MOST_TERMS or not set(map(type, data)) <= {int, float}:
            raise TypeError
        return np.array(data, dtype=np.float64)
    except (TypeError, OverflowError):
        message = _("the runs of {name} are not a list of 1 to {most:,} numbers")
        raise InputError(message.format(name=quoted(name), most=MOST_TERMS)) from None


def told_apart(found: list[Series]) -> Iterator[Series]:
    """A command that was run twice is "make", and then "make #2"."""
    seen: Counter[str] = Counter()
    for series in found:
        name = printable(series.name)
        seen[name] += 1
        yield replace(series, name=name if seen[name] == 1 else f"{name} #{seen[name]}")
