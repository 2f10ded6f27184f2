"""A saved model predicts where only its requirements are installed, and Sommelier is not."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from collections import defaultdict
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

import sommelier
from sommelier.saving.mlflow_model import save_model

STORES = Path(__file__).parents[1] / "stores"
TICKETS = [f"data.path={STORES.parents[1] / 'docs/examples/tickets.csv'}", "data.label=queue"]
PLAIN = """
import sys
sys.path.append("auto/code/sommelier.zip")
import sommelier
print(*sommelier.load_model("auto").predict("The courier lost my parcel"))
print(*sorted({name.split(".")[1] for name in sys.modules if name.startswith("sommelier.")}))
for other in ("svm", "nb"):
    try:
        sommelier.load_model(other).predict("parcels")
    except sommelier.SommelierError as error:
        print(error)
"""
PREDICT = """
import json, sys, mlflow.pyfunc
for folder, rows in json.load(sys.stdin):
    served = mlflow.pyfunc.load_model(folder)
    print(json.dumps(served.predict(rows, {"explain": True})["predicted"].tolist()))
"""


def environment(pins, folder):
    """A folder of links to these packages and to those that they depend on, and to no other."""
    folder.mkdir()
    wanted, seen = [Requirement(pin) for pin in pins], set()
    while wanted:
        package = metadata.distribution((requirement := wanted.pop()).name)
        if package.name in seen:
            continue
        seen.add(package.name)
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (folder / top).exists():
                (folder / top).symlink_to(package.locate_file(top))
        for each in map(Requirement, package.requires or ()):
            extras = requirement.extras or {""}
            if not each.marker or any(each.marker.evaluate({"extra": name}) for name in extras):
                wanted.append(each)
    return os.environ | {"PYTHONPATH": str(folder)}


def stored_models():
    """The folder of a model with each kind of step, and some rows for it."""
    for name in ("format-2.tar.xz", "models-2.tar.xz"):
        with tarfile.open(STORES / name) as archive:
            archive.extractall(filter="data")
    store = json.loads(Path("expected.json").read_text())
    settings = {run["run_id"]: run["settings"] for run in store["runs"]}
    for path in Path("mlruns").rglob("MLmodel"):
        yield settings[yaml.safe_load(path.read_text())["run_id"]], path.parent, store["texts"]
    for path in Path("models").glob("*/expected.json"):
        expected = json.loads(path.read_text())
        yield expected["settings"], path.parent, expected["rows"]


@pytest.mark.slow
def test_every_kind_of_step_predicts_with_its_requirements_alone(workdir):
    by_pins = defaultdict(list)
    for number, (settings, path, rows) in enumerate(stored_models()):
        if "bert" in settings or ("embeddings" in settings and not find_spec("onnxruntime")):
            continue  # PyTorch takes too long to start
        save_model(model := sommelier.load_model(path), folder := workdir / f"saved-{number}")
        pins = (folder / "requirements.txt").read_text()
        by_pins[pins].append((str(folder), rows, model.predict(rows).tolist()))
    for number, (pins, models) in enumerate(by_pins.items()):
        done = subprocess.run(
            [sys.executable, "-S", "-c", PREDICT],
            input=json.dumps([each[:2] for each in models]),
            env=environment(pins.split(), workdir / f"site-{number}"),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        assert list(map(json.loads, done.stdout.splitlines())) == [each[2] for each in models]


def test_plain_python_loads_a_default_model_with_the_core_alone_and_names_what_is_missing(workdir):
    for name, more in {"auto": [], "svm": [], "nb": ["text.stem=english"]}.items():
        shutil.copytree(sommelier.run([*TICKETS, f"model={name}", *more]).artifact("model"), name)
    pins = [pin for pin in Path("auto/requirements.txt").read_text().split() if "mlflow" not in pin]
    env = environment(pins, workdir / "site")
    heavy = {"matplotlib", "mlflow", "nltk", "numba", "openpyxl", "pyarrow", "sqlalchemy"}
    assert not heavy & {path.name for path in Path("site").iterdir()}
    done = subprocess.run([sys.executable, "-S", "-c", PLAIN], env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    label, packages, svm, stems = done.stdout.decode().splitlines()
    assert label == "shipping" and 'needs "numba"' in svm and 'needs "nltk"' in stems
    core = "errors features leaks models prediction runs saving support tasks text"
    assert packages == core
