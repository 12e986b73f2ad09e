"""The number line of bits/, by mouse, keyboard and touch."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def place_on_line(tab, share):
    track = tab.locator(".axis")
    track.evaluate("track => track.scrollIntoView({ block: 'center', behavior: 'instant' })")
    box = track.bounding_box()
    return box["x"] + share * box["width"], box["y"] + 0.68 * box["height"]


def test_the_point_follows_the_mouse_the_keys_and_a_finger(new_tab):
    tab = new_tab(has_touch=True)
    tab.open("bits/")  # whose line runs from 254 to 262
    point = tab.locator("[name=point]")
    tab.mouse.move(*place_on_line(tab, 4.5 / 8))
    tab.mouse.down()
    for share, text in ((1, "262"), (1 / 8, "255"), (3 / 8, "257")):  # one drag, through repaints
        tab.mouse.move(*place_on_line(tab, share))
        expect(point).to_have_value(text)
    tab.mouse.up()
    assert "257 is a tie" in tab.text("number_line")

    tab.keyboard.press("ArrowRight")
    assert tab.link == "#point=257.0625&centre=258"

    tab.set_viewport_size({"width": 360, "height": 700})
    session = tab.context.new_cdp_session(tab.page)
    for kind, share in (("touchStart", 3 / 8), ("touchMove", 0.6), ("touchMove", 7 / 8)):
        x, y = place_on_line(tab, share)
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(point).to_have_value("261")
