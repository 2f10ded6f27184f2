import io
import socket
import threading
import zipfile
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sommelier.errors import SommelierError
from sommelier.support import downloads, progress
from sommelier.wine import kaggle

TABLE = b",country,description,designation,points\n0,US,Made up.,,88\n"


class StandIn(BaseHTTPRequestHandler):
    """Kaggle's two calls. As the proxy for every address, it also sees any other request."""

    def do_POST(self):
        self.server.requests.append(self.path)
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_file = self.path.endswith("DownloadDataset")
        body = self.server.file if is_file else b'{"currentVersionNumber": 4}'
        self.send_response(self.server.status)
        self.send_header("Content-Type", "text/csv" if is_file else "application/json")
        self.send_header("Content-Length", str(len(body) + is_file * self.server.withheld))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_CONNECT = do_POST

    def log_message(self, *arguments):
        pass


class RunWriter(progress.Listener):
    def __init__(self):
        self.notes, self.steps = [], []

    def note(self, text):
        self.notes.append(text)

    def task(self, description, total):
        return nullcontext(lambda amount: self.steps.append(amount / total))


@pytest.fixture
def route_to(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "SOMMELIER_CACHE", "KAGGLE_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("KAGGLE_API_TOKEN", "KAGGLE_KEY", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("KAGGLE_API_ENVIRONMENT", "LOCALHOST")

    def route(port):
        for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{port}")

    return route


@pytest.fixture
def server(route_to, monkeypatch):
    monkeypatch.setattr(downloads, "SECONDS_TO_ANSWER", 60)
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.requests, server.file, server.status, server.withheld = [], TABLE, 200, 0
        route_to(server.server_port)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def test_downloads_once_with_licence_and_progress(server, capfd):
    assert kaggle.downloaded() is None
    with progress.listening(heard := RunWriter()):
        assert kaggle.download().read_bytes() == TABLE
        assert kaggle.download() == kaggle.downloaded()
    calls = [(path.split("/")[2], path.split("/")[-1]) for path in server.requests]
    assert calls == [("localhost", "GetDataset"), ("localhost", "DownloadDataset")]
    assert len(heard.notes) == 1 and "CC BY-NC-SA 4.0" in heard.notes[0]
    assert sum(heard.steps) == pytest.approx(1)
    assert capfd.readouterr() == ("", "")


def test_a_zipped_file_is_unpacked(server):
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr(kaggle.FILE, TABLE)
    server.file = zipped.getvalue()
    assert kaggle.download().read_bytes() == TABLE


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [("withheld", 500, "broke off"), ("status", 403, "403"), ("file", b"<html>", "not the table")],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, setting, value, cause):
    setattr(server, setting, value)
    with pytest.raises(SommelierError, match=rf"{cause}.*data\.path="):
        kaggle.download()
    assert kaggle.downloaded() is None
    assert not list((tmp_path / "downloads").iterdir())


@pytest.mark.parametrize("silent", [False, True])
def test_offline_says_how_to_supply_the_file(route_to, monkeypatch, silent):
    monkeypatch.setattr(downloads, "SECONDS_TO_ANSWER", 1 if silent else 60)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if silent:
            port.listen()
        route_to(port.getsockname()[1])
        cause = "no answer" if silent else "no connection"
        with pytest.raises(SommelierError, match=rf"{cause}.*data\.path="):
            kaggle.download()
