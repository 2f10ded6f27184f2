import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

import psutil
import pytest
from mlflow import MlflowClient

from sommelier import SommelierError
from sommelier.cli import ui
from sommelier.tracking.store import open_store

# features, model, precision, recall, F1, validation F1; in the order of neither F1.
RUNS = [
    ("lda", "svm", 0.311, 0.312, 0.313, 0.91),
    ("bow+w2v", "logreg", 0.711, 0.712, 0.713, 0.81),
    ("tfidf", "nb", 0.511, 0.512, 0.513, 0.71),
]
LAUNCH = (
    "import signal, sys; from sommelier.cli.ui import main;"
    "signal.signal(signal.SIGINT, signal.default_int_handler); sys.exit(main(sys.argv[1:]))"
)
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture
def store(workdir):
    store = open_store(None)
    for experiment in ("with validation", "plain"):
        for features, model, precision, recall, f1, validation in RUNS:
            params = {"features": features, "model": model, "seed": "0"}
            with store.start_run(experiment, "a run", params, {}) as run:
                run.log_metrics(
                    {"precision_macro": precision, "recall_macro": recall, "f1_macro": f1}
                )
                if experiment != "plain":
                    run.log_metrics({"val_f1_macro": validation})
    return store


@contextmanager
def serving(*arguments):
    """The process of `sommelier ui`, what it printed, and the address in that."""
    command = [sys.executable, "-c", LAUNCH, "--no-browser", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                line = process.stdout.readline()
                assert line, printed
                printed += line
            yield process, printed, re.search(r"http://\S+", printed)[0]
        finally:
            process.kill()


def column(page, name):
    """A column of the runs table from top to bottom, which is not the order in the document."""
    cells = page.locator(f'.ag-cell[col-id$=".`{name}`"]')
    cells.nth(len(RUNS) - 1).wait_for()
    return [cell.inner_text() for cell in sorted(cells.all(), key=lambda c: c.bounding_box()["y"])]


def test_the_browser_shows_a_sorted_leaderboard(store):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with serving("--port", "0") as (_, _, url), playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        page = browser.new_page(viewport={"width": 1440, "height": 800})
        page.set_default_timeout(60_000)
        page.goto(url)
        assert column(page, "f1_macro") == ["0.713", "0.513", "0.313"]
        assert column(page, "precision_macro") == ["0.711", "0.511", "0.311"]
        assert column(page, "recall_macro") == ["0.712", "0.512", "0.312"]
        assert column(page, "features") == ["bow+w2v", "tfidf", "lda"]
        assert column(page, "model") == ["logreg", "nb", "svm"]
        playwright.expect(
            page.locator('.ag-cell[col-id="params.`model`"]').first
        ).to_be_in_viewport()

        page.goto("about:blank")
        page.goto(url.partition("/#")[0] + store.leaderboard_page("with validation"))
        assert column(page, "val_f1_macro") == ["0.91", "0.81", "0.71"]
        assert column(page, "features") == ["lda", "bow+w2v", "tfidf"]


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_a_busy_port_then_a_server_store_then_ctrl_c(store, workdir, monkeypatch, capsys):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with serving("--port", str(port)) as (process, printed, url):
            origin = url.partition("/#")[0]
            assert printed.startswith(f"Port {port} is not free")
            assert len(printed.splitlines()) == 4
            run_id = store.runs("plain")[0].run_id
            MlflowClient(store.uri).log_text(run_id, "seed: 0", "config.yaml")
            artifact = f"{origin}/get-artifact?run_uuid={run_id}&path=config.yaml"
            assert urllib.request.urlopen(artifact).read() == b"seed: 0"

            monkeypatch.setattr("webbrowser.open", lambda url: print("opened", url))
            assert ui.main(["--tracking-uri", origin.replace("//", "//ann:hunter2@")]) == 0
            shown = capsys.readouterr().out
            assert f"opened {url}" in shown
            assert "hunter2" not in shown

            children = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stdout.read(), children) == (0, "", [])
    assert sorted(path.name for path in workdir.iterdir()) == ["mlflow.db", "mlruns"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--experiment", "nope"], "Its experiments are: plain; with validation"),
        (["--port", "70000"], "There is no port"),
        (["--tracking-uri", "absent.db"], "There is no store"),
    ],
)
def test_mistakes_are_refused_before_serving(store, arguments, message):
    with pytest.raises(SommelierError, match=message):
        ui.main(arguments)
