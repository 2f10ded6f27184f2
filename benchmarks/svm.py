"""KernelSVC beside its peers: python -m benchmarks.svm DATA_FOLDER [case ...] [--rows N]

Times are wall seconds for fit plus predict, on every core, once each library has warmed up.
The cases against scikit-learn-intelex need that package. The cores-* cases set KernelSVC beside
itself on two cores.
"""

import argparse
import os
import time
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import train_test_split

from sommelier import KernelSVC
from sommelier.features.lda import Topics
from sommelier.support.parallel import cores

STUDY = {"C": 5, "gamma": 0.02}
STUDY_LDA = {"passes": 1, "iterations": 50, "alpha": 0.01, "eta": 0.01, "min_share": 0.01}
SCALED = {"C": 2, "gamma": "scale"}
BALANCED = {"C": 5, "gamma": "scale", "class_weight": "balanced"}
BAND_STARTS = [83, 87, 90, 94, 98]
LEAST_AGREEMENT = 0.998
PEERS = {"SVC": "sklearn.svm", "intelex": "sklearnex.svm"}
TWO_CORES = "2 cores"


@dataclass(frozen=True)
class Case:
    features: str
    rows: int | None = None
    label: str = "band"
    table: str = "distinct"
    settings: dict = field(default_factory=STUDY.copy)
    peer: str | None = "SVC"
    least_ratio: float | None = None
    most_seconds: float | None = None


CASES = {
    "bow-20k": Case("bow", 20_000, least_ratio=30),
    "bow-all": Case("bow", peer="intelex", least_ratio=10),
    "lda-all": Case("lda", peer="intelex"),
    "lda-scaled-all": Case("lda", settings=BALANCED, peer="intelex"),
    "study-lda-all": Case("study_lda", peer="intelex"),
    "varieties-all": Case("bow", label="variety", peer="intelex", least_ratio=10),
    "cores-bands": Case("bow", peer=TWO_CORES),
    "cores-varieties": Case("bow", label="variety", peer=TWO_CORES),
    "study": Case("bow", table="with_twins", peer=None, most_seconds=30),
    "lda-all-svc": Case("lda"),
    "lda": Case("lda", 12_000),
    "mixed": Case("mixed", 8_000),
    "varieties": Case("bow", 8_000, label="variety"),
    "weights": Case("bow", 8_000, settings=STUDY | {"class_weight": "balanced"}),
    "tfidf": Case("tfidf", 8_000, settings=SCALED),
    "bow-2k": Case("bow", 2_000),
    "banking77": Case("tfidf", label="category", table="banking", settings=SCALED),
}


class Inputs:
    def __init__(self, folder, cap):
        self.folder, self.cap = folder, cap

    @cached_property
    def reviews(self):
        table = pd.read_csv(self.folder / "winemag-150k-part.csv.gz")
        return table.assign(text=table.description, band=np.digitize(table.points, BAND_STARTS))

    @cached_property
    def distinct(self):
        table = popular(self.reviews.drop_duplicates("text"))
        return train_test_split(table, test_size=0.2, random_state=0)

    @cached_property
    def with_twins(self):
        table = popular(self.reviews)
        varieties = table.groupby("variety")
        early = varieties.cumcount() < (0.8 * varieties.text.transform("size")).round()
        return table[early], table[~early]

    @cached_property
    def banking(self):
        parts = (pd.read_csv(self.folder / f"banking77_{part}.csv") for part in ("train", "test"))
        return [part.sample(frac=1, random_state=0) for part in parts]

    def matrices(self, case):
        train, test = getattr(self, case.table)
        rows = min(case.rows or len(train), self.cap or len(train))
        if rows < len(train):
            train, test = train[:rows], test[: max(rows // 4, min(rows, 2_000))]
        X, X_test = extract(case.features, train.text.tolist(), test.text.tolist())
        return X, pd.factorize(train[case.label], sort=True)[0], X_test


def popular(table):
    return table[table.groupby("variety").text.transform("size") >= 200]


def extract(features, train, test):
    if features == "mixed":
        parts = zip(extract("bow", train, test), extract("lda", train, test), strict=True)
        return [sparse.hstack(pair, format="csr") for pair in parts]
    extractor = {
        "bow": CountVectorizer(min_df=2, dtype=np.float32),
        "tfidf": TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, dtype=np.float32),
        "lda": Topics(random_state=0),
        "study_lda": Topics(**STUDY_LDA, random_state=0),
    }[features]
    matrices = extractor.fit_transform(train), extractor.transform(test)
    return [part.sorted_indices() if sparse.issparse(part) else part for part in matrices]


def timed(model, X, y, X_test):
    start = time.perf_counter()
    predicted = model.fit(X, y).predict(X_test)
    return time.perf_counter() - start, predicted


def timed_peer(case, X, y, X_test):
    if case.peer == TWO_CORES:
        every, os.environ["OMP_NUM_THREADS"] = cores(), "2"
        result = timed(KernelSVC(**case.settings), X, y, X_test)
        os.environ["OMP_NUM_THREADS"] = str(every)
        return result
    peer = import_module(PEERS[case.peer]).SVC(**case.settings)
    timed(peer, X[:200], y[:200], X_test[:10])
    return timed(peer, X, y, X_test)


def measure(name, case, inputs):
    X, y, X_test = inputs.matrices(case)
    ours = KernelSVC(**case.settings)
    # Two classes and many rows reach every compiled loop that the timed fit will use.
    timed(KernelSVC(tol=1.5), X[:11_000], np.arange(len(y[:11_000])) % 2, X_test[:10])
    timed(ours, X[:2_000], y[:2_000], X_test[:10])
    seconds, predicted = timed(ours, X, y, X_test)

    peer_cells, targets = ["", "", ""], {}
    if case.most_seconds:
        targets[f"under {case.most_seconds} s"] = seconds < case.most_seconds
    if case.peer:
        peer_seconds, expected = timed_peer(case, X, y, X_test)
        ratio, agreement = peer_seconds / seconds, np.mean(predicted == expected)
        peer_cells = [f"{case.peer} {peer_seconds:.2f} s", f"{ratio:.1f}×", f"{agreement:.2%}"]
        if case.least_ratio:
            targets[f"{case.least_ratio}×"] = ratio >= case.least_ratio
        if case.peer == "SVC":
            targets[f"{LEAST_AGREEMENT:.1%}"] = agreement >= LEAST_AGREEMENT
    verdicts = [f"{target}: {'met' if met else 'MISSED'}" for target, met in targets.items()]
    shape = f"{X.shape[0]:,} × {X.shape[1]:,}, {len(set(y))} classes"
    return [name, shape, f"{seconds:.2f} s", *peer_cells, "; ".join(verdicts)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; by default all")
    parser.add_argument("--rows", type=int, help="at most this many training rows, for a smoke run")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no case {', '.join(unknown)}; choose from {', '.join(CASES)}")

    inputs = Inputs(arguments.folder, arguments.rows)
    capped = f" Capped at {arguments.rows} rows: the targets are for full size."
    print(f"{cores()} cores.{capped}\n" if arguments.rows else f"{cores()} cores.\n")
    print("| Case | Training rows | KernelSVC | Peer | Ratio | Agreement | Targets |")
    print("|---" * 7 + "|", flush=True)
    for name in arguments.cases or CASES:
        print("|", " | ".join(measure(name, CASES[name], inputs)), "|", flush=True)


if __name__ == "__main__":
    main()
