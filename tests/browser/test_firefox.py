"""The book in Firefox: numbers, controls, files, a turn of the page, and the editor's sandbox."""

import sys

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys

import firefox
import oracle

pytestmark = pytest.mark.browser


class Window:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def reach(self, selector):
        """Out from under the header."""
        element = self.find(selector)
        script = "arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})"
        self.driver.execute_script(script, [element])
        return element

    def type(self, selector, text):
        self.reach(selector).clear()
        self.find(selector).send_keys(text)

    def until(self, selector):
        Wait(self.driver, 180).until(lambda d: d.find_elements(By.CSS_SELECTOR, selector))

    def texts(self, selector):
        self.until("html:is([data-lab=live], [data-lab=failed])")
        assert self.find("html").get_attribute("data-lab") == "live", self.find("#reason").text
        assert not self.driver.find_elements(By.CSS_SELECTOR, ".fault")
        return [each.text for each in self.driver.find_elements(By.CSS_SELECTOR, selector)]

    def turn_to(self, chapter):
        self.find(".menu button").click()
        self.find(f"#chapters a[href$='{chapter}/']").click()
        self.until(f"body.{chapter}-page")


@pytest.fixture
def window():
    with firefox.launch() as driver:
        driver.set_window_rect(width=1280, height=900)
        yield Window(driver)


def test_the_book_works_in_firefox(window, site, tmp_path):
    window.driver.navigate(site + "order/#b=reverse")
    window.type("textarea", "256 1 1 3")
    window.reach("[name=format][value=bf16]").click()
    sums = [oracle.total([256, 1, 1, 3], "bf16", order) for order in ("forward", "reverse")]
    assert window.texts(".result") == [f"= {total:.0f}" for total in sums]
    window.find("[data-move='0']").send_keys(Keys.ARROW_RIGHT)
    window.texts(".result")
    assert window.find("textarea").get_property("value") == "1, 256, 1, 3"

    window.turn_to("bits")
    window.reach("[name='flip:fp16'][value='15']").click()
    assert "−0.0999755859375" in window.texts(".facts")[2]

    window.turn_to("compare")
    for side, text in {"actual": "1, 2, 3.5", "expected": "1, 2, 3"}.items():
        (tmp_path / f"{side}.csv").write_text(text)
        window.find(f"[name='open:{side}']").send_keys(str(tmp_path / f"{side}.csv"))
    assert "1 of 3 values" in window.texts("[data-figure=mismatches] .says")[0]

    window.turn_to("timing")
    window.reach("[name=run]").click()
    assert "The medians are" in window.texts("[data-figure=race] .says")[0]

    window.turn_to("mutants")
    window.reach(".editor:has([name=tests])")
    window.until(code := ".editor:has([name=tests]) .cm-content")
    window.find(code).click()
    window.find(code).send_keys(Keys.META if sys.platform == "darwin" else Keys.CONTROL, "a")
    window.find(code).send_keys(f"def test_sum():{Keys.ENTER}print(6 * 7){Keys.ENTER}import os")
    window.reach("button[name=run]").click()
    (said,) = window.texts("[data-figure=own_results]")
    assert "line 3 ImportError: os cannot be imported here" in said
    assert "Printed\n42" in said
