"""Loading, failing, links, the native server, and the same bits as native Python."""

import http.client
import json
import re
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from editing import Editor
from extra_python import with_python
from floatlab.apps import PAGES, page_class
from floatlab.bundle.folder import write_site
from floatlab.bundle.static import static_site

pytestmark = pytest.mark.browser


def test_pages_are_readable_with_no_script_and_show_what_native_python_computes(new_tab):
    tab = new_tab(java_script_enabled=False)
    for name in PAGES:
        served = tab.goto(tab.site + ("" if name == "home" else f"{name}/")).text()
        assert tab.locator(".says:visible").count() >= 1
        served = re.sub(" data-snapshot='[^']*'", "", served)
        assert all(markup in served for markup in page_class(name)().render().values())


def test_input_made_while_python_loads_is_kept_and_applied(tab):
    release = tab.hold_python_back()
    tab.goto(tab.site + "order/#b=reverse")
    tab.locator("textarea").fill("256 1 1")
    tab.choose("BF16")
    tab.wait_for_function("() => document.getElementById('loaded').value > 0.2")
    assert tab.get_attribute("html", "data-lab") == "loading"
    expect(tab.locator("#loaded")).to_be_visible()
    release()
    assert tab.results() == ["= 256", "= 258"]


@pytest.mark.parametrize(
    ("file", "answer"),
    [
        ("wasm.bin", {"status": 404}),
        ("packages.bin", {"body": "damaged"}),
        ("pyodide.js", {"status": 500}),
    ],
)
def test_a_failed_load_says_why_and_a_retry_keeps_the_input(tab, file, answer):
    tab.context.route(f"**/{file}", lambda route: route.fulfill(**answer))
    tab.goto(tab.site + "order/")
    tab.wait_for_selector("html[data-lab=failed]")
    assert f"a download failed ({file}" in tab.inner_text("#reason")
    tab.context.unroute(f"**/{file}")
    tab.locator("textarea").fill("3 4")
    tab.get_by_role("button", name="Retry").click()
    assert tab.results() == ["= 7", "= 7"]
    tab.faults[:] = [fault for fault in tab.faults if "Failed to load resource" not in fault]


def test_a_download_that_is_cut_once_is_tried_again_unasked(tab):
    def cut(route):
        route.fulfill(body=route.fetch().body()[:1_000_000])

    tab.context.route("**/packages.bin", cut, times=1)
    tab.open("order/#values=3,4")
    assert tab.results() == ["= 7", "= 7"]


def test_opened_as_a_file_it_says_what_to_do(tab, tmp_path):
    write_site(static_site(), tmp_path)
    tab.goto((tmp_path / "order/index.html").as_uri())
    expect(tab.get_by_role("alert").filter(has_text="python3 -m http.server")).to_be_visible()
    assert "the 1 was lost" in tab.figure("story").inner_text()
    tab.faults.clear()  # the browser refuses the modules


def test_a_damaged_link_names_the_field_and_history_works(tab):
    tab.open("order/#values=2,3&format=fp31")
    assert "'format' was not used" in tab.inner_text("#notice")
    assert tab.results() == ["= 5", "= 5"]
    tab.get_by_role("button", name="Reset").click()
    assert tab.results() == ["= 1", "= 0"]
    assert tab.locator("#notice").is_hidden()
    tab.go_back()
    expect(tab.locator(".result")).to_have_text(["= 5", "= 5"])


def test_long_work_shows_progress_and_yields_to_new_input(tab):
    tab.open("order/")
    # In the page, since between two of the test's own steps the work could end.
    busy_when_answered = tab.evaluate("""async () => {
        const find = (selector) => document.querySelector(selector);
        const until = (holds) => new Promise((done) => {
            const watched = { subtree: true, attributes: true, characterData: true };
            new MutationObserver(() => holds() && done()).observe(document.body, watched);
        });
        location.hash = "preset=random&size=1000000&longest=1000000";
        await until(() => find("[data-figure=shuffles][aria-busy]"));
        find("[name=set][value^='preset=lost-one']").click();
        await until(() => find(".result").textContent === "= 1");
        return find("[data-figure=error_growth]").ariaBusy;
    }""")
    assert busy_when_answered == "true"
    assert tab.results() == ["= 1", "= 0"]
    assert "At 1,000,000 terms" in tab.text("error_growth")


def test_an_exception_in_one_update_does_not_freeze_the_page(tab):
    with_python(
        tab,
        "apps/order/number_line.py",
        "number_line = lambda marks, format: 1 / (format.name == 'fp32')",
    )
    tab.open("order/")
    tab.choose("BF16")
    expect(tab.figure("line")).to_contain_text("ZeroDivisionError")
    tab.wait_for_selector("html[data-lab=live]")
    tab.choose("FP32")
    assert "ULPs apart" in tab.text("line")
    assert "ZeroDivisionError: division by zero" in tab.faults  # the traceback, in the console
    tab.faults.clear()


