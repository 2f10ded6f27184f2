"""NLTK refuses to fetch from loopback addresses, so the stand-in for its server is a folder."""

import hashlib
import zipfile

import nltk
import pytest

from sommelier.errors import SommelierError
from sommelier.support import downloads
from sommelier.text import nltk_data
from sommelier.text.content_words import ContentWords


@pytest.fixture(autouse=True)
def index(tmp_path, monkeypatch):
    """An NLTK with no data, and the place where it expects its index of packages."""
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(downloads, "SECONDS_TO_ANSWER", 60)
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    redirect = f"import nltk; nltk.downloader._downloader._url = '{tmp_path.as_uri()}/index.xml'"
    monkeypatch.setattr(nltk_data, "_PROGRAM", redirect + nltk_data._PROGRAM)
    return tmp_path / "index.xml"


def test_data_is_downloaded_once_and_quietly(index, capfd):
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
    assert capfd.readouterr() == ("", "")


def test_a_failed_download_names_everything_to_get(index):
    index.write_text("<html>Sign in to this network")
    with pytest.raises(SommelierError, match=r"punkt_tab averaged_\w+ stopwords.*NLTK_DATA"):
        ContentWords().check()


def test_transform_never_downloads():
    with pytest.raises(SommelierError, match=r"is missing\. With a network"):
        ContentWords().transform(["a wine"])
