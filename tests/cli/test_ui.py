import os
import re
import signal
import socket
import urllib.request
from contextlib import suppress

import psutil
import pytest
from mlflow import MlflowClient

from sommelier import SommelierError
from sommelier.cli import ui
from sommelier.tracking.store import open_store
from tests.mlflow_ui import browser_page, column, scored_run, serving

NOTE = "<h1>big</h1> *stars* [link](x)\n```"


def scores(f1, part=""):
    return {f"{part}f1_macro": f1, f"{part}precision_macro": 0.25, f"{part}recall_macro": 0.75}


def fail(store, experiment):
    with suppress(SommelierError), store.start_run(experiment, "broken", {}, {}):
        raise SommelierError("No column <text>.")


@pytest.fixture
def store(workdir, model_folder):
    """Its runs have no ranks yet, like those of format 1."""
    store = open_store(None)
    for name, f1 in (("lda", 0.6), ("bow", 0.8)):
        scored_run(store, "sealed", name, scores(f1, "val_"), tags={"sommelier.validation_rows": 1})
    leaky = {"sommelier.task": "other", "sommelier.rules_off": "twins"}
    scored_run(store, "plain", "leaky", scores(0.99), tags=leaky)
    scored_run(store, "plain", "lda", scores(0.3) | scores(0.9, "val_"))
    noted = {"mlflow.note.content": NOTE}
    scored_run(store, "plain", "best", scores(0.7), {"model.alpha": "0.1"}, noted, model_folder)
    fail(store, "plain")
    scored_run(store, "plain", "tfidf", scores(0.5), {"model.alpha": "1"})
    return store


@pytest.mark.slow
def test_the_leaderboard_holds_while_a_user_looks_around(store):
    def assert_leaderboard():
        assert column(page, "f1_macro", 5) == ["0.7", "0.5", "0.3", "0.99", "-"]
        assert column(page, "sommelier.rank", 5)[:3] == ["1", "2", "3"]
        assert column(page, "sommelier.rules_off", 5)[3] == "twins"
        assert column(page, "features", 5)[:4] == ["best", "tfidf", "lda", "leaky"]
        assert column(page, "model.alpha", 5)[:2] == ["0.1", "1"]

    def open_run(name):
        page.get_by_role("link", name=name, exact=True).click()
        page.wait_for_url(re.compile(r"/runs/\w+"))

    with browser_page() as page, serving("--port", "0") as (_, _, url):
        page.goto(url)
        assert_leaderboard()
        page.reload()
        assert_leaderboard()
        for name in ("precision_macro", "recall_macro"):
            box = page.locator(f'.ag-cell[col-id$=".`{name}`"]').first.bounding_box()
            assert box["x"] + box["width"] < 1280 - 32  # less the page's margin

        open_run("best")
        best = next(run for run in store.runs("plain") if run.name == "best")
        page.get_by_text(f'sommelier.load_model("{best.run_id}")').wait_for()
        assert page.get_by_text("<h1>big</h1>").inner_text() == NOTE
        page.locator(f'a[href*="{store.client.model(best.run_id).id}"]').first.wait_for()
        page.go_back()
        assert_leaderboard()

        open_run("broken")
        assert page.get_by_text("Failed. No column <text>.").bounding_box()["y"] < 400
        page.get_by_role("link", name="plain", exact=True).last.click()
        assert_leaderboard()

        boxes = page.locator(".ag-row .ag-selection-checkbox input")
        boxes.nth(0).check()
        boxes.nth(1).check()
        page.get_by_role("button", name="Compare", exact=True).click()
        page.wait_for_url(re.compile("compare-runs"))
        page.locator("main").get_by_role("link", name="plain", exact=True).first.click()
        assert_leaderboard()

        page.goto(f"{url.partition('#')[0]}#/experiments/{store.experiment('sealed').id}")
        assert column(page, "val_f1_macro", 2) == ["0.8", "0.6"]
        assert column(page, "val_precision_macro", 2) == ["0.25", "0.25"]


def test_a_sweep_that_failed_is_not_hidden_by_older_results(store, monkeypatch, capsys):
    monkeypatch.setattr("sommelier.tracking.server.serve", lambda _, __, announce: announce())
    fail(store, "new")
    fail(store, "new")
    ui.main(["--no-browser", "--port", "0"])
    assert capsys.readouterr().out.splitlines()[:3] == [
        "The latest 2 runs did not finish. broken: No column <text>.",
        "For the latest results, add --experiment plain",
        'The leaderboard of "new" is at',
    ]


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
            assert f"opened {origin}/#/experiments/" in shown
            assert "hunter2" not in shown

            children = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stdout.read(), children) == (0, "", [])
    assert sorted(path.name for path in workdir.iterdir()) == ["mlflow.db", "mlruns"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--experiment", "nope"], "Its experiments are: plain; sealed"),
        (["--port", "70000"], "There is no port"),
        (["--tracking-uri", "absent.db"], "There is no store"),
    ],
)
def test_mistakes_are_refused_before_serving(store, arguments, message):
    with pytest.raises(SommelierError, match=message):
        ui.main(arguments)
