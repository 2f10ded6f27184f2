"""NLTK's data: found where NLTK looks for it (NLTK_DATA first), or downloaded once."""

from pathlib import Path
from zipfile import ZipFile

from sommelier.errors import SommelierError
from sommelier.support import cache, progress
from sommelier.support.downloads import downloading

SENTENCES = "tokenizers/punkt_tab"
TAGGER = "taggers/averaged_perceptron_tagger_eng"
STOP_WORDS = "corpora/stopwords"
URL = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/{}.zip"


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
    for resource in resources:
        target, url = home / resource, URL.format(resource)
        with downloading("NLTK's data", url, target.parent, _cure(resources)) as file:
            with ZipFile(file) as archive:
                archive.extractall(file.parent)
            file.with_name(target.name).rename(target)
