"""The Kaggle reviews, downloaded once."""

from pathlib import Path
from zipfile import ZipFile

from sommelier.support import cache, progress
from sommelier.support.downloads import downloading

FILE = "winemag-data-130k-v2.csv"
PAGE = "https://www.kaggle.com/datasets/zynicide/wine-reviews"
URL = "https://www.kaggle.com/api/v1/datasets/download/zynicide/wine-reviews"  # needs no account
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
            folder = _destination().parent
            with downloading(FILE, URL, folder, _CURE) as file, ZipFile(file) as archive:
                Path(archive.extract(FILE, file.parent)).replace(_destination())
    return _destination()


def _destination() -> Path:
    return cache.folder() / "downloads" / FILE
