import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from dataclasses import replace
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

import cloudpickle
import mlflow
import numpy as np
import pandas as pd
import pytest
import requests
from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import Array

import sommelier
from sommelier import SommelierError
from sommelier.saving import kinds, mlflow_model, requirements
from sommelier.saving.mlflow_model import save_model
from sommelier.tasks import Classes, LabelSets, Number

TEXTS = ["ripe plum", "crisp pear", "007"]
LABELS = ["red", "white", "spy"]


@pytest.fixture(scope="module")
def model(model_folder):
    return mlflow.pyfunc.load_model(str(model_folder))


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


@pytest.mark.parametrize(
    ("task", "kind"),
    [(Classes([]), "string"), (Number(), "double"), (LabelSets([]), Array(DataType.string))],
)
def test_the_description_is_what_mlflow_would_write(task, kind):
    params = [ParamSpec("precision", "double", 0.0), ParamSpec("confidence", "boolean", False)]
    params += [ParamSpec("top_k", "long", 0), ParamSpec("explain", "boolean", False)]
    outputs = Schema([ColSpec(kind, "predicted")])
    signature = mlflow.models.ModelSignature(outputs=outputs, params=ParamSchema(params))
    theirs = mlflow.models.Model(run_id="abc", signature=signature)
    mlflow.pyfunc.add_to_model(
        theirs, "sommelier_loader_v3", "data", "code", "conda.yaml", "python_env.yaml"
    )
    ours = mlflow_model._description(SimpleNamespace(task=task, run={"id": "abc"}))
    theirs.model_uuid, theirs.utc_time_created = ours["model_uuid"], ours["utc_time_created"]
    assert mlflow.models.Model.from_dict(ours).to_dict() == theirs.to_dict()
    assert ours["signature"] == signature.to_dict()


def test_a_text_is_found_at_its_dotted_path_even_in_a_table_of_one_column(small_model):
    nested = replace(small_model, layout={"text_columns": ["Data.text"]})
    assert list(nested.predict([{"data": {"text": "plum", "note": "pear pear"}}])) == ["red"]


def test_one_text_and_none(model):
    assert list(model.predict("crisp pear")) == ["white"]
    assert list(model.predict([])) == []


def test_unknown_columns_are_refused(model):
    with pytest.raises(ValueError, match="Give one column of texts"):
        model.predict(pd.DataFrame({"a": TEXTS, "b": TEXTS}))


def test_an_empty_text_gets_no_label(model):
    assert list(model.predict(["plum", " ", None])) == ["red", "", ""]


def test_requirements_are_pinned_and_nothing_is_copied(workdir, small_model):
    for name in ("pyproject.toml", "uv.lock"):
        (workdir / name).write_text("")
    save_model(small_model, folder := workdir / "model")
    pins = dict(pin.split("==") for pin in (folder / "requirements.txt").read_text().split())
    assert {"mlflow-skinny", "numpy", "scikit-learn"} <= pins.keys()
    assert not {"sommelier", "torch", "hydra-core", "gensim"} & pins.keys()
    assert all(metadata.version(name) == version for name, version in pins.items())
    assert not [*folder.rglob("pyproject.toml"), *folder.rglob("uv.lock")]


def test_a_model_of_built_in_parts_names_no_module_and_holds_no_pickle(model_folder):
    data = model_folder / "data"
    names = sorted(path.name for path in data.iterdir())
    assert names == ["arrays.npz", "manifest.json", "vocabularies.json"]
    assert not any(b"sommelier." in (data / name).read_bytes() for name in names)


@pytest.mark.parametrize("name", ["arrays.npz", "manifest.json", "vocabularies.json"])
def test_any_damaged_byte_is_noticed(model_folder, tmp_path, name):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    content = (folder / "data" / name).read_bytes()
    places = [at for at in range(0, len(content), 1 + len(content) // 60) if content[at] > 32]
    for place in places:
        damaged = content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
        (folder / "data" / name).write_bytes(damaged)
        with pytest.raises(SommelierError, match=f"{name} is damaged"):
            sommelier.load_model(folder)
    assert places


def test_a_step_of_a_later_version_is_refused(small_model, tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(kinds.KINDS["words"], "version", 99)
        save_model(small_model, tmp_path / "model")
    with pytest.raises(SommelierError, match='"words", version 99'):
        sommelier.load_model(tmp_path / "model")


def test_every_kind_names_its_class():
    for kind in kinds.KINDS.values():
        if "torch" not in kind.path or find_spec("torch"):
            found = resolve_name(kind.path)
            assert f"{found.__module__}.{found.__qualname__}" == kind.path


def test_an_old_version_goes_through_each_later_upgrade(monkeypatch):
    def renamed(old):
        return old | {"least_": old["lowest_"]}

    def doubled(old):
        return old | {"least_": old["least_"] * 2}

    kind = kinds.Kind("features.length.Length", "least_", renamed, doubled)
    monkeypatch.setitem(kinds.KINDS, "length", kind)
    assert vars(kinds.restore("length", 1, {"lowest_": 3, "gone": 1})) == {"least_": 6}
    assert vars(kinds.restore("length", 2, {"least_": 3})) == {"least_": 6}
    assert vars(kinds.restore("length", 3, {"least_": 3})) == {"least_": 3}


def test_what_cannot_be_saved_is_explained(small_model, tmp_path):
    with pytest.raises(SommelierError, match="cannot be saved"):
        save_model(replace(small_model, mask=threading.Lock()), tmp_path / "model")


OWN_MODULE = """
class Own:
    def transform(self, texts):
        import yaml
        return [yaml.safe_load("pear") for text in texts]
"""
LOAD = """
import sys, mlflow.pyfunc
print(*mlflow.pyfunc.load_model(sys.argv[1]).predict(["plum"]))
print(sys.modules["sommelier"].__file__)
"""


@pytest.fixture
def own_model(small_model, tmp_path, monkeypatch):
    (tmp_path / "own_part.py").write_text(OWN_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    own = import_module("own_part")
    cloudpickle.register_pickle_by_value(own)
    yield replace(small_model, mask=own.Own())
    cloudpickle.unregister_pickle_by_value(own)
    del sys.modules["own_part"]


def test_a_model_loads_without_sommelier_or_the_users_module(tmp_path, workdir, own_model):
    save_model(own_model, tmp_path / "model")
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
    assert label == "white" and source != sommelier.__file__


def test_a_pickle_from_other_library_versions_warns(tmp_path, own_model, monkeypatch):
    monkeypatch.setattr(requirements, "pinned_requirements", lambda modules: ["numpy==1.0"])
    save_model(own_model, tmp_path / "model")
    with pytest.warns(UserWarning, match=r"saved with numpy 1\.0"):
        sommelier.load_model(tmp_path / "model")


def test_the_bundled_source_never_shadows_the_installed_one(model):
    assert not [entry for entry in sys.path if entry.endswith("sommelier.zip")]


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
                return json.loads(answer.text)["predictions" if answer.ok else "message"]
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
        for key in ("inputs", "instances", "dataframe_records"):
            assert ask({key: [{"text": "plum"}, {"text": None}]}) == ["red", ""]
        assert ask({"inputs": {"text": None}}) == ask({"inputs": [None]}) == [""]
        assert "Give one column of texts" in ask({"inputs": {"a": TEXTS, "b": TEXTS}})
        assert "Give a share" in ask({"inputs": TEXTS, "params": {"precision": 98.0}})
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
