import gzip
import hashlib

import pytest

from sommelier.errors import SommelierError
from sommelier.features import glove
from sommelier.features.glove import DEFAULT as NAME
from sommelier.features.glove import Glove


@pytest.fixture
def server(file_server, tmp_path, monkeypatch):
    file_server.body = gzip.compress(b"2 2\nplum 1 2\nfig 3 4\n")
    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path / "gensim-data"))
    monkeypatch.setenv("SOMMELIER_CACHE", str(tmp_path))
    monkeypatch.setattr(glove, "URL", file_server.url)
    monkeypatch.setattr(glove, "MD5", hashlib.md5(file_server.body).hexdigest())
    return file_server


def test_the_vectors_are_downloaded_once_and_quietly(server, capfd):
    assert Glove(output="mean").fit_transform(["fig"]).tolist() == [[3, 4]]
    assert Glove(output="mean").fit_transform(["plum"]).tolist() == [[1, 2]]
    assert len(server.requests) == 1
    assert capfd.readouterr() == ("", "")


def test_vectors_that_gensim_has_downloaded_are_used(server, tmp_path):
    (folder := tmp_path / "gensim-data" / NAME).mkdir(parents=True)
    (folder / f"{NAME}.gz").write_bytes(server.body)
    assert Glove(output="mean").fit_transform(["fig"]).tolist() == [[3, 4]]
    assert not server.requests


def test_a_damaged_download_is_not_kept(server, tmp_path):
    server.body = server.body[:-5]
    with pytest.raises(SommelierError, match=r"checksum.*set features\.glove\.path"):
        Glove(output="mean").fit(["fig"])
    assert not list((tmp_path / "downloads").iterdir())
