import errno
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from types import SimpleNamespace

import psutil
import pytest

from floatlab.bundle import static
from floatlab.bundle.folder import MANIFEST, write_site
from floatlab.cli import main

SITE = {"index.html": b"home", "order/index.html": b"order", "static/1/big.bin": bytes(2**20)}


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "private.txt").write_text("private")
    write_site(SITE, folder / "site")

    def get(path, method="GET"):
        connection = HTTPConnection("127.0.0.1", server.server_port, timeout=20)
        connection.request(method, path)
        with connection.getresponse() as response:
            return response.status, response.read()

    with static.file_server(folder / "site", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield get
        server.shutdown()


def test_pages_are_served_by_their_folders(get):
    assert get("/") == (200, b"home")
    assert get("/order/?embed=line") == get("/order/index.html") == (200, b"order")
    assert get("/order")[0] == 301


@pytest.mark.parametrize(
    "path",
    [
        "/static/",
        "/static/1",
        f"/{MANIFEST}",
        f"/order/../%2e{MANIFEST[1:]}",
        "/../private.txt",
        "/%2e%2e/private.txt",
        "/%00",
    ],
)
def test_nothing_but_the_site_is_served(get, path):
    assert get(path)[0] == get(path, "HEAD")[0] == 404


def test_thirty_phones_with_six_connections_each_are_all_served(get):
    with ThreadPoolExecutor(180) as phones:
        answers = set(phones.map(get, ["/static/1/big.bin"] * 180))
    assert answers == {(200, SITE["static/1/big.bin"])}


@pytest.fixture
def serve(monkeypatch, capsys):
    """Runs the command on a laptop with these interfaces, up to where it would wait for readers."""
    interfaces = {
        "lo": (True, "127.0.0.1"),
        "wifi": (True, "192.168.1.20"),
        "unplugged": (False, "172.17.0.1"),
        "unconfigured": (True, "169.254.3.4"),
        "cable": (True, "10.0.0.7"),
    }

    def serve(*words, present=interfaces):
        stats = {name: SimpleNamespace(isup=interfaces[name][0]) for name in present}
        entries = {
            name: [SimpleNamespace(family=socket.AF_INET, address=interfaces[name][1])]
            for name in present
        }
        bound = []
        monkeypatch.setattr(psutil, "net_if_stats", lambda: stats)
        monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
        monkeypatch.setattr(static, "static_site", lambda: SITE)
        monkeypatch.setattr(static.FileServer, "serve_forever", lambda s: bound.append(s.host))
        monkeypatch.setattr("signal.signal", lambda *handler: None)
        status = main(["serve", "--port", "0", *words])
        out, err = capsys.readouterr()
        return status, bound, re.findall(r"http://(.*):\d+/", out), err

    return serve


def test_loopback_is_the_default_and_host_prints_what_phones_can_reach(serve):
    loopback = (0, ["127.0.0.1"], ["127.0.0.1"], "")
    assert serve() == serve("--host", "127.0.0.1") == serve("--host", "localhost") == loopback
    assert serve("--host") == (0, ["0.0.0.0"], ["192.168.1.20", "10.0.0.7"], "")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--host", "--device", "cpu"], "--host cannot go with --device"),
        (["--device", "gpu", "--host", "127.0.0.1"], "--host cannot go with --device"),
        (["--host", ""], "takes an address"),
        (["--host", "8080"], "takes an address"),
        (["--host"], "on no network"),
    ],
)
def test_sharing_that_cannot_work_exits_2_with_one_line(serve, words, cause):
    status, bound, printed, err = serve(*words, present=["lo"])
    assert (status, bound, printed, err.count("\n")) == (2, [], [], 1)
    assert cause in err


def test_an_address_that_is_not_this_machines_is_named(serve, monkeypatch):
    def refuse(server):
        raise OSError(errno.EADDRNOTAVAIL, "Cannot assign requested address")

    monkeypatch.setattr(static.FileServer, "server_bind", refuse)
    status, _bound, _printed, err = serve("--host", "192.168.1.21")
    assert status == 2
    assert "cannot serve on 192.168.1.21" in err
