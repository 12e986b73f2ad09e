"""The worker's side of the book, and the answers to presets, without a browser."""

import asyncio
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from floatlab.apps import PAGES, page_class
from floatlab.apps.kit import previews
from floatlab.apps.kit.worker import Book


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
        assert page.link == link
        assert page.render() == default | {
            f: answers["markup"][place] for f, place in places.items()
        }
        visited.add(link)
    assert len(visited) >= 5
