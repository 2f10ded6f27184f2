"""Downloading a file so that it cannot hang and leaves nothing half done."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen
from zipfile import BadZipFile

from sommelier.errors import SommelierError
from sommelier.support import progress

TIMEOUT_SECONDS = 30.0


@contextmanager
def downloading(what: str, url: str, parent: Path, cure: str) -> Iterator[Path]:
    """Yield the downloaded file, in a temporary folder inside `parent`. Move out what should stay.

    A failure, or an OSError or BadZipFile in the block, becomes an error that ends with `cure`.
    """
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent, prefix=".fetching-") as folder:
            path = Path(folder, "download")
            with (
                urlopen(url, timeout=TIMEOUT_SECONDS) as response,
                path.open("wb") as file,
                progress.task(f"Downloading {what}", response.length) as advance,
            ):
                while block := response.read(1 << 16):
                    advance(file.write(block))
                if response.length:  # the bytes that were promised and never came
                    raise OSError("the connection broke off")
            yield path
    except (OSError, HTTPException, BadZipFile) as error:
        raise SommelierError(f"Could not download {what} ({error}). {cure}") from None
