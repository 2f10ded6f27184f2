"""The Kaggle reviews, downloaded once."""

import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

from sommelier.errors import SommelierError
from sommelier.support import cache, progress

DATASET = "zynicide/wine-reviews"
FILE = "winemag-data-130k-v2.csv"
PAGE = f"https://www.kaggle.com/datasets/{DATASET}"
SECONDS_TO_ANSWER = 10.0
SECONDS_STALLED = 120.0

# kagglehub prints as it goes and waits on a silent network without end, so it gets its own process.
_PROGRAM = (
    "import kagglehub, sys; kagglehub.dataset_download(*sys.argv[1:3], output_dir=sys.argv[3])"
)
_SETTINGS = {"DISABLE_COLAB_CACHE": "1", "DISABLE_KAGGLE_CACHE": "1"}  # these ignore output_dir


def downloaded() -> Path | None:
    """The file, if it is here in full. Never uses the network."""
    return _destination() if _destination().is_file() else None


def download() -> Path:
    """The file, fetched first if it is not here yet."""
    with cache.exclusive("kaggle-download"):
        if not downloaded():
            progress.note(
                f"Downloading Wine Reviews by Zack Thoutt from {PAGE}. The reviews are Wine "
                "Enthusiast's; the licence is CC BY-NC-SA 4.0 (no commercial use)."
            )
            try:
                _fetch_and_publish()
            except (OSError, zipfile.BadZipFile) as error:
                raise SommelierError(
                    f"Could not download {FILE} from Kaggle ({error}). Get it from {PAGE} and "
                    f"pass data.path={FILE}, or try the synthetic reviews with data=demo."
                ) from None
    return _destination()


def _destination() -> Path:
    return cache.folder() / "downloads" / FILE


def _fetch_and_publish() -> None:
    folder = _destination().parent
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".fetching-") as aside:
        file = Path(aside, "fetched", FILE)
        _run_kagglehub(file, Path(aside, "log"))
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                if FILE in archive.namelist():
                    file = Path(archive.extract(FILE, aside))
        with file.open("rb") as content:
            if b"description,designation,points" not in content.readline(1000):
                raise OSError("what came is not the table of reviews")
        file.replace(_destination())


def _run_kagglehub(file: Path, log: Path) -> None:
    command = [sys.executable, "-P", "-c", _PROGRAM, DATASET, FILE, str(file.parent)]
    with (
        log.open("wb") as errors,
        subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=errors, env=os.environ | _SETTINGS
        ) as process,
    ):
        try:
            _watch(process, file, log)
        finally:
            process.kill()
    if process.returncode:
        raise OSError(_reason(log.read_text(encoding="utf-8", errors="replace")))


def _watch(process: subprocess.Popen[bytes], file: Path, log: Path) -> None:
    deadline, size, shown = time.monotonic() + SECONDS_TO_ANSWER, -1, 0
    with progress.task(f"Downloading {FILE}", 100) as advance:
        while True:
            finished = process.poll() is not None
            percent = max(map(int, re.findall(rb"(\d+)%\|", log.read_bytes())), default=0)
            advance(percent - shown)
            shown = percent
            if finished:
                return
            with suppress(FileNotFoundError):
                if file.stat().st_size != size:
                    deadline, size = time.monotonic() + SECONDS_STALLED, file.stat().st_size
            if time.monotonic() > deadline:
                raise TimeoutError("no answer")
            time.sleep(0.1)


def _reason(traceback: str) -> str:
    if status := re.search(r"\b(\d{3}) (?:Client|Server) Error", traceback):
        return f"it answered with HTTP status {status[1]}"
    if "requests.exceptions." in traceback:
        return "no connection, or one that broke off"
    return traceback.strip().rpartition("\n")[2]
