import gzip
import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from sommelier.errors import SommelierError
from sommelier.features import glove
from sommelier.features.glove import DEFAULT as NAME
from sommelier.features.glove import Glove
from sommelier.support import downloads


@pytest.fixture
def point_at(tmp_path, monkeypatch):
    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path / "gensim-data"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(downloads, "SECONDS_TO_ANSWER", 60)

    def point(port):
        url = f"http://127.0.0.1:{port}"
        redirect = f"""import gensim.downloader
gensim.downloader.DOWNLOAD_BASE_URL = "{url}"
gensim.downloader._load_info.__defaults__ = ("{url}/list", "utf-8")
"""
        assert "import gensim.downloader\n" in glove._PROGRAM
        program = glove._PROGRAM.replace("import gensim.downloader\n", redirect)
        monkeypatch.setattr(glove, "_PROGRAM", program)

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


def test_the_vectors_are_downloaded_once_and_quietly(served, capfd):
    _, requests = served
    assert Glove(output="mean").fit_transform(["fig"]).tolist() == [[3, 4]]
    assert f"/{NAME}/{NAME}.gz" in requests
    requests.clear()
    assert Glove(output="mean").fit_transform(["plum"]).tolist() == [[1, 2]]
    assert not requests
    assert capfd.readouterr() == ("", "")


def test_a_damaged_download_is_not_kept(served, tmp_path):
    vectors, _ = served
    vectors.write_bytes(vectors.read_bytes()[:-5])
    with pytest.raises(SommelierError, match=r"Checksum.*set features\.glove\.path"):
        Glove(output="mean").fit(["fig"])
    assert not list((tmp_path / "gensim-data").iterdir())
