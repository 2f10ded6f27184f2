"""What a released version stored still opens, with the same predictions."""

import json
import os
import subprocess
import sys
import tarfile
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
import yaml

import sommelier
from sommelier.config import user_code
from sommelier.config.building import build
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import plan
from tests.programs import command, in_process, stored_runs

ARCHIVES = sorted(Path(__file__).parent.glob("format-*.tar.xz"))
BARE_MLFLOW = """
import json, sys, mlflow
texts, folders = json.load(sys.stdin)
print(json.dumps([list(mlflow.pyfunc.load_model(each).predict(texts)) for each in folders]))
"""


def can_load(settings):
    if "content_words" in settings:
        return "NLTK_DATA" in os.environ
    if "bert" in settings:
        return find_spec("torch")
    return "embeddings" not in settings or find_spec("onnxruntime")


def answers(stored):
    """Numbers may round differently on another processor."""
    return pytest.approx(stored, rel=1e-4) if isinstance(stored[0], float) else stored


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def expected(request, workdir):
    with tarfile.open(request.param) as archive:
        archive.extractall(filter="data")
    content = json.loads(Path("expected.json").read_text())
    return content | {"runs": [run for run in content["runs"] if can_load(run["settings"])]}


def test_mlflow_alone_loads_every_model_of_an_untouched_store(expected, tmp_path):
    described = Path.cwd().glob("mlruns/**/MLmodel")
    by_run = {yaml.safe_load(path.read_text())["run_id"]: str(path.parent) for path in described}
    folders = [by_run[run["run_id"]] for run in expected["runs"]]
    loaded = subprocess.run(
        [sys.executable, "-c", BARE_MLFLOW],
        input=json.dumps([expected["texts"], folders]),
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert loaded.returncode == 0, loaded.stderr
    assert json.loads(loaded.stdout) == [answers(run["labels"]) for run in expected["runs"]]


def test_compare_ranks_and_pairs_the_runs(expected):
    runs = stored_runs()
    boards = [sommelier.compare(name) for name in {run.experiment for run in runs}]
    board = pd.concat(boards)
    assert sorted(board["run_ids"].sum()) == sorted(run.run_id for run in runs)
    assert (
        {"best", "cannot tell apart"}
        <= set(board["verdict"])
        <= {"best", "cannot tell apart", "worse"}
    )
    merits = [each["f1_macro"] if "f1_macro" in each else -each["mae"] for each in boards]
    assert all(each.is_monotonic_decreasing for each in merits)
    in_process("compare", "--html", "report.html")
    assert "Leaderboard" in Path("report.html").read_text("utf-8")


def test_predict_uses_a_run(expected):
    run = expected["runs"][0]
    done = command("predict", "--run", run["run_id"], *expected["texts"])
    assert done.stdout.splitlines() == run["labels"], done.stderr


def test_evaluate_refuses_a_model_of_format_1_with_the_cure(workdir):
    with tarfile.open(ARCHIVES[0]) as archive:
        archive.extractall(filter="data")
    with pytest.raises(sommelier.SommelierError, match=r"its training texts.*config\.yaml"):
        in_process("evaluate", "tickets.csv")


def test_a_prompted_model_keeps_its_server_and_examples(workdir):
    with tarfile.open(Path(__file__).with_name("format-3.tar.xz")) as archive:
        archive.extractall(filter="data")
    (run,) = [run for run in stored_runs() if run.params["model"] == "llm"]
    prompted = run.model.predictor
    assert prompted.server.url == run.params["model.url"] and "billing" in prompted.prompt
    assert len(prompted.texts) == len(prompted.labels) == run.metrics["n_train"]


def test_each_config_opens_with_the_same_options(expected):
    stored = {run.run_id: run for run in stored_runs()}
    for run in expected["runs"]:
        old = stored[run["run_id"]]
        config = old.artifact("config.yaml").read_text()
        Path("again.yaml").write_text(config.replace(expected["folder"], str(Path.cwd())))
        (job,) = plan(["experiments=again.yaml"], Catalogue(), multirun=False)
        with user_code.importable():
            params = build(job).params()
        kept = [key for key in old.params.keys() & params.keys() if "path" not in key]
        assert {"features", "model", "target", "split", "split.seed"} <= {*kept}
        assert {key: params[key] for key in kept} == {key: old.params[key] for key in kept}
