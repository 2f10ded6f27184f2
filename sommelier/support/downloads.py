"""Running a library's downloader so that it is quiet, cannot hang and leaves nothing half done.

The downloaders of gensim, NLTK and kagglehub print as they go and wait on a silent network without
end, so each gets a process of its own.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sommelier.errors import SommelierError
from sommelier.support import progress

SECONDS_TO_ANSWER = 15.0
SECONDS_STALLED = 120.0


@contextmanager
def downloading(what: str, program: str, parent: Path, cure: str) -> Iterator[Path]:
    """Run a Python program that downloads into the folder `sys.argv[1]`, and yield that folder.

    The folder is a temporary one inside `parent`: rename out of it what should stay. A failure,
    or an OSError in the block, becomes an error that ends with `cure`.
    """
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent, prefix=".fetching-") as aside:
            folder, log = Path(aside, "fetched"), Path(aside, "log")
            folder.mkdir()
            with progress.task(f"Downloading {what}", 100) as advance:
                _run(program, folder, log, advance)
            yield folder
    except OSError as error:
        raise SommelierError(f"Could not download {what} ({error}). {cure}") from None


def _run(program: str, folder: Path, log: Path, advance: progress.Advance) -> None:
    command = [sys.executable, "-P", "-c", program, str(folder)]
    environment = os.environ | {"TMPDIR": str(folder)}  # a growing file there is progress too
    with (
        log.open("wb") as output,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment
        ) as process,
    ):
        try:
            _watch(process, folder, log, advance)
        finally:
            process.kill()
    if process.returncode:
        raise OSError(_reason(log.read_text(encoding="utf-8", errors="replace")))


def _watch(
    process: subprocess.Popen[bytes], folder: Path, log: Path, advance: progress.Advance
) -> None:
    deadline, size, shown = time.monotonic() + SECONDS_TO_ANSWER, 0, 0
    with log.open("rb") as output:
        while True:
            finished = process.poll() is not None
            percents = re.findall(rb"(\d+)(?:\.\d+)?%[ |]", output.read())
            percent = min(max([shown, *map(int, percents)]), 100)
            advance(percent - shown)
            shown = percent
            if finished:
                return
            with suppress(FileNotFoundError):  # the downloader renamed a file
                now = sum(1 + path.stat().st_size for path in folder.rglob("*") if path.is_file())
                if now != size:
                    deadline, size = time.monotonic() + SECONDS_STALLED, now
            if time.monotonic() > deadline:
                raise TimeoutError("no answer")
            time.sleep(0.1)


def _reason(output: str) -> str:
    if status := re.search(r"\b(\d{3}) (?:Client|Server) Error|HTTP Error (\d{3})", output):
        return f"the server answered with HTTP status {status[1] or status[2]}"
    if "requests.exceptions." in output or "URLError" in output:
        return "no connection, or one that broke off"
    return output.strip().rpartition("\n")[2]
