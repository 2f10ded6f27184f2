"""NLTK refuses to fetch from loopback addresses, so the stand-in for its server is a folder."""

import hashlib
import threading
import zipfile

import nltk
import pytest
from nltk.downloader import Downloader

from sommelier.errors import SommelierError
from sommelier.text import nltk_data
from sommelier.text.content_words import ContentWords


@pytest.fixture(autouse=True)
def index(tmp_path, monkeypatch):
    """An NLTK with no data, and the place where it expects its index of packages."""
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(Downloader, "DEFAULT_URL", (tmp_path / "index.xml").as_uri())
    return tmp_path / "index.xml"


def test_data_is_downloaded_once_and_quietly(index, capsys):
    package = index.with_name("served.zip")
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("stopwords/english", "the\n")
    content = package.read_bytes()
    index.write_text(
        f'<nltk_data><packages><package id="stopwords" subdir="corpora" url="{package.as_uri()}" '
        f'size="{len(content)}" unzipped_size="4" checksum="" '
        f'sha256_checksum="{hashlib.sha256(content).hexdigest()}" unzip="1"/>'
        "</packages></nltk_data>"
    )
    nltk_data.obtain(nltk_data.STOP_WORDS)
    index.unlink()
    nltk_data.obtain(nltk_data.STOP_WORDS)
    assert (index.parent / "corpora/stopwords/english").read_text() == "the\n"
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("page", [None, "<html>Sign in to this network"])
def test_a_failed_download_names_everything_to_get(index, page):
    if page:
        index.write_text(page)
    with pytest.raises(SommelierError, match=r"punkt_tab averaged_\w+ stopwords.*NLTK_DATA"):
        ContentWords().check()


def test_a_silent_network_is_given_up_on(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(Downloader, "index", lambda self: released.wait(30))
    monkeypatch.setattr(nltk_data, "SECONDS_TO_ANSWER", 0.05)
    with pytest.raises(SommelierError, match="no answer"):
        nltk_data.obtain(nltk_data.TAGGER)
    released.set()


def test_transform_never_downloads():
    with pytest.raises(SommelierError, match=r"is missing\. With a network"):
        ContentWords().transform(["a wine"])
