"""MLflow's web interface in a real browser, and runs with chosen scores to show in it."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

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


def scored_run(store, experiment, name, metrics, params=None, tags=None, model=None):
    params = {"features": name, "model": "nb", "seed": "0"} | (params or {})
    with store.start_run(experiment, name, params, {"sommelier.task": "t"} | (tags or {})) as run:
        run.log_metrics(metrics)
        if model:
            run.log_model(model)
    return run.run_id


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


@contextmanager
def browser_page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        page = browser.new_page(viewport={"width": 2000, "height": 900})
        page.set_default_timeout(60_000)
        yield page


def column(page, name, rows):
    """A column of the runs table from top to bottom, which is not the order in the document."""
    selector = f'.ag-cell[col-id$=".`{name}`"]'
    page.locator(selector).nth(rows - 1).wait_for()
    return page.locator(selector).evaluate_all(
        """cells => cells
            .map(cell => [cell.parentNode.getAttribute("row-index"), cell.innerText])
            .sort((a, b) => a[0] - b[0])
            .map(cell => cell[1])"""
    )
