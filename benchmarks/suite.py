"""`model=auto` and its peers on seven public tasks, each as one cold command on the same rows.

    python -m benchmarks.suite DATA_FOLDER [method ...] [--tasks NAME ...] [--peers PYTHON]

The peers need autogluon.tabular[lightgbm,catboost,xgboost] and fasttext-wheel. They pin older
libraries, so `--peers` names the Python of another environment.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd
from sklearn.metrics import f1_score

from benchmarks.commands import cold, dataset_of, python, runs, sommelier

TASKS = ["banking77", "trec", "sst5", "tweet_emotion", "tweet_irony", "r8", "german_news"]
OURS = {
    "auto": [],
    "embeddings": ["model.embeddings=Xenova/all-MiniLM-L6-v2"],
    "best": ["experiments=best"],
}
PEERS = ["scikit_learn", "fasttext", "autogluon"]


def files_of(folder, task):
    """The training file, the test file, and the label's column."""
    if task == "banking77":
        return folder / "banking77_train.csv", folder / "banking77_test.csv", "category"
    return folder / f"suite/{task}_train.csv.gz", folder / f"suite/{task}_test.csv.gz", "label"


def ask_peer(name, interpreter, train, test):
    for part, rows in (("train", train), ("test", test)):
        rows[["text", "label"]].to_csv(f"{part}.csv", index=False)
    measured = python(Path(__file__).with_name("peers.py"), name, interpreter=interpreter)
    return pd.read_csv("answers.csv", dtype=str, keep_default_na=False)["answer"], measured.seconds


def measure(method, folder, task, interpreter):
    train, test, label = files_of(folder, task)
    data = [f"data.path={train}", f"data.test_path={test}", f"data.label={label}"]
    if method in OURS:
        seconds = sommelier(*data, *OURS[method]).seconds
        return runs()[0].metrics["f1_macro"], seconds
    dataset = dataset_of(data)
    rows, fold = dataset.rows.rename(columns={"true": "label"}), dataset.whole
    answers, seconds = ask_peer(method, interpreter, rows.iloc[fold.train], rows.iloc[fold.test])
    true = rows["label"].iloc[fold.test]
    return f1_score(true, answers, labels=true.unique(), average="macro"), seconds


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=lambda path: Path(path).absolute())
    parser.add_argument("methods", nargs="*", default=[*OURS, *PEERS])
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument("--peers", default=sys.executable)
    arguments = parser.parse_args()
    with cold():  # numba compiles once per installation, which is not timed
        sommelier("data=demo", "model=auto", "split.train_rows=300")
    totals = {}
    for method in arguments.methods:
        found = []
        for task in arguments.tasks:
            with cold():
                found.append(measure(method, arguments.folder, task, arguments.peers))
            print(f"{method} on {task}: {found[-1][0]:.4f} in {found[-1][1]:.1f} s", flush=True)
        scores, seconds = zip(*found, strict=True)
        totals[method] = sum(seconds)
        print(f"{method}: mean {sum(scores) / len(scores):.4f}, {sum(seconds):.0f} s", flush=True)
    if {"auto", "autogluon"} <= totals.keys():
        share = totals["auto"] / totals["autogluon"]
        print(f"auto takes {share:.2f} of AutoGluon's time; the target is 0.25")


if __name__ == "__main__":
    main()
