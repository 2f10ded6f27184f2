import itertools
import json

import numpy as np
import pandas as pd
import pytest

from sommelier.evaluation.scorecard import score_rows
from sommelier.tasks import KINDS
from sommelier.tracking import schema
from sommelier.tracking.stored_run import StoredRun


class Runs:
    """Makes stored runs whose scores and artifacts agree."""

    def __init__(self, folder):
        self.folder = folder
        self.numbers = itertools.count(1)
        self.classes = ["red", "white", "rosé"]
        self.text = "Review {row}"
        self.kind = "classes"

    def predictions(self, accuracy, noise, rows):
        random = np.random.default_rng(noise)
        rows, count = np.array(rows), len(self.classes)
        true = rows % count
        wrong = random.random(len(rows)) >= accuracy
        predicted = (true + wrong * random.integers(1, count, len(rows))) % count
        labels = np.array(self.classes)
        texts = [self.text.replace("{row}", str(row)) for row in rows]
        sides = {"true": labels[true], "predicted": labels[predicted]}
        if self.kind == "number":
            sides = {
                "true": 10.0 * rows,
                "predicted": 10 * rows + wrong * random.normal(0, 900, len(rows)),
            }
        elif self.kind == "label_sets":
            sides = {
                k: [[x, "dry"][: row % 4] for row, x in enumerate(v)] for k, v in sides.items()
            }
        sure = {} if self.kind == "number" else {"confidence": random.beta(4 - 2 * wrong, 2)}
        return pd.DataFrame({"row": rows, "text": texts} | sides | sure)

    def evaluate(self, frame):
        return score_rows(KINDS[self.kind].of(frame["true"]), frame)

    def __call__(
        self, features="bow", test=0.7, *, val=None, params=None, tags=None, noise=None,
        rows=range(600), status="FINISHED", n_train=2400,
    ):  # fmt: skip
        number = next(self.numbers)
        folder = self.folder / str(number)
        folder.mkdir()
        metrics = {"seconds_total": 1.5, "n_train": n_train}
        for part, accuracy, scored in (("", test, rows), ("val_", val, range(5000, 5300))):
            if accuracy is not None:
                frame = self.predictions(accuracy, noise or number, scored)
                frame.to_parquet(folder / (part + schema.PREDICTIONS))
                scores = self.evaluate(frame).metrics
                metrics |= {part + name: value for name, value in scores.items()}
        check = {"name": "twins", "description": "Test rows with a twin", "count": 30, "of": 600}
        (folder / schema.LEAK_AUDIT).write_text(json.dumps({"rules_off": [], "checks": [check]}))
        (folder / schema.CLASSES).write_text(
            json.dumps({"classes": self.classes, "ordered": False})
        )
        known = {
            schema.TASK_TAG: str(rows),
            schema.KIND_TAG: self.kind,
            schema.DATA_TAG: "synthetic demo",
            schema.DATA_HASH_TAG: "aaaaaaaaaaaa",
        }
        if val is not None:
            known[schema.VALIDATION_TAG] = "v"
        usual = {"features": features, "model": "svm", "seed": "0", "split.seed": "0"}
        return StoredRun(
            f"{number:08x}" * 4, features, "wine", status, float(number),
            usual | (params or {}), metrics, known | (tags or {}), folder.joinpath,
        )  # fmt: skip


@pytest.fixture
def run(tmp_path):
    return Runs(tmp_path)
