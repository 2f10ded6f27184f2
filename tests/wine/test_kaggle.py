import io
import socket
import zipfile
from contextlib import nullcontext

import pytest

from sommelier.errors import SommelierError
from sommelier.support import downloads, progress
from sommelier.wine import kaggle

TABLE = b",country,description,designation,points\n0,US,Made up.,,88\n"


class Heard(progress.Listener):
    def __init__(self):
        self.notes, self.steps = [], []

    def note(self, text):
        self.notes.append(text)

    def task(self, description, total):
        return nullcontext(lambda amount: self.steps.append(amount / total))


@pytest.fixture
def server(file_server, tmp_path, monkeypatch):
    monkeypatch.setenv("SOMMELIER_CACHE", str(tmp_path))
    monkeypatch.setattr(kaggle, "URL", file_server.url)
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("another.csv", "a,b\n")
        archive.writestr(kaggle.FILE, TABLE)
    file_server.body = zipped.getvalue()
    return file_server


def test_downloads_once_with_licence_and_progress(server, capfd):
    assert kaggle.downloaded() is None
    with progress.listening(heard := Heard()):
        assert kaggle.download().read_bytes() == TABLE
        assert kaggle.download() == kaggle.downloaded()
    assert len(server.requests) == 1
    assert len(heard.notes) == 1 and "CC BY-NC-SA 4.0" in heard.notes[0]
    assert sum(heard.steps) == pytest.approx(1)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [("withheld", 500, "broke off"), ("status", 403, "403"), ("body", b"<html>", "not a zip")],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, setting, value, cause):
    setattr(server, setting, value)
    with pytest.raises(SommelierError, match=rf"{cause}.*data\.path="):
        kaggle.download()
    assert kaggle.downloaded() is None
    assert not list((tmp_path / "downloads").iterdir())


@pytest.mark.parametrize("silent", [False, True])
def test_offline_says_how_to_supply_the_file(server, monkeypatch, silent):
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.2)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if silent:
            port.listen()
        monkeypatch.setattr(kaggle, "URL", f"http://127.0.0.1:{port.getsockname()[1]}")
        cause = "timed out" if silent else "refused"
        with pytest.raises(SommelierError, match=rf"{cause}.*data\.path="):
            kaggle.download()