def test_a_module_that_the_build_left_out_is_fetched_when_it_is_imported(tab):
    code = (
        "import numpy.fft, tomllib; print('spare', numpy.fft.fft([1, 1])[0], tomllib.loads('a=1'))"
    )
    with_python(tab, "apps/home/page.py", code)
    with tab.expect_console_message(lambda message: message.text.startswith("spare")) as printed:
        tab.open("")
    assert printed.value.text == "spare (2+0j) {'a': 1}"


DIGESTS = """
import hashlib, json
import numpy as np
from floatlab.gpu import bit_checks

def digests():
    cases = [*bit_checks.elementwise_cases(), *bit_checks.sum_cases(), *bit_checks.model_cases()]
    long = bit_checks.seeded.bell(50_000, seed=1)
    total = lambda f, o: bit_checks.on_device(bit_checks.ordered_sum, long, format=f, order=o)
    cases += [(f"long {f} {o}", total(f, o))
              for f in bit_checks.FORMATS for o in bit_checks.ORDERS]
    results = {name: np.asarray(compute(np)) for name, compute in cases}
    texts = {name: repr(result.tolist()).encode() for name, result in results.items()}
    return {name: hashlib.sha1(text).hexdigest() for name, text in texts.items()}
"""


def test_sums_and_logits_in_the_browser_equal_the_native_ones_bit_for_bit(tab):
    with_python(
        tab, "apps/mutants/__init__.py", DIGESTS + "print('digests', json.dumps(digests()))"
    )
    with tab.expect_console_message(lambda message: message.text.startswith("digests")) as printed:
        tab.open("mutants/")
    exec(DIGESTS, native := {})
    expected = native["digests"]()
    assert {"logits fp32", "logits bf16", "long e4m3 kahan"} < set(expected)
    assert json.loads(printed.value.text.partition(" ")[2]) == expected


@pytest.fixture
def served(request):
    command = [sys.executable, "-m", "floatlab", "serve", "--port", "0", *request.param]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.mark.parametrize(
    "served", [[], ["--device", "cpu"]], indirect=True, ids=["static", "native"]
)
def test_serve_prints_a_loopback_address_where_the_pages_work(new_tab, served):
    _server, address = served
    tab = new_tab(address)
    tab.open("order/#preset=ones&format=bf16")
    assert tab.results() == ["= 256", "= 1000"]
    tab.choose("FP16")
    assert tab.results() == ["= 2048", "= 3000"]
    with pytest.raises(OSError):  # noqa: PT011 (refused on Linux, unreachable elsewhere)
        socket.create_connection(("127.0.0.2", int(address.split(":")[2][:-1])), timeout=2)


@pytest.mark.parametrize("served", [["--device", "cpu"]], indirect=True)
def test_the_native_server_runs_every_page_and_a_stop_is_noticed(new_tab, served):
    server, address = served
    tab = new_tab(address)
    for path, figure, words in [
        ("", "puzzle", "The true sum is 2"),
        ("tolerance/#format=bf16", "assertion", "No threshold separates them"),
        ("mutants/#format=fp16&weight=0.5&cell=weight-twice:weak-unit", "why", "caught"),
        ("hardware/#suspect=exact", "detective", "No fixed addition tree"),
        ("bits/#value=__import__('os')", "settings", "expected one number"),
    ]:
        tab.open(path)
        assert words in tab.text(figure)
    tab.set_default_timeout(600_000)  # 2^32 inputs, on a machine that may be busy
    tab.get_by_role("button", name="Test all").click()
    assert "131,072 are wrong" in tab.text("exhaustive")
    tab.open("compare")
    for place, numbers in enumerate([b"1 2 3", b"1 2 4"]):
        file = {"name": "n.txt", "mimeType": "text/plain", "buffer": numbers}
        tab.locator("[type=file]").nth(place).set_input_files(file)
    expect(tab.locator("main")).to_contain_text("1 of 3 values")
    tab.open("mutants/")
    Editor(tab, "tests.py").fill("# typed in CodeMirror")
    tab.get_by_role("button", name="Run", exact=True).click()
    assert "This server runs no code" in tab.text("own_results")
    assert (tab.workers, tab.faults) == ([], [])
    server.terminate()
    tab.wait_for_selector("html[data-lab=failed]")
    assert "server has stopped" in tab.inner_text("#reason")
    tab.faults.clear()


@pytest.mark.parametrize("served", [["--device", "cpu"]], indirect=True)
def test_the_native_server_talks_only_to_its_own_pages(served):
    host = served[1].split("/")[2]

    def get(path, **headers):
        connection = http.client.HTTPConnection(host, timeout=30)
        connection.request(
            "GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()}
        )
        return connection.getresponse()

    handshake = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec_WebSocket_Key": "AAAAAAAAAAAAAAAAAAAAAA==",
        "Sec_WebSocket_Version": "13",
        "Sec_WebSocket_Protocol": f"bokeh, {get('/token').read().decode()}",
    }
    origins = [f"http://{host}", "http://elsewhere.invalid"]
    assert [get("/live/home/ws", Origin=each, **handshake).status for each in origins] == [101, 403]
