"""The default GloVe vectors, fetched once into gensim's data folder."""

import io
import os
import socket
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from sommelier.errors import SommelierError
from sommelier.support import cache, progress

NAME = "glove-wiki-gigaword-200"
PATIENCE_SECONDS = 5


def default_vectors() -> Path:
    # gensim's downloader goes online even to say where a file is.
    folder = Path(os.environ.get("GENSIM_DATA_DIR", "~/gensim-data")).expanduser() / NAME
    path = folder / f"{NAME}.gz"
    with cache.exclusive(NAME):
        if not folder.exists():
            _download(folder.parent)
    if not path.exists():
        raise SommelierError(f"{folder} has lost its vectors. Delete it to download them again.")
    return path


def _download(folder: Path) -> None:
    from gensim import downloader

    timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(PATIENCE_SECONDS)  # the downloader has no timeout of its own
    try:
        with progress.task("Downloading GloVe 6B 200d", 1) as advance:

            def report(blocks: int, block_size: int, total: int) -> None:
                advance(block_size / max(total, block_size))

            mute = SimpleNamespace(stdout=io.StringIO())
            with (
                patch.multiple(downloader, BASE_DIR=str(folder), _progress=report, sys=mute),
                patch.object(downloader.logger, "disabled", True),
            ):
                downloader.load(NAME, return_path=True)
    except Exception as error:  # it raises plain Exception
        raise SommelierError(
            f"Could not download {NAME} to {folder}. Check the network, or set "
            "features.glove.path to a GloVe or word2vec file, such as glove.6B.200d.txt from "
            f"https://nlp.stanford.edu/projects/glove/. The downloader said: {error}"
        ) from error
    finally:
        socket.setdefaulttimeout(timeout)
