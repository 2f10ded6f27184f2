"""How busy `model=llm` keeps a stand-in server that answers 16 requests at once, each in 100 ms."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.chat_server import ChatServer, answer

CONCURRENCY, SECONDS, ROWS = 16, 0.1, 8000


def main() -> None:
    with (
        ChatServer(lambda request: time.sleep(SECONDS) or answer("a")) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        rows = (f"text {n * 7919:x},{'ab'[n % 2]}\n" for n in range(ROWS))
        Path(folder, "rows.csv").write_text("text,label\n" + "".join(rows))
        settings = ["data.path=rows.csv", "data.label=label", "model=llm", "model.name=stand-in"]
        settings += [f"model.url={server.url}", f"model.concurrency={CONCURRENCY}"]
        environment = os.environ | {"SOMMELIER_CACHE": folder}
        command = [sys.executable, "-m", "sommelier", *settings]
        subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    starts, ends = zip(*server.spans, strict=True)
    busy = len(starts) * SECONDS / CONCURRENCY / (max(ends) - min(starts))
    print(f"{len(starts):,} requests kept the server {busy:.1%} busy (target 90%).")


if __name__ == "__main__":
    main()
