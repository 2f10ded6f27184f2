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
LEAST_MEAN = {"auto": 0.765, "embeddings": 0.79, "best": 0.825}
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


def verdict(what, value, least):
    print(f"{what}: {value:.4f}, against at least {least}: {'met' if value >= least else 'MISSED'}")


def judge(scores, seconds):
    """Each table has a row per task and a column per method."""
    ran = set(scores)
    if len(scores) == len(TASKS):
        for method in ran & set(LEAST_MEAN):
            verdict(f"The mean of {method}", scores[method].mean(), LEAST_MEAN[method])
    if "best" in ran and "banking77" in scores.index:
        verdict("best on banking77", scores["best"]["banking77"], 0.945)
    if "auto" in ran and (peers := list(ran & set(PEERS))):
        leads = scores["auto"] - scores[peers].max(axis=1)
        verdict("The smallest lead of auto over a peer", leads.min(), -0.01)
    if {"auto", "autogluon"} <= ran:
        verdict(
            "AutoGluon's time over auto's", seconds["autogluon"].sum() / seconds["auto"].sum(), 4
        )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=lambda path: Path(path).absolute())
    parser.add_argument("methods", nargs="*", default=[*OURS, *PEERS])
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument("--peers", default=sys.executable)
    arguments = parser.parse_args()
    with cold():  # numba compiles once per installation, which is not timed
        sommelier("data=demo", "model=auto", "split.train_rows=300")
    scores, seconds = pd.DataFrame(), pd.DataFrame()
    for method in arguments.methods:
        for task in arguments.tasks:
            with cold():
                found = measure(method, arguments.folder, task, arguments.peers)
            scores.loc[task, method], seconds.loc[task, method] = found
            print(f"{method} on {task}: {found[0]:.4f} in {found[1]:.1f} s", flush=True)
        mean, total = scores[method].mean(), seconds[method].sum()
        print(f"{method}: mean {mean:.4f}, {total:.0f} s", flush=True)
    judge(scores, seconds)


if __name__ == "__main__":
    main()
