"""A seeded random walk over the controls. `FLOATLAB_WALKS=6` adds five long ones on each page."""

import json
import os
import re

import pytest

from floatlab.apps import MODEL_PAGES, PAGES
from floatlab.apps.kit import uploads
from samples import RECORD
from sandboxed import run_sandbox
from walk import Chooser, Visit, controls_of, prerendered

# What no link carries: sweeps, measurements, files and earlier drafts.
OFF_THE_LINK = {
    "bits": {"exhaustive"},
    "formula": {"earlier_drafts", "advice"},
    "hardware": {"measured"},
    "mutants": {"kill_matrix", "editor", "own_results"},
    "timing": {"settings", "race", "steps", "order_effect", "records"},
    "compare": {"save"},
}


def event_for(control, text):
    if control.kind == "bytes":
        (uploads.folder / "1").write_text(text)
        return json.dumps([{"name": "values.txt", "size": len(text), "id": "1"}])
    return json.dumps(RECORD) if control.kind == "file" and text == "{}" else text


def differing(figures, others):
    return {name for name in figures if figures[name] != others[name]}


def with_formulas_run(visit):
    """The settled figures. On formula/, the texts that the walk typed are run first."""
    if visit.name == "formula":
        visit.send("trust", "")
        visit.send("retry", "")
        visit.settle()
        if "formulas.readings" in str(visit.page.status["sandbox_job"]):
            run_sandbox(visit.page)
    return visit.settle()


def check(visit):
    figures, page = with_formulas_run(visit), visit.page
    assert differing(figures, visit.redrawn()) == set(), "stale"
    if not (page.state.refused or any(getattr(page.state, "files", {}).values())):
        reopened = Visit(visit.name, page.state.link)
        assert reopened.page.state.notices == []
        if edits := page._snippets.edits:  # no link carries the editors of "Run and edit"
            edits.clear()
            figures = visit.redrawn()
        others = with_formulas_run(reopened)
        assert differing(figures, others) <= OFF_THE_LINK.get(visit.name, set()), page.state.link


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("FLOATLAB_WALKS", "1"))))
@pytest.mark.parametrize("name", PAGES)
def test_a_walk_meets_no_fault_stuck_page_or_stale_figure(
    name, seed, caplog, monkeypatch, tmp_path
):
    monkeypatch.setattr(uploads, "folder", tmp_path)
    visit, chooser = Visit(name), Chooser(seed)
    length = 128 if seed else 12 if name in MODEL_PAGES else 64
    for step in range(1, 1 + length):
        control, text = chooser.next(controls_of(name, visit.figures))
        print(control.name, repr(text[:200]))  # the way to a failure
        visit.send(control.name, event_for(control, text))
        visit.work(steps=chooser.random.choice([0, 1, 3, 20]))
        if visit.page.state.refused and chooser.random.random() < 0.7:
            for field in list(visit.page.state.refused):
                visit.send(field, visit.page.state.texts.get(field, ""))
        if step % 16 == 0 or step == length or (seed and chooser.random.random() < 0.3):
            check(visit)
        assert caplog.records == []


@pytest.mark.parametrize("name", PAGES)
def test_every_plot_is_told_in_words_or_has_a_table(name):
    for figure, markup in prerendered(name).items():
        for label, rest in re.findall(r'role="img" aria-label="([^"]*)"(?=(.*))', markup, re.S):
            own = rest.split('role="img"')[0]
            told = '<ul class="unseen">' in own or "<table" in own or re.search(r"\d", label)
            assert told or "Not measured yet" in own, (figure, label)
