"""The worker's side of the book, and the answers to presets, without a browser."""

import asyncio
import gc
import json
import re
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from floatlab.apps import PAGES, page_class
from floatlab.apps.kit import previews
from floatlab.apps.kit.worker import Book
from samples import RECORD


def test_a_page_that_was_left_is_let_go():
    async def read_the_book():
        book, left = Book(lambda message: None), []
        for visit, name in enumerate(PAGES):
            book.open(name, "en", visit, drawn=True)
            left += [weakref.ref(book.page), weakref.ref(book.document.roots[0])]
        book.open("home", "en", len(PAGES), drawn=False)
        await asyncio.sleep(0.3)
        gc.collect()
        return [each() for each in left if each()]

    with ThreadPoolExecutor() as thread:  # Playwright may have this thread's event loop
        assert thread.submit(asyncio.run, read_the_book()).result() == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["order", "tolerance"])
def test_a_run_of_presets_is_previewed_as_the_page_would_draw_it(name):
    answers, page, link = previews.answers(page_class(name)), page_class(name)(), ""
    default, visited = page.render(), set()
    for turn in range(1, 25):
        clicks = answers["states"][link]["clicks"]
        click = list(clicks)[turn * 5 % len(clicks)]
        page.receive([tuple(click.split("=", 1))])
        link = clicks[click]
        places = answers["states"][link]["figures"]
        assert page.state.link == link
        assert page.render() == default | {
            f: re.sub(" data-snapshot='[^']*'", "", answers["markup"][place])
            for f, place in places.items()
        }
        visited.add(link)
    assert len(visited) >= 5


def returned(page, link=None):
    """A new page, as after a change of language."""
    again = type(page)()
    again.saved = page.close()
    again.receive([("link", page.state.link if link is None else link)])
    return again


@pytest.mark.parametrize(
    ("name", "events"),
    [
        ("order", [("values", "1 2"), ("values", "1 2 oops")]),
        ("order", [("values", "3 4"), ("set", "preset=dot")]),
        ("hardware", [("open", json.dumps(RECORD))]),
        ("compare", [("actual", "1 2"), ("expected", "1 3"), ("sample", "tail")]),
    ],
)
def test_a_page_comes_back_as_it_was_left(name, events):
    page = page_class(name)()
    page.receive([("link", ""), *events])
    before, again = page.render(), returned(page)
    assert (again.state.texts, again.render()) == (page.state.texts, before)


def test_another_link_sets_the_fields_and_keeps_what_no_link_could_bring_back():
    page = page_class("order")()
    page.receive([("values", "0.5 " * 5000), ("format", "fp16")])
    again = returned(page, "b=kahan")
    assert again.state.link == "b=kahan"
    again.receive([("set", "preset=own")])
    assert again.state.results == [2500, 2500]


def test_a_sweep_of_mutants_goes_on_where_it_was_left():
    def swept(page, count):
        page.receive([("sweep", "1")])
        page.scheduler.jobs = {"kill_matrix": None}
        while len(page.state.last_sweep.outcomes) < count:
            page.scheduler.advance("kill_matrix")
        return list(page.state.last_sweep.outcomes)

    page = page_class("mutants")()
    swept(page, 2)
    again = returned(page)
    assert len(again.state.last_sweep.outcomes) == 2
    assert swept(again, 4) == swept(page_class("mutants")(), 4)


def test_the_readers_code_is_in_a_qr_code_only_from_the_editors_card():
    page = page_class("mutants")()
    page.receive([("tests", "# mine"), ("draw", "1")])
    assert page.state.shared_link("http://a.test/") == "draw=1"
    assert "code=" in page.state.shared_link("http://a.test/?figure=editor")
