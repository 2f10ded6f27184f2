"""`experiments=best` with all labels, few or none: python -m benchmarks.best DATA_FOLDER [CASE ...]

`all`, `eight` and `none` score the suite's test files, and share your cache of embeddings.
`setfit` and `release` time cold commands beside SetFit and beside version 0.2.0, which fine-tuned.
They run only when named, and need `--setfit PYTHON`, of an environment that has the setfit package,
or `--release FOLDER`.
"""

import argparse
import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from benchmarks.commands import cold, dataset_of, ratio_row, row, runs, sommelier
from benchmarks.suite import TASKS, ask_peer, files_of

EIGHT = "split.per_class=8"


def data_of(folder, task):
    train, test, label = files_of(folder, task)
    return [f"data.path={train}", f"data.test_path={test}", f"data.label={label}"]


def scores(*arguments):
    with tempfile.TemporaryDirectory() as empty, chdir(empty):
        sommelier(*arguments, "experiments=best")
        return [run.metrics["f1_macro"] for run in runs()]


def over_the_suite(what, least, options, *settings):
    means = []
    for task in options.tasks:
        found = scores(*settings, *data_of(options.folder, task))
        row(f"{what}: {task}", f"{np.mean(found):.4f} {np.round(found, 3)}")
        means.append(np.mean(found))
    if options.tasks == TASKS:
        row(f"{what}: mean", f"{np.mean(means):.4f}", least, bool(np.mean(means) >= least))


def no_labels(options):
    for task, least in [("banking77", 0.70), ("tweet_emotion", 0.62)]:
        train, _, label = files_of(options.folder, task)
        table = pd.read_csv(train)
        names = json.dumps(sorted(set(table[label])))
        with tempfile.TemporaryDirectory() as folder:
            table[["text"]].to_csv(texts := Path(folder, "texts.csv"), index=False)
            data = [f"data.path={texts}", *data_of(options.folder, task)[1:]]
            (score,) = scores(*data, f"target.classes={names}")
        row(f"No labels: {task}", f"{score:.4f}", least, score >= least)


def beside_setfit(options):
    data = [*data_of(options.folder, "banking77"), EIGHT]
    with cold():
        ours, (run,) = sommelier(*data, "experiments=best"), runs()
        dataset = dataset_of(data)
        rows, fold = dataset.rows.rename(columns={"true": "label"}), dataset.whole
        train, test = rows.iloc[fold.train], rows.iloc[fold.test]
        answers, seconds = ask_peer("setfit", options.setfit, train, test)
    ratio_row("Eight a class on Banking77, against SetFit", ours.seconds, seconds, 5)
    theirs = f1_score(test["label"], answers, average="macro")
    row("Their macro F1", f"{run.metrics['f1_macro']:.3f} against {theirs:.3f}")


def beside_release(options):
    for task in ("trec", "tweet_emotion"):
        command = [*data_of(options.folder, task), "experiments=best"]
        with cold():
            ours = sommelier(*command)
        row(f"Peak memory on {task}", f"{ours.gigabytes:.2f} GB", "3 GB", ours.gigabytes < 3)
        with cold():
            theirs = sommelier(*command, release=options.release)
        ratio_row(f"{task}, against 0.2.0", ours.seconds, theirs.seconds, 8)


CASES = {
    "all": lambda options: over_the_suite("All labels", 0.825, options),
    "eight": lambda options: over_the_suite(
        "Eight a class", 0.66, options, "-m", EIGHT, "split.seed=0,1,2"
    ),
    "none": no_labels,
    "setfit": beside_setfit,
    "release": beside_release,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).absolute())
    parser.add_argument("cases", nargs="*", default=["all", "eight", "none"])
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument("--setfit", default=sys.executable)
    parser.add_argument("--release", type=lambda path: Path(path).absolute())
    options = parser.parse_args()
    if "release" in options.cases and not options.release:
        parser.error("the case release needs --release FOLDER")
    print("| What | Measured | Target | |\n|---|---|---|---|")
    for name in options.cases:
        CASES[name](options)


if __name__ == "__main__":
    main()
