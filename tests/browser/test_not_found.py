import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_the_page_for_a_wrong_address_leads_to_the_book_under_its_sub_path(tab):
    wrong = tab.site + "no/such/page"
    tab.route(wrong, lambda route: route.fulfill(response=route.fetch(url=tab.site + "404.html")))
    tab.goto(wrong)
    expect(tab.get_by_role("link").first).to_have_attribute("href", tab.site)
    expect(tab.get_by_role("link").last).to_have_attribute("href", tab.site + "zh/")
    tab.faults[:] = [fault for fault in tab.faults if "404" not in fault]  # from looking upwards
