"""Running Sommelier as users do, and reading back what it stored."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pandas as pd

from sommelier.tracking.store import open_store
from sommelier.wine.demo import demo_reviews

COMMAND = [sys.executable, "-m", "sommelier"]
SMALL = ["data=demo", "split.train_rows=500"]
TICKETS = Path(__file__).parents[1] / "docs/examples/tickets.csv"


def command(*arguments, env=None, cwd=None):
    return subprocess.run(
        [*COMMAND, *arguments],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        cwd=cwd,
        timeout=300,
    )


def in_process(name, *arguments):
    """A command's `.out` and `.err`, without the seconds that a new process takes to start."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        assert import_module(f"sommelier.cli.{name}").main(list(arguments)) == 0
    return SimpleNamespace(out=out.getvalue(), err=err.getvalue())


def stored_runs(uri=None):
    store = open_store(uri, create=False)
    return [run for name in store.experiments() for run in store.runs(name)]


def artifact(result, name):
    return open_store(None, create=False).run(result.run_id).artifact(name)


def predictions(result, prefix=""):
    return pd.read_parquet(artifact(result, f"{prefix}predictions.parquet"))


def audit(result):
    checks = json.loads(artifact(result, "leak_audit.json").read_text())["checks"]
    return {check["name"]: check["count"] for check in checks}


def model_of(run):
    return run.model


def saved(result):
    return model_of(open_store(None, create=False).run(result.run_id))


def assert_models_repeat_themselves(results, folder):
    """Loaded by a new process in another folder, each model makes its run's predictions."""
    made = {
        result.model_uri: predictions(result)[["text", "predicted"]].to_dict("list")
        for result in results
    }
    write(folder / "made.json", json.dumps(made))
    script = """
import json, sys, mlflow
mlflow.set_tracking_uri(sys.argv[1])
for uri, made in json.load(open("made.json")).items():
    print(list(mlflow.pyfunc.load_model(uri).predict(made["text"])) == made["predicted"])
"""
    loaded = subprocess.run(
        [sys.executable, "-c", script, f"sqlite:///{Path.cwd()}/mlflow.db"],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert loaded.stdout.split() == ["True"] * len(results), loaded.stderr


def distinct_reviews(count):
    """Reviews that stay distinct whatever is folded, masked or appended."""
    reviews = demo_reviews().head(count)
    return reviews.assign(
        description=reviews["description"] + " Cask no" + reviews.index.astype(str)
    )


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
