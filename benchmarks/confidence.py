"""Calibration, abstaining and suspect labels, on test files that the runs never saw.

    python -m benchmarks.confidence DATA_FOLDER [task ...] [--peers PYTHON]

The comparison of suspect labels needs cleanlab, in the environment of `--peers`.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import sommelier
from benchmarks.commands import cold
from benchmarks.suite import ask_peer, files_of
from sommelier.evaluation.scorecard import score_rows

MODELS = ["svm", "linear_svm", "nb", "auto"]
PRECISION = 0.98
FLIPPED = 0.03


def read(path, label):
    return pd.read_csv(path, dtype=str, keep_default_na=False).rename(columns={label: "label"})


def confidence(folder, task):
    train, test, label = files_of(folder, task)
    test = read(test, label)
    for name in MODELS:
        model = sommelier.run([f"data.path={train}", f"data.label={label}", f"model={name}"]).model
        new = test[~np.logical_or(*model.seen.find(test["text"]))]
        made = model.answers(new["text"])
        right = (made["predicted"] == new["label"]).to_numpy()
        error = score_rows(model.task, made.assign(true=new["label"])).metrics["calibration_error"]
        try:
            answered = model.predict(new["text"], PRECISION) != ""
            abstaining = f"{right[answered].mean():.3f} on {answered.mean():.0%}"
        except sommelier.SommelierError:
            abstaining = "out of reach"
        print(f"| {task} | {name} | {error:.3f} | {abstaining} |", flush=True)


def suspects(folder, interpreter):
    train, _, label = files_of(folder, "banking77")
    table, random = read(train, label), np.random.default_rng(0)
    codes, names = pd.factorize(table["label"])
    flipped = random.choice(len(table), round(FLIPPED * len(table)), replace=False)
    codes[flipped] = (codes[flipped] + random.integers(1, len(names), len(flipped))) % len(names)
    table["label"] = names[codes]
    lists = {"cleanlab": ask_peer("cleanlab", interpreter, table, table[:0])[0].astype(int)}
    for name in MODELS:
        split = "split=holdout" if name == "auto" else "split=cv"
        run = sommelier.run([f"model={name}", split], table)
        lists[name] = pd.read_csv(run.artifact("suspect_labels.csv"))["row"]
    tops = (len(flipped), len(lists["cleanlab"]))
    print(f"\n| Of {len(flipped)} flipped labels | In the top {tops[0]} | In the top {tops[1]} |")
    for name, rows in lists.items():
        print(f"| {name} |", *(f"{rows[:top].isin(flipped).sum()} |" for top in tops), flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=lambda path: Path(path).absolute())
    parser.add_argument(
        "tasks", nargs="*", default=["banking77", "r8", "tweet_emotion", "suspects"]
    )
    parser.add_argument("--peers", default=sys.executable)
    arguments = parser.parse_args()
    print(f"| Task | Model | Calibration error | Precision at {PRECISION}, and rows answered |")
    for task in arguments.tasks:
        with cold():
            if task == "suspects":
                suspects(arguments.folder, arguments.peers)
            else:
                confidence(arguments.folder, task)


if __name__ == "__main__":
    main()
