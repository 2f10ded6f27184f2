"""Saved models with the steps that the stores lack still give their answers."""

import json
import tarfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import sommelier


@pytest.mark.parametrize(
    "archive", sorted(Path(__file__).parent.glob("models-*.tar.xz")), ids=lambda path: path.name
)
def test_each_model_gives_the_labels_and_probabilities_that_it_gave(archive, workdir):
    with tarfile.open(archive) as packed:
        packed.extractall(filter="data")
    folders = list(workdir.glob("models/*"))
    assert folders
    for folder in folders:
        expected = json.loads((folder / "expected.json").read_text())
        settings, rows, labels = (expected[key] for key in ("settings", "rows", "labels"))
        if "bert" in settings and not find_spec("torch"):
            continue
        model = sommelier.load_model(folder)
        labels = pytest.approx(labels, rel=1e-4) if isinstance(labels[0], float) else labels
        assert model.predict(rows).tolist() == labels, settings
        if probabilities := expected.get("probabilities"):
            assert model.predict_proba(rows) == pytest.approx(np.array(probabilities), abs=1e-3)
