"""The saved book, against real servers that stop, hang, cut downloads and get new builds."""

import re
import shutil
import threading
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect

from editing import Editor
from floatlab.apps.kit.assets import SITE
from floatlab.bundle.folder import write_site
from floatlab.bundle.offline import with_service_worker
from floatlab.bundle.static import QuietHandler, file_server, static_site

pytestmark = pytest.mark.browser


class Handler(QuietHandler):
    def send_head(self):
        host = self.server.owner
        host.asked.append(self.path)
        host.answering.wait()
        return super().send_head()

    def send_header(self, name, value):
        if name != "Last-Modified":  # a test deploys twice within its one second
            super().send_header(name, "max-age=600" if name == "Cache-Control" else value)

    def copyfile(self, source, sink):
        content = source.read()
        sink.write(content[: len(content) // 2] if self.path in self.server.owner.cut else content)


class Host:
    """It lets browsers cache everything for ten minutes, as GitHub Pages does."""

    def __init__(self, folder):
        self.folder, self.asked, self.cut, self.answering = folder, [], [], threading.Event()
        self.answering.set()
        self.server = file_server(folder, 0)
        self.server.RequestHandlerClass = partial(Handler, directory=str(folder))
        self.server.owner = self
        self.address = f"http://127.0.0.1:{self.server.server_port}/"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def deploy(self, files, path="book"):
        shutil.rmtree(self.folder / path, ignore_errors=True)
        (self.folder / path).mkdir()
        write_site(files, self.folder / path)

    def stop(self):
        self.answering.set()
        self.server.shutdown()
        self.server.server_close()


@pytest.fixture
def host(tmp_path):
    host = Host(tmp_path)
    yield host
    host.stop()


@pytest.fixture
def reader(new_tab, host):
    return new_tab(host.address, service_workers="allow")


def wait_until(tab, state):
    expect(tab.locator("html")).to_have_attribute("data-offline", state)


def unplug(tab, host):
    """Only what the service worker saved is left."""
    host.stop()
    tab.context.new_cdp_session(tab.page).send("Network.clearBrowserCache")


def test_after_one_visit_the_whole_book_works_with_the_network_off(reader, host):
    files = static_site()
    assert max(map(len, files.values())) < 25_000_000
    host.deploy(files)
    reader.open("book/order/")
    expect(reader.get_by_text("The whole book is saved")).to_be_visible()
    assert sum(path.endswith("/wasm.bin") for path in host.asked) == 1  # by the page, and not again
    unplug(reader, host)

    del files["service-worker.js"], files["404.html"]  # only the host serves these
    size = "path => fetch(`../${path}`).then(answer => answer.blob()).then(blob => blob.size)"
    assert {path: reader.evaluate(size, path) for path in files} == {
        path: len(content) for path, content in files.items()
    }
    reader.get_by_role("button", name="order").click()
    reader.locator("#chapters").get_by_role("link", name="mutants").click()
    expect(reader.figure("editor")).to_be_visible()
    expect(reader.locator("#editor").get_by_role("button", name="Save image")).to_be_visible()
    expect(Editor(reader, "tests.py").show().content).to_contain_text("import numpy")
    assert "caught" not in reader.text("own_results")
    reader.get_by_role("button", name="Run", exact=True).click()
    assert "caught" in reader.text("own_results")

    use_what_loads_late(reader)  # with the Python that started before the book was saved

    reader.open("book/zh/order?embed=settings#values=256,1,1,1&format=bf16")
    assert reader.results() == ["= 256", "= 258"]


def use_what_loads_late(tab):
    """A plot needs BokehJS, and a QR code a package that is fetched on its first import."""
    tab.turn_to("order")
    assert sum(tab.layer("ShufflesPlot", "bars")["top"]) == 300
    with tab.context.expect_event("request", lambda request: "later-segno.bin" in request.url):
        tab.evaluate("""async () => {
            const { send } = await import(document.querySelector("[src$='/wire.js']").src);
            send("share", "https://school.test/");
        }""")
        expect(tab.figure("qr_code").locator("img")).to_have_count(1)


def test_a_book_that_the_first_release_saved_is_updated_and_then_works_offline(reader, host):
    """That release's service worker goes on running, and saves and serves today's files."""
    released = edition("released")
    listing = released["service-worker.js"].partition(b"\n")[0]
    worker = Path(__file__).with_name("released-service-worker.js").read_bytes()
    host.deploy(released | {"service-worker.js": listing + b"\n\n" + worker})
    assert shown(reader) == "released"
    host.deploy(static_site())
    for _visit in range(20):  # on a busy machine, saving outlasts a visit's wait for it
        reader.open("book/")
        if reader.inner_text("h1") != "released":
            break
    wait_until(reader, "saved")
    assert "released" not in stored(reader)
    unplug(reader, host)
    reader.open("book/mutants/")
    expect(Editor(reader, "tests.py").show().content).to_contain_text("import numpy")
    use_what_loads_late(reader)


# The rest needs no Python, so it uses a book of two pages with the real worker and its real client.


def edition(name, lab="live"):
    static = f"static/{name}/"
    script = (
        'import { saveOnceLive, saveOffline } from "./offline.js"; saveOnceLive();'
        "Object.assign(window, { saveOffline });"
        "window.read = async (file) => (await fetch(new URL(file, import.meta.url))).text();"
    )

    def page(root):
        return (
            f'<html data-lab="{lab}"><head><link rel="icon" href="data:,">'
            f'<script type="module" src="{root}{static}page.js"></script></head>'
            f"<h1>{name}</h1></html>"
        ).encode()

    return with_service_worker(
        {
            "index.html": page(""),
            "order/index.html": page("../"),
            f"{static}offline.js": (SITE / "js/offline.js").read_bytes(),
            f"{static}page.js": script.encode(),
            f"{static}changing.bin": name.encode(),
            f"{static}constant.bin": b"the runtime",
        }
    )


def shown(tab, path="book/"):
    """The edition of a page, which must be that of the files that it loads."""
    tab.goto("about:blank")
    tab.open(path)
    wait_until(tab, "saved")
    assert tab.evaluate("read('changing.bin')") == tab.inner_text("h1")
    return tab.inner_text("h1")


def stored(tab):
    script = """async () => {
        const all = await Promise.all((await caches.keys()).map((name) => caches.open(name)));
        return (await Promise.all(all.map((cache) => cache.keys()))).flat().map(({ url }) => url);
    }"""
    return set(re.findall(r"static/(\w+)", " ".join(tab.evaluate(script))))


def test_a_new_build_is_shown_on_the_next_visit_and_the_old_one_is_removed(reader, host):
    host.deploy(edition("first"))
    assert shown(reader) == "first"
    host.deploy(edition("second"))
    assert shown(reader) == "second"
    assert "/book/static/second/constant.bin" not in host.asked
    assert shown(reader, "book/order/") == "second"
    assert stored(reader) == {"second"}
    unplug(reader, host)
    for path in ("", "index.html", "order", "order/?view=projector", "order/index.html?embed=a"):
        assert shown(reader, f"book/{path}") == "second"


def test_a_tab_that_is_open_keeps_its_build(reader, host):
    host.deploy(edition("first"))
    shown(reader)
    host.deploy(edition("second"))
    other = type(reader)(reader.context.new_page(), host.address)
    assert shown(other) == shown(other) == "second"
    unplug(reader, host)
    assert reader.evaluate("read('changing.bin')") == "first"


def test_a_build_that_is_not_whole_never_replaces_one_that_is(reader, host):
    first = edition("first")
    host.deploy(first)
    shown(reader)
    for half_deployed in (
        {path: content for path, content in edition("a").items() if "changing" not in path},
        edition("b") | {"static/b/changing.bin": b""},
        edition("c") | {"order/index.html": first["order/index.html"]},
        edition("d") | {"service-worker.js": first["service-worker.js"]},
        {},
    ):
        host.deploy(half_deployed)
        assert shown(reader) == "first"
    host.deploy(edition("b"))
    assert shown(reader) == "b"


def test_a_download_that_is_cut_goes_on_when_the_network_returns(reader, host):
    host.deploy(edition("first"))
    host.cut.append("/book/static/first/constant.bin")
    reader.open("book/")
    wait_until(reader, "interrupted")
    host.cut.clear()
    reader.evaluate("dispatchEvent(new Event('online'))")
    wait_until(reader, "saved")
    unplug(reader, host)
    assert shown(reader, "book/order/") == "first"
    assert reader.evaluate("read('constant.bin')") == "the runtime"


def test_a_network_that_hangs_does_not_hang_the_book(reader, host):
    host.deploy(edition("first"))
    shown(reader)
    host.answering.clear()
    assert shown(reader, "book/order/") == "first"


def test_sites_on_one_origin_keep_their_own_copies(reader, host):
    host.deploy(edition("outer"))
    host.deploy(edition("inner"), "book/inner")
    host.deploy(edition("first"), "booklet")
    assert [shown(reader, path) for path in ("book/", "book/inner/")] == ["outer", "inner"]
    shown(reader, "booklet/")
    host.deploy(edition("second"), "booklet")
    assert shown(reader, "booklet/") == shown(reader, "booklet/") == "second"
    assert stored(reader) == {"outer", "inner", "second"}
    unplug(reader, host)
    assert [shown(reader, path) for path in ("book/", "book/inner/")] == ["outer", "inner"]


def test_a_host_may_add_to_the_pages_or_serve_something_else_instead(reader, host):
    files = edition("first")
    host.deploy(files | {"index.html": files["index.html"] + b"<!-- served by a host -->"})
    assert shown(reader) == "first"
    host.deploy({"index.html": b'<link rel="icon" href="data:,"><h1>another project</h1>'})
    reader.goto(f"{host.address}book/")
    assert reader.inner_text("h1") == "another project"


def test_a_cache_that_was_emptied_is_filled_again(reader, host):
    host.deploy(edition("first"))
    shown(reader)
    reader.evaluate("async () => caches.delete((await caches.keys())[0])")
    shown(reader)
    unplug(reader, host)
    assert shown(reader, "book/order/") == "first"


def test_saving_waits_until_the_page_is_live_and_with_a_data_saver_for_a_click(reader, host):
    host.deploy(edition("first", lab="loading"))
    reader.add_init_script("Object.defineProperty(navigator.connection, 'saveData', {value: true})")
    reader.goto(f"{host.address}book/")
    assert reader.evaluate("read('changing.bin')") == "first"
    assert reader.get_attribute("html", "data-offline") is None
    reader.evaluate("document.documentElement.dataset.lab = 'live'")
    wait_until(reader, "unsaved")
    assert "/book/service-worker.js" not in host.asked
    reader.evaluate("saveOffline()")
    wait_until(reader, "saved")
