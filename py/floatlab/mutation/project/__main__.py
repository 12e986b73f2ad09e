"""Takes a job as JSON on standard input, and answers with a line of JSON for each mutant."""

import gc
import json
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple
from functools import partial
from typing import Any

from floatlab.errors import InputError
from floatlab.i18n import _
from floatlab.mutation.project import forks
from floatlab.mutation.project.campaign import Campaign
from floatlab.mutation.project.suite import Suite

job = json.load(sys.stdin)
campaign = Campaign(job)
answers = os.fdopen(os.dup(1), "w", buffering=1)


def answer(**fields: object) -> None:
    try:
        print(json.dumps(fields), file=answers)
    except BrokenPipeError:  # the caller is gone
        os.killpg(0, signal.SIGTERM)


def call(method: str, argument: Any) -> Any:
    return getattr(campaign, method)(argument)


def in_parallel(method: Callable[[Any], Any], arguments: Iterable[Any]) -> Iterator[Any]:
    """The workers are forks, so each has the campaign as it is now."""
    shares_files = not all(path.is_dir() for path in campaign.writes)
    processes = 1 if shares_files else job["processes"]
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
        yield from pool.map(partial(call, method.__name__), arguments)


def conduct(suite: Suite) -> None:
    forks.limit_time(0)
    try:
        campaign.check(suite)
        gc.freeze()  # so that no fork's collector touches, and copies, all that is loaded
        campaign.learn(in_parallel(campaign.observe, ([name] for name in campaign.habits)))
        campaign.check_fresh_import()
    except InputError as error:
        return answer(refused=str(error))
    answer(tests=list(campaign.habits))
    for outcomes in in_parallel(campaign.judge, job["edits"]):
        answer(outcomes={name: astuple(outcome) for name, outcome in outcomes.items()})


def too_slow(*arguments: object) -> None:
    answer(refused=_("importing the tests took longer than the timeout"))


for stream in (1, 2):  # whatever the tests print
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
signal.signal(signal.SIGALRM, too_slow)
forks.limit_time(max(job["timeout"], 10))
suite = Suite(job["path"], conduct)
suite.start(job["tests"])
reason = suite.broken.message if suite.broken else _("see what pytest alone says")
answer(refused=_("the tests could not be run: {reason}").format(reason=reason))
