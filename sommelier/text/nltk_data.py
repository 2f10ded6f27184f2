"""NLTK's data: found where NLTK looks for it (NLTK_DATA first), or downloaded once."""

from pathlib import Path

from sommelier.errors import SommelierError
from sommelier.support import cache, progress
from sommelier.support.downloads import downloading

SENTENCES = "tokenizers/punkt_tab"
TAGGER = "taggers/averaged_perceptron_tagger_eng"
STOP_WORDS = "corpora/stopwords"

_PROGRAM = """
import sys, nltk
nltk.data.path.insert(0, sys.argv[1])
nltk.download({packages!r}, sys.argv[1], quiet=True, raise_on_error=True)
"""


def require(*resources: str) -> None:
    """Raise unless the resources are here. Never uses the network."""
    if missing := _missing(resources):
        raise SommelierError(f"NLTK's data is missing. {_cure(missing)}")


def obtain(*resources: str) -> None:
    """Download the resources that are not here yet."""
    if not _missing(resources):
        return
    with cache.exclusive("nltk-download"):
        if missing := _missing(resources):
            _download(missing)


def _missing(resources: tuple[str, ...]) -> list[str]:
    import nltk

    missing = []
    for resource in resources:
        try:
            nltk.data.find(f"{resource}/")
        except LookupError:
            missing.append(resource)
    return missing


def _packages(resources: list[str]) -> list[str]:
    return [resource.partition("/")[2] for resource in resources]


def _cure(resources: list[str]) -> str:
    return (
        "With a network, run `python -m nltk.downloader -d nltk_data "
        f"{' '.join(_packages(resources))}`, then set the environment variable NLTK_DATA to that "
        "folder."
    )


def _download(resources: list[str]) -> None:
    from nltk.downloader import Downloader

    home, packages = Path(Downloader().download_dir), _packages(resources)
    progress.note(f"Downloading NLTK's {', '.join(packages)} to {home}.")
    program = _PROGRAM.format(packages=packages)
    with downloading("NLTK's data", program, home, _cure(resources)) as folder:
        for resource in resources:
            (home / resource).parent.mkdir(exist_ok=True)
            (folder / resource).rename(home / resource)
