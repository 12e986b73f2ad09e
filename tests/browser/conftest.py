import pytest
from playwright.sync_api import expect

import chromium

expect.set_options(timeout=30_000)
FIND_VIEW = """(name) => Bokeh.index.roots.find(
    ({ el }) => el.isConnected && el.parentElement.dataset.bokeh === name)"""


class Tab:
    """A page, with everything that a reader should never get collected in `faults`."""

    def __init__(self, page, site):
        self.page, self.site, self.faults = page, site, []
        page.set_default_timeout(60_000)
        page.on("console", lambda m: m.type in ("error", "warning") and self.faults.append(m.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        own = (site, "blob:")
        page.context.on("request", lambda r: r.url.startswith(own) or self.faults.append(r.url))

    def __getattr__(self, name):
        return getattr(self.page, name)

    def open(self, path):
        self.page.goto(self.site + path)
        self.settle()

    def turn_to(self, name):
        self.page.locator(".menu button").click()
        self.page.locator(f"#chapters a[href$='{name}/']").click()
        self.page.wait_for_selector(f"body.{name}-page")
        self.settle()

    def settle(self):
        self.page.wait_for_selector("html:is([data-lab=live], [data-lab=failed])")
        assert self.page.get_attribute("html", "data-lab") == "live", self.page.text_content(
            "#reason"
        )
        assert self.page.locator(".fault").count() == 0

    def plot(self, name):
        """The slot of a plot, by its class's name, once it shows Python's own figure."""
        self.settle()
        slot = self.page.locator(f"[data-bokeh='{name}']:not([data-snapshot])")
        slot.scroll_into_view_if_needed()
        self.page.wait_for_function(f"({FIND_VIEW})('{name}')?.is_idle")
        expect(slot.locator("> *")).to_have_count(1)
        return slot

    def layer(self, plot, name):
        """The columns of a plot's layer, as the browser has them."""
        self.plot(plot)
        code = f"""Object.fromEntries(Object.entries(({FIND_VIEW})('{plot}').model.renderers
            .find((layer) => layer.name === '{name}').data_source.data)
            .map(([column, values]) => [column, [...values].map((x) => x?.buffer ? [...x] : x)]))"""
        return self.page.evaluate(code)

    def place_of(self, plot, x, y):
        """Where data coordinates are on the screen."""
        self.plot(plot)
        return self.page.evaluate(
            f"""([x, y]) => {{
                const {{ el, frame }} = ({FIND_VIEW})('{plot}'), box = el.getBoundingClientRect();
                return [box.x + frame.x_scale.compute(x), box.y + frame.y_scale.compute(y)];
            }}""",
            [x, y],
        )

    def point_at(self, plot, x, y):
        place = self.place_of(plot, x, y)
        self.page.mouse.move(*place)
        return place

    def tooltip(self):
        return self.page.locator(".bk-Tooltip .bk-tooltip-content")

    def do_without_python(self):
        """For the pre-rendered page alone: its worker then does nothing."""
        empty = {"body": "", "content_type": "text/javascript"}
        self.context.route("**/worker.js", lambda route: route.fulfill(**empty))

    def hold_python_back(self):
        """Gives the function that lets it arrive, in the page's worker and in the sandbox."""
        held, released = [], []
        self.context.route(
            "**/packages.bin", lambda route: route.continue_() if released else held.append(route)
        )

        def release():
            released.append(True)
            for route in held:
                route.continue_()

        return release

    def figure(self, name):
        return self.page.locator(f'[data-figure="{name}"]')

    def text(self, name):
        self.settle()
        return " ".join(self.figure(name).inner_text().split())

    def results(self):
        self.settle()
        return self.page.locator(".result").all_inner_texts()

    def choose(self, label):
        self.page.get_by_role("radio", name=label, exact=True).first.check()

    @property
    def link(self):
        self.settle()
        return self.page.evaluate("location.hash")


@pytest.fixture(scope="session")
def site():
    with chromium.served_site() as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    with chromium.launch() as launched:
        yield launched


@pytest.fixture
def new_tab(browser, request):
    tabs = []

    def make(site=None, **options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
        if "service_workers" not in options:  # or each tab would save the whole book
            context.add_init_script("delete Navigator.prototype.serviceWorker")
        tabs.append(Tab(context.new_page(), site or request.getfixturevalue("site")))
        return tabs[-1]

    yield make
    faults = [fault for tab in tabs for fault in tab.faults]
    for tab in tabs:
        tab.context.close()
    assert faults == []


@pytest.fixture
def tab(new_tab):
    return new_tab()
