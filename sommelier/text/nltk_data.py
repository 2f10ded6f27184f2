"""NLTK's data: found where NLTK looks for it (NLTK_DATA first), or downloaded once."""

import threading
from concurrent.futures import Future
from typing import Any

from sommelier.errors import SommelierError
from sommelier.support import cache, progress

SENTENCES = "tokenizers/punkt_tab"
TAGGER = "taggers/averaged_perceptron_tagger_eng"
STOP_WORDS = "corpora/stopwords"
SECONDS_TO_ANSWER = 8.0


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
            try:
                _download(missing)
            except (OSError, ValueError, SyntaxError) as error:  # the last: a page that is not XML
                reason = " ".join(str(error).split()) or "no answer"
                raise SommelierError(
                    f"NLTK's data is missing and could not be downloaded ({reason}). "
                    + _cure(missing)
                ) from None


def _missing(resources: tuple[str, ...]) -> list[str]:
    import nltk

    missing = []
    for resource in resources:
        try:
            nltk.data.find(f"{resource}/")
        except LookupError:
            missing.append(resource.partition("/")[2])
    return missing


def _cure(packages: list[str]) -> str:
    return (
        f"With a network, run `python -m nltk.downloader -d nltk_data {' '.join(packages)}`, "
        "then set the environment variable NLTK_DATA to that folder."
    )


def _download(packages: list[str]) -> None:
    from nltk.downloader import Downloader, ErrorMessage

    downloader = Downloader()
    progress.note(f"Downloading NLTK's {', '.join(packages)} to {downloader.download_dir}.")
    with progress.task("Downloading NLTK's data", len(packages)) as advance:
        _read_index(downloader)
        for package in packages:
            for message in downloader.incr_download(package):
                if isinstance(message, ErrorMessage):
                    raise OSError(message.message)
            advance(1)


def _read_index(downloader: Any) -> None:
    """On a thread that can be left behind: NLTK waits a long time on a silent network."""
    index: Future[object] = Future()

    def read() -> None:
        try:
            index.set_result(downloader.index())
        except Exception as error:
            index.set_exception(error)

    threading.Thread(target=read, daemon=True).start()
    index.result(SECONDS_TO_ANSWER)
