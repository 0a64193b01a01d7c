"""`--fetch`, against a server of the test's own on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.tables import ask, rules, table_bytes, values

TABLE = table_bytes([{"slice": "a", "n": 4, "refusal": 0.25}], "parquet")
SHA256 = hashlib.sha256(TABLE).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/silent":
            self.server.ending.wait(10)
        elif self.path.startswith("/to/"):
            self.answer(302, b"", {"Location": self.path.removeprefix("/to/")})
        elif self.path == "/cut":
            self.answer(200, TABLE[:9], {"Content-Length": len(TABLE)})
        elif self.path == "/announced":
            self.answer(200, b"", {"Content-Length": 10**12})
        else:
            self.answer(
                404 if self.path == "/absent" else 200, b"other" if self.path == "/other" else TABLE, {}
            )

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.ending = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.ending.set()
        server.shutdown()


def fetched(folder, url, **entry):
    return ask(folder, None, url=url, options={"fetch": True}, **{"sha256": SHA256, **entry})


def cached(folder):
    return [file for file in (folder / "cache").rglob("*") if file.is_file()]


def test_nothing_is_fetched_unless_asked(server, tmp_path):
    (finding,) = ask(tmp_path, None, url=f"{server.url}/t", sha256=SHA256).findings
    assert (finding.rule, server.requests) == ("file-missing", [])
    assert "--fetch" in finding.hint


def test_a_file_that_is_there_is_not_fetched(server, tmp_path):
    (tmp_path / "t.csv").write_bytes(TABLE)
    assert values(fetched(tmp_path, f"{server.url}/t")) == {"a": 0.25}
    assert server.requests == []


@pytest.mark.parametrize("path", ["t.csv", None])
def test_a_table_is_fetched_once_and_again_if_the_cache_is_damaged(path, server, tmp_path):
    for _ in range(2):
        assert values(fetched(tmp_path, f"{server.url}/to//t", path=path)) == {"a": 0.25}
    assert server.requests == ["/to//t", "/t"]
    assert not (tmp_path / "t.csv").exists()
    (file,) = cached(tmp_path)
    file.write_bytes(b"damaged")
    assert values(fetched(tmp_path, f"{server.url}/t", path=path)) == {"a": 0.25}
    assert file.read_bytes() == TABLE


def test_nothing_is_fetched_without_a_hash(server, tmp_path):
    assert rules(fetched(tmp_path, f"{server.url}/t", sha256=None)) == ["table-fetch"]
    assert server.requests == []


def test_only_http_is_fetched_even_after_a_redirect(server, tmp_path):
    (tmp_path / "own.parquet").write_bytes(TABLE)
    own = (tmp_path / "own.parquet").as_uri()
    for url in (own, f"{server.url}/to/{own}", f"{server.url}/to/{server.url.replace('http', 'ftp')}/t"):
        assert not fetched(tmp_path, url).valid
    assert len(server.requests) == 2
    assert not cached(tmp_path)


@pytest.mark.parametrize(
    ("path", "limit", "words"),
    [
        ("/other", {}, hashlib.sha256(b"other").hexdigest()),
        ("/absent", {}, "404"),
        ("/cut", {}, "broke off"),
        ("/announced", {}, "limit of 4,096 MB"),
        ("/t", {"DOWNLOAD_BYTES": 100}, "over the limit"),
        ("/t", {"DOWNLOAD_SECONDS": -1}, "took over the limit"),
        ("/silent", {"SILENT_SECONDS": 0.1}, "timed out"),
    ],
)
def test_a_failed_download_says_why_and_keeps_nothing(path, limit, words, server, tmp_path, monkeypatch):
    for name, value in limit.items():
        monkeypatch.setattr(f"fairness_card.tables.limits.{name}", value)
    (finding,) = fetched(tmp_path, server.url + path).findings
    assert (finding.rule, finding.pointer) == ("table-fetch", "/tables/t/url")
    assert words in finding.message
    assert not cached(tmp_path)
