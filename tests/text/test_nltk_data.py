import io
import zipfile

import nltk
import pytest

from sommelier.errors import SommelierError
from sommelier.text import nltk_data
from sommelier.text.content_words import ContentWords


@pytest.fixture(autouse=True)
def nltk_without_data(file_server, tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(nltk_data, "URL", file_server.url + "{}.zip")


def test_data_is_downloaded_once_and_quietly(file_server, tmp_path, capfd):
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("stopwords/english", "the\n")
    file_server.body = zipped.getvalue()
    nltk_data.obtain(nltk_data.STOP_WORDS)
    nltk_data.obtain(nltk_data.STOP_WORDS)
    assert file_server.requests == ["/corpora/stopwords.zip"]
    assert (tmp_path / "corpora/stopwords/english").read_text() == "the\n"
    assert capfd.readouterr() == ("", "")


def test_a_failed_download_names_everything_to_get(file_server):
    file_server.body = b"<html>Sign in to this network"
    with pytest.raises(SommelierError, match=r"punkt_tab averaged_\w+ stopwords.*NLTK_DATA"):
        ContentWords().check()


def test_transform_never_downloads():
    with pytest.raises(SommelierError, match=r"is missing\. With a network"):
        ContentWords().transform(["a wine"])
