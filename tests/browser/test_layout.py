"""No page is wider than a phone, whatever the width of the reader's fonts."""

import pytest

from floatlab.apps import PAGES
from floatlab.i18n import LANGUAGES

pytestmark = pytest.mark.browser

WIDER_STILL = "* { letter-spacing: 0.04em !important; }"
OVERFLOW = """() => {
  document.querySelectorAll("main details").forEach((fold) => (fold.open = true));
  const { scrollWidth, clientWidth } = document.documentElement;
  const out = (each) => each.getBoundingClientRect().right > clientWidth;
  if (scrollWidth <= clientWidth) return [];
  const culprits = [...document.querySelectorAll("body :not(.unseen *)")]
    .filter((each) => out(each) && !out(each.parentNode));
  return [scrollWidth, ...culprits.map((each) => each.outerHTML.slice(0, 90))];
}"""


def test_the_pages_are_drawn_in_the_wide_font(tab):
    """Or the other tests would prove nothing about it."""
    tab.do_without_python()
    tab.goto(tab.site + "order/")
    width = """(font) => {
      const context = document.createElement("canvas").getContext("2d");
      context.font = `1000px ${getComputedStyle(document.body).fontFamily}`;
      return context.measureText(font).width;
    }"""
    assert tab.evaluate(width, "0") == pytest.approx(636, abs=1)  # Arial's is 556
    assert tab.evaluate(width, "数") == pytest.approx(1000, abs=1)


def test_no_page_scrolls_sideways_in_a_wider_font_still(new_tab):
    tab, found = new_tab(viewport={"width": 375, "height": 700}), {}
    tab.do_without_python()
    for language in LANGUAGES:
        for name in PAGES:
            path = f"{language}/{name}/".removeprefix("en/").removesuffix("home/")
            tab.goto(tab.site + path)
            tab.add_style_tag(content=WIDER_STILL)
            for width in (320, 641):  # the narrowest of either layout
                tab.set_viewport_size({"width": width, "height": 700})
                found[path, width] = tab.evaluate(OVERFLOW)
    assert not any(found.values()), str({key: found[key] for key in found if found[key]})


def test_a_line_never_breaks_inside_a_number(new_tab):
    tab = new_tab(viewport={"width": 375, "height": 700})
    tab.open("bits/#value=1e-7")
    lines = """(sentence) => {
      const counts = new Set(), text = sentence.querySelector("nobr");
      for (let width = 120; width < 360; width += 3) {
        sentence.style.width = `${width}px`;
        const range = document.createRange();
        range.setStart(text.previousSibling, text.previousSibling.length - 1);
        range.setEndAfter(text);
        counts.add(new Set([...range.getClientRects()].map(({ top }) => top)).size);
      }
      return [...counts];
    }"""
    assert tab.figure("steps").locator(".says").evaluate(lines) == [1]
