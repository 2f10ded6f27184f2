import gzip
import hashlib
import json
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from gensim import downloader

from sommelier.errors import SommelierError
from sommelier.features import glove_download
from sommelier.features.glove import Glove
from sommelier.features.glove_download import NAME


@pytest.fixture
def point_at(tmp_path, monkeypatch):
    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path / "gensim-data"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("urllib.request._opener", None)  # or it would keep that setting for good

    def point(port):
        url = f"http://127.0.0.1:{port}"
        monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", url)
        monkeypatch.setattr(downloader, "_load_info", partial(downloader._load_info, f"{url}/list"))

    return point


@pytest.fixture
def served(tmp_path, point_at):
    """The vectors file on a loopback stand-in for gensim's downloads, and the requests made."""
    site = tmp_path / "site"
    (site / NAME).mkdir(parents=True)
    (site / NAME / "__init__.py").touch()
    vectors = site / NAME / f"{NAME}.gz"
    vectors.write_bytes(gzip.compress(b"2 2\nplum 1 2\nfig 3 4\n"))
    checksum = hashlib.md5(vectors.read_bytes()).hexdigest()
    entry = {"file_name": vectors.name, "parts": 1, "checksum": checksum}
    (site / "list").write_text(json.dumps({"corpora": {}, "models": {NAME: entry}}))
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        point_at(server.server_port)
        yield vectors, requests
        server.shutdown()


def test_the_vectors_are_downloaded_once_and_quietly(served, capsys):
    _, requests = served
    assert Glove(output="mean").fit_transform(["fig"]).tolist() == [[3, 4]]
    assert f"/{NAME}/{NAME}.gz" in requests
    requests.clear()
    assert Glove(output="mean").fit_transform(["plum"]).tolist() == [[1, 2]]
    assert not requests
    assert capsys.readouterr() == ("", "")


def test_a_damaged_download_is_not_kept(served):
    vectors, _ = served
    whole = vectors.read_bytes()
    vectors.write_bytes(whole[:-5])
    with pytest.raises(SommelierError, match="Checksum"):
        Glove(output="mean").fit(["fig"])
    vectors.write_bytes(whole)
    assert Glove(output="mean").fit_transform(["fig"]).tolist() == [[3, 4]]


def test_a_silent_server_ends_in_advice(point_at, monkeypatch, caplog):
    monkeypatch.setattr(glove_download, "PATIENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        point_at(silent.getsockname()[1])
        with pytest.raises(SommelierError, match=r"set features\.glove\.path"):
            Glove().fit(["fig"])
    assert socket.getdefaulttimeout() is None
    assert not caplog.records
