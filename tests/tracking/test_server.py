"""Stores beyond one machine: PostgreSQL, and an MLflow server in front of it."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress

import pandas as pd
import pytest
import requests
import sqlalchemy

from sommelier import SommelierError
from sommelier.cli import ui
from sommelier.tracking.mlflow_internals import Database
from sommelier.tracking.store import open_store
from tests.mlflow_ui import browser_page, column, scored_run, serving
from tests.programs import model_of

POSTGRES = os.environ.get("SOMMELIER_TEST_POSTGRES")
pytestmark = pytest.mark.skipif(
    not POSTGRES, reason="set SOMMELIER_TEST_POSTGRES to a database URI"
)

LOAD = """
import json, sys, mlflow.pyfunc
model = mlflow.pyfunc.load_model(sys.argv[1])
print(json.dumps(model.predict(json.load(sys.stdin)).tolist()))
"""
SERVER_STOPPER = """
import os, signal
from sklearn.naive_bayes import MultinomialNB

class Stopper(MultinomialNB):
    def fit(self, X, y):
        os.killpg({group}, signal.SIGKILL)
        return super().fit(X, y)
"""


def execute(uri, sql):
    engine = sqlalchemy.create_engine(uri, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(sql)
    engine.dispose()


@pytest.fixture
def postgres():
    """The URI of an empty database."""
    name = f"sommelier_{uuid.uuid4().hex}"
    url = sqlalchemy.make_url(POSTGRES).set(drivername="postgresql+psycopg2")
    execute(url, f"CREATE DATABASE {name}")
    yield url.set(database=name).render_as_string(hide_password=False)
    execute(url, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def server(postgres, free_port, tmp_path):
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", postgres]
    command += ["--artifacts-destination", tmp_path / "served", "--workers", "1"]
    command += ["--host", "127.0.0.1", "--port", str(free_port)]
    lean = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}
    process = subprocess.Popen(command, cwd=tmp_path, env=os.environ | lean, start_new_session=True)
    try:
        deadline = time.monotonic() + 180
        while True:
            assert process.poll() is None and time.monotonic() < deadline
            with suppress(requests.ConnectionError):
                requests.get(f"http://127.0.0.1:{free_port}/health")
                break
            time.sleep(0.2)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def python(*arguments, status=0, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "hunter2" not in done.stdout + done.stderr
    return done


def test_a_sweep_on_a_server_that_later_goes_away(server, free_port, workdir, tmp_path):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    uri = f"http://ann:hunter2@127.0.0.1:{free_port}"
    run = ["-m", "sommelier", "data=demo", f"tracking.uri={uri}"]
    python(*run, "-m", "features=bow,tfidf", "model=nb", "hydra/launcher=submitit_local")

    rows = json.loads(python("-m", "sommelier", "compare", "--json", "--tracking-uri", uri).stdout)
    assert sorted(row["features"] for row in rows) == ["bow", "tfidf"]
    best = open_store(uri, create=False).run(rows[0]["run_id"])
    assert rows[0]["f1_macro"] == pytest.approx(best.metrics["f1_macro"])
    with pytest.raises(FileNotFoundError):
        best.artifact("absent.csv")

    logged = pd.read_parquet(best.artifact("predictions.parquet"))
    texts, env = logged["text"].tolist(), os.environ | {"MLFLOW_TRACKING_URI": uri}
    loaded = python("-c", LOAD, f"runs:/{best.run_id}/model", input=json.dumps(texts), env=env)
    assert json.loads(loaded.stdout) == logged["predicted"].tolist()
    assert list(model_of(open_store(uri).run(best.run_id)).predict(texts)) == list(
        logged["predicted"]
    )

    assert len(list((tmp_path / "served").rglob("MLmodel"))) == 2
    assert not (workdir / "mlflow.db").exists()
    assert not [f for f in tmp_path.rglob("*") if f.is_file() and b"hunter2" in f.read_bytes()]

    (workdir / "stopper.py").write_text(SERVER_STOPPER.format(group=server.pid))
    (workdir / "conf" / "model").mkdir(parents=True)
    (workdir / "conf" / "model" / "stopper.yaml").write_text("_target_: stopper.Stopper")
    lost = python(*run, "features=bow", "model=stopper", status=2)
    assert "macro F1" in lost.stdout
    assert "Cannot reach the store" in lost.stderr
    assert "Traceback" not in lost.stderr


def test_the_ui_on_a_bare_server_and_on_its_database(
    server, postgres, free_port, workdir, tmp_path, model_folder, capsys
):
    uri = f"http://127.0.0.1:{free_port}"
    store = open_store(uri)
    for name, f1 in (("lda", 0.3), ("bow", 0.7), ("tfidf", 0.5)):
        tags = {"sommelier.fingerprint": name}
        scored_run(store, "task", name, {"f1_macro": f1}, tags=tags, model=model_folder)
    model_id = store.client.model(store.finished(["lda"])["lda"].run_id).id
    assert (store.model_folder(f"models:/{model_id}") / "MLmodel").is_file()
    next((tmp_path / "served").rglob(f"{model_id}/artifacts/MLmodel")).write_text("cut")
    assert list(store.finished(["lda", "bow"])) == ["bow"]

    ui.main(["--tracking-uri", uri, "--no-browser"])
    with browser_page() as page:
        page.goto(capsys.readouterr().out.splitlines()[1])
        assert column(page, "f1_macro", 3) == ["0.7", "0.5", "0.3"]
        page.goto("about:blank")
        page.goto(f"{uri}/#/experiments/1/runs?workflowType=machine_learning")
        page.get_by_role("button", name="Views").click()
        page.get_by_text("Leaderboard", exact=True).click()
        assert column(page, "features", 3) == ["bow", "tfidf", "lda"]

        with serving("--port", "0", "--tracking-uri", postgres) as (_, _, url):
            page.goto(url)
            assert column(page, "sommelier.rank", 3) == ["1", "2", "3"]


def test_postgresql_without_a_server(postgres, workdir, record, model_folder):
    uri = postgres.replace("+psycopg2", "")
    with pytest.raises(SommelierError, match="There is no store"):
        open_store(uri, create=False)
    store, name = open_store(uri), "long " * 200
    run_id = record(store, name, model=model_folder, odd="\0" + "é" * 9000)
    assert [run.run_id for run in store.runs(name)] == [run_id]
    assert list(model_of(store.run(run_id)).predict(["plum"])) == ["red"]

    older = Database.known_revisions()[1]
    execute(postgres, f"UPDATE alembic_version SET version_num = '{older}'")
    with pytest.raises(SommelierError, match="Back it up"):
        open_store(uri)
