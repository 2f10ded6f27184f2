"""The Kaggle reviews, downloaded once."""

import zipfile
from contextlib import suppress
from pathlib import Path

from sommelier.support import cache, progress
from sommelier.support.downloads import downloading

DATASET = "zynicide/wine-reviews"
FILE = "winemag-data-130k-v2.csv"
PAGE = f"https://www.kaggle.com/datasets/{DATASET}"

_PROGRAM = f"""
import os, sys
os.environ.update(DISABLE_COLAB_CACHE="1", DISABLE_KAGGLE_CACHE="1")  # they ignore output_dir
import kagglehub
kagglehub.dataset_download({DATASET!r}, {FILE!r}, output_dir=sys.argv[1])
"""
_CURE = (
    f"Get it from {PAGE} and pass data.path={FILE}, or try the synthetic reviews with data=demo."
)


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
            with downloading(FILE, _PROGRAM, _destination().parent, _CURE) as folder:
                _table(folder / FILE).replace(_destination())
    return _destination()


def _destination() -> Path:
    return cache.folder() / "downloads" / FILE


def _table(file: Path) -> Path:
    """Kaggle may send the file zipped under its own name, and a proxy may send a page."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(file) as archive:
        file = Path(archive.extract(FILE, file.parent / "unzipped"))
    with file.open("rb") as content:
        if b"description,designation,points" not in content.readline(1000):
            raise OSError("what came is not the table of reviews")
    return file
