"""The reader and the queue of scoring/: python tests/benchmarks/scoring.py

No library reads these responses into a decision, so the yardstick is parsing the JSON alone.
"""

import json

from floatlab.experiments.scoring.queueing import Server, simulate
from floatlab.experiments.scoring.reader import decide
from floatlab.experiments.scoring.recordings import recording
from floatlab.floats.text import brief
from floatlab.stats.timing import median_seconds


def times(response, labels):
    text = json.dumps(response)
    parsed = json.loads(text)
    rivals = {
        "parsed": lambda: decide(parsed, labels),
        "text": lambda: decide(text, labels),
        "json": lambda: json.loads(text),
    }
    return " | ".join(
        f"{float(brief(1000 * seconds, 2)):g}" for seconds in median_seconds(rivals).values()
    )


reply = recording().replies[0][0]
long = reply.response()
long["choices"][0]["logprobs"]["content"] *= 4096
vocabulary = {f"t{n}": -5 - n / 1e4 for n in range(150_000)}

print("| Response | From a dict, ms | From text | `json.loads` alone |\n|---|---|---|---|")
print(f"| 1 token, top 20 | {times(reply.response(), reply.labels)} |")
print(f"| 4,096 tokens, top 20 | {times(long, reply.labels)} |")
print(f"| 150,000 candidates, 1,000 labels | {times(vocabulary, list(vocabulary)[:1000])} |")
(seconds,) = median_seconds({"queue": lambda: simulate(1, Server())}).values()
print(f"\nOne run of the queue takes {1000 * seconds:.2g} ms with one client, its slowest case.")
