"""The best presets against their baselines: python -m benchmarks.accuracy DATA_FOLDER [task]

Needs fastText (pip install fasttext-wheel). With --search, it repeats the search that chose
fastText's settings, which sees only the default split's training rows.
"""

import argparse
import re
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import fasttext
import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

import sommelier
from benchmarks.commands import cold, dataset_of
from sommelier.evaluation import significance
from sommelier.support.parallel import thread_map
from sommelier.tasks.metrics import F1


@dataclass(frozen=True)
class FastText:
    epoch: int = 10
    lr: float = 0.25
    word_ngrams: int = 2
    min_count: int = 1
    dim: int = 50
    loss: str = "softmax"
    longest_subword: int = 0
    balance: float = 0.0
    """As in model=mlp: probabilities are divided by the classes' shares to this power."""

    def probabilities(self, train, texts):
        """One column for each class."""
        codes, classes = pd.factorize(train["true"], sort=True)
        lines = [
            f"__label__{code} {spaced(text)}\n"
            for code, text in zip(codes, train["masked"], strict=True)
        ]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            # fastText learns in file order, and the reviews' order is not random.
            path.write_text("".join(np.random.default_rng(0).permutation(lines)), "utf-8")
            model = fasttext.train_supervised(
                str(path),
                epoch=self.epoch,
                lr=self.lr,
                wordNgrams=self.word_ngrams,
                minCount=self.min_count,
                dim=self.dim,
                loss=self.loss,
                minn=min(3, self.longest_subword),
                maxn=self.longest_subword,
                thread=1,
                verbose=0,
            )
        table = np.zeros((len(texts), len(classes)))
        for row, text in zip(table, texts, strict=True):
            # model.predict() garbles its probabilities under NumPy 2.
            for chance, name in model.f.predict(spaced(text) + "\n", -1, 0.0, "strict"):
                row[int(name.removeprefix("__label__"))] = chance
        return pd.DataFrame(table, texts.index, classes)

    def decide(self, train, probabilities):
        return (probabilities / train["true"].value_counts() ** self.balance).idxmax(axis=1)


@dataclass(frozen=True)
class Task:
    baseline: str
    overrides: str
    fasttext: FastText
    """What the search chose."""
    search_from: FastText


TASKS = {
    "score": Task(
        "BoW + SVM (C=5, gamma=0.02)",
        "features=bow model=svm model.C=5 model.gamma=0.02 "
        "model.class_weight=null model.break_ties=false",
        FastText(epoch=5, min_count=5, dim=20, balance=0.4),
        FastText(),
    ),
    "variety": Task(
        "Balanced TF-IDF + linear SVM",
        "features=tfidf model=linear_svm model.C=0.3 model.class_weight=balanced",
        FastText(epoch=20, lr=1.0, word_ngrams=3, dim=100, longest_subword=5, balance=0.5),
        FastText(lr=1.0),
    ),
}
SPACE = {
    "epoch": [5, 10, 20, 40],
    "lr": [0.1, 0.25, 0.5, 1.0],
    "word_ngrams": [1, 2, 3],
    "min_count": [1, 5],
    "loss": ["softmax", "ova"],
    "dim": [20, 50, 100],
    "longest_subword": [0, 5],
}


def spaced(text):
    return " ".join(re.findall(r"\w+|[^\w\s]", text.lower()))


def search(rows, best):
    """One setting at a time, by macro F1 on a quarter of the rows, each with its best balance."""
    train, held = train_test_split(rows, test_size=0.25, stratify=rows["true"], random_state=0)
    top, tried = 0.0, set()
    for name, values in SPACE.items():
        for candidate in [replace(best, **{name: value}, balance=0.0) for value in values]:
            if candidate in tried:
                continue
            tried.add(candidate)
            probabilities = candidate.probabilities(train, held["masked"])
            scores = {
                each: f1_score(held["true"], each.decide(train, probabilities), average="macro")
                for each in (replace(candidate, balance=tenths / 10) for tenths in range(11))
            }
            chosen = max(scores, key=scores.get)
            print(f"{scores[chosen]:.4f} {chosen}", flush=True)
            if scores[chosen] > top:
                best, top = chosen, scores[chosen]
    return best


def run_fasttext(settings, overrides):
    dataset = dataset_of(overrides)

    def predict(fold):
        train, test = dataset.rows.iloc[fold.train], dataset.rows.iloc[fold.test]
        predicted = settings.decide(train, settings.probabilities(train, test["masked"]))
        return test[["row", "id", "true"]].assign(predicted=predicted)

    return pd.concat(thread_map(predict, dataset.folds))


def run_sommelier(overrides):
    return sommelier.run(overrides).predictions


def report(name, split, data):
    task, shared = TASKS[name], [*data, f"target={name}", f"split={split}"]
    contenders = {
        f"`experiments=best_{name}`": lambda: run_sommelier([f"experiments=best_{name}", *shared]),
        task.baseline: lambda: run_sommelier([*shared, *task.overrides.split()]),
        "fastText": lambda: run_fasttext(task.fasttext, shared),
    }
    preset = None
    for method, predict in contenders.items():
        start = time.perf_counter()
        made = predict()
        seconds, estimate = time.perf_counter() - start, significance.estimate(made, F1)
        lead = error = ""
        if preset is None:
            preset = estimate
        elif not estimate.shifts.index.equals(preset.shifts.index):
            raise SystemExit(f"{method} was scored on other rows than the preset.")
        else:
            difference = significance.judge(preset - estimate)
            lead = f"{difference.value:+.3f} ({difference.low:+.3f} to {difference.high:+.3f})"
        if "predicted_value" in made:
            error = f"{(made['predicted_value'] - made['value']).abs().mean():.3f}"
        accuracy = (made["true"] == made["predicted"]).mean()
        print(
            f"| {name} | {split}, {len(made):,} | {method} | {estimate.value:.3f} | {accuracy:.3f} "
            f"| {error} | {lead} | {seconds:.0f} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("task", nargs="?", choices=list(TASKS))
    parser.add_argument("--search", action="store_true")
    arguments = parser.parse_args()
    data = [f"data.path={arguments.folder.absolute() / 'winemag-150k-part.csv.gz'}"]
    names = [arguments.task] if arguments.task else list(TASKS)
    if arguments.search:
        for name in names:
            dataset = dataset_of([*data, f"target={name}"])
            training = dataset.rows.iloc[dataset.folds[0].train]
            print(f"Chosen for {name}: {search(training, TASKS[name].search_from)}")
        return
    print(
        "| Task | Rows | Method | Macro F1 | Accuracy | MAE | The preset's lead (95%) | Seconds |"
    )
    print("|---" * 8 + "|")
    for name in names:
        with cold():
            for split in ("holdout", "cv"):
                report(name, split, data)


if __name__ == "__main__":
    main()
