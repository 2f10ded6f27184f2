import json
import os
import signal
import subprocess
import sys
import sysconfig
import time
from importlib import import_module, metadata
from pathlib import Path

import cloudpickle
import mlflow
import numpy as np
import pandas as pd
import pytest
import requests

import sommelier
from sommelier.saving.mlflow_model import save_model

TEXTS = ["ripe plum", "crisp pear", "007"]
LABELS = ["red", "white", "spy"]


@pytest.fixture(scope="module")
def model(classifier, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    save_model(classifier, folder, "0" * 32)
    return mlflow.pyfunc.load_model(str(folder))


@pytest.mark.parametrize(
    "data",
    [
        TEXTS,
        tuple(TEXTS),
        np.array(TEXTS),
        np.array(TEXTS).reshape(-1, 1),
        pd.Series(TEXTS, index=[7, 7, 2]),
        pd.DataFrame({"any name": TEXTS}),
        {"text": TEXTS},
        [{"text": text} for text in TEXTS],
        pd.DataFrame({"id": "lemon", "body": ["plum", None, "007"], "title": ["", "pear", None]}),
    ],
)
def test_each_text_gets_one_label(model, data):
    assert list(model.predict(data)) == LABELS


def test_one_text_and_none(model):
    assert list(model.predict("crisp pear")) == ["white"]
    assert list(model.predict([])) == []


def test_unknown_columns_are_refused(model):
    with pytest.raises(ValueError, match="Give one column of texts"):
        model.predict(pd.DataFrame({"a": TEXTS, "b": TEXTS}))


def test_requirements_are_pinned_and_nothing_is_copied(workdir, classifier):
    for name in ("pyproject.toml", "uv.lock"):
        (workdir / name).write_text("")
    save_model(classifier, folder := workdir / "model", "0" * 32)
    needed = ["cloudpickle", "mlflow", "numpy", "pandas", "scikit-learn"]
    pins = [f"{name}=={metadata.version(name)}" for name in needed]
    assert (folder / "requirements.txt").read_text().split() == pins
    assert not [*folder.rglob("pyproject.toml"), *folder.rglob("uv.lock")]


OWN_MODULE = """
from sommelier.support.digests import digest

class Own:
    def predict(self, texts):
        import yaml
        return [yaml.safe_load(repr(digest(text))) for text in texts]
"""
LOAD = """
import sys, mlflow.pyfunc
print(*mlflow.pyfunc.load_model(sys.argv[1]).predict(["plum"]))
print(sys.modules["sommelier"].__file__)
"""


def test_a_model_loads_without_sommelier_or_the_users_module(tmp_path, workdir, monkeypatch):
    (tmp_path / "own_part.py").write_text(OWN_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    own = import_module("own_part")
    cloudpickle.register_pickle_by_value(own)
    try:
        save_model(own.Own(), tmp_path / "model", "0" * 32)
    finally:
        cloudpickle.unregister_pickle_by_value(own)
    assert "PyYAML==" in (tmp_path / "model" / "requirements.txt").read_text()

    # The same libraries, less Sommelier itself and the .pth file of an editable install.
    libraries = tmp_path / "libraries"
    libraries.mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "sommelier" not in entry.name:
            (libraries / entry.name).symlink_to(entry)
    (workdir / "sommelier").mkdir()
    command = [sys.executable, "-S", "-c", LOAD, tmp_path / "model"]
    env = os.environ | {"PYTHONPATH": str(libraries)}
    label, source = subprocess.check_output(command, env=env, text=True).splitlines()
    assert [label] == own.Own().predict(["plum"])
    assert source != sommelier.__file__


def test_the_bundled_source_never_shadows_the_installed_one(model):
    copies = [entry for entry in sys.path if Path(entry, "sommelier", "__init__.py").exists()]
    assert {Path(entry).resolve() for entry in copies} <= {Path(sommelier.__file__).parents[1]}


@pytest.mark.skipif(os.name == "nt", reason="stops the server by its process group")
def test_mlflow_serves_the_model(model_folder, free_port):
    uri = str(model_folder)
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", uri]
    command += ["--env-manager", "local", "--host", "127.0.0.1", "--port", str(free_port)]
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    server = subprocess.Popen(command, env=os.environ | {"PATH": path}, start_new_session=True)

    def ask(body):
        deadline = time.monotonic() + 120
        while server.poll() is None and time.monotonic() < deadline:
            try:
                answer = requests.post(f"http://127.0.0.1:{free_port}/invocations", json=body)
                return json.loads(answer.text)["predictions"]
            except requests.ConnectionError:
                time.sleep(0.2)
        pytest.fail("the model server did not start")

    try:
        assert ask({"inputs": TEXTS}) == LABELS
        assert ask({"inputs": "crisp pear"}) == ["white"]
        assert ask({"inputs": {"text": TEXTS}}) == LABELS
        assert ask({"instances": TEXTS}) == LABELS
        assert ask({"dataframe_records": [{"note": text} for text in TEXTS]}) == LABELS
        split = {"columns": ["x"], "data": [[text] for text in TEXTS]}
        assert ask({"dataframe_split": split}) == LABELS
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
