"""Whole commands, timed side by side: python -m benchmarks.commands DATA_FOLDER [CASE ...]

Seconds run from a process's start to its exit. Memory is the peak of it and its children together.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import psutil

# Sommelier and pandas are imported late, because a command's peak memory starts from its parent's.
PLAIN_TFIDF = Path(__file__).with_name("plain_tfidf.py")
EVERYDAY = ["features=tfidf", "model=linear_svm"]
TEXT = "Ripe black cherry and plum, with firm tannins, toasty oak and a long, spicy finish."
ONE_TEXT = """
import pickle, sys, timeit, sommelier
for model in sommelier.load_model("model"), *(pickle.load(open(f, "rb")) for f in sys.argv[2:]):
    print(min(timeit.repeat(lambda: model.predict([sys.argv[1]]), number=200, repeat=5)) * 5)
"""
TRIVIAL_RUN = """
import mlflow
mlflow.set_tracking_uri("sqlite:///trivial.db")
with mlflow.start_run():
    mlflow.log_param("a", 1)
    mlflow.log_metric("b", 1)
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    gigabytes: float
    output: str


@contextmanager
def cold():
    """An empty folder, with no store and an empty cache."""
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory() as empty, chdir(empty):
        os.environ["SOMMELIER_CACHE"] = str(Path(empty, "cache"))
        yield


def python(*arguments, interpreter=sys.executable, release=None):
    """`release` is the folder of another version of Sommelier, to run in place of this one."""
    environment = os.environ | ({"PYTHONPATH": str(release)} if release else {})
    start, ended, samples = time.perf_counter(), threading.Event(), [0]
    process = psutil.Popen(
        [interpreter, *arguments], stdout=subprocess.PIPE, text=True, env=environment
    )

    def sample():
        while not ended.wait(0.2):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                samples.append(sum(each.memory_info().rss for each in family))

    threading.Thread(target=sample, daemon=True).start()
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    ended.set()
    if status:
        sys.exit(f"{arguments} failed:\n{output}")
    return Measured(seconds, max(usage.ru_maxrss * 1024, *samples) / 1e9, output)


def sommelier(*arguments, release=None):
    return python("-m", "sommelier", *arguments, release=release)


def runs():
    from sommelier.tracking.store import open_store

    store = open_store(None)
    return store.runs(store.latest_experiment())


def dataset_of(overrides):
    from sommelier.config.building import build
    from sommelier.config.catalogue import Catalogue
    from sommelier.config.planning import plan
    from sommelier.runs.pipeline import load_dataset

    return load_dataset(build(plan(overrides, Catalogue(), multirun=False)[0]))


def row(what, measured, target="", met=None):
    verdict = {None: "", True: "met", False: "MISSED"}[met]
    print(f"| {what} | {measured} | {target} | {verdict} |", flush=True)


def main_job(wine):
    from sommelier.config.catalogue import Catalogue
    from sommelier.config.planning import plan

    arguments = [f"data.path={wine}", "features=lda", "model=svm"]
    ours, (run,) = sommelier(*arguments), runs()
    settings = json.dumps(plan(arguments, Catalogue(), multirun=False)[0].settings)
    script = Path(__file__).with_name("plain_lda_svm.py")
    plain = python(script, wine, run.artifact("predictions.parquet"), settings)
    ratio, f1, plain_f1 = plain.seconds / ours.seconds, run.metrics["f1_macro"], float(plain.output)
    times = f"{ours.seconds:.1f} s against {plain.seconds:.0f} s: {ratio:.1f}×"
    row("`features=lda model=svm`, cold, against the plain script", times, "10×", ratio >= 10)
    row(
        "Their macro F1",
        f"{f1:.3f} against {plain_f1:.3f}",
        "at most 0.01 lower",
        f1 >= plain_f1 - 0.01,
    )


def ratio_row(what, ours, theirs, target, unit="s"):
    measured = f"{ours:.3g} {unit} against {theirs:.3g} {unit}: {theirs / ours:.1f}×"
    row(what, measured, f"{target}×", theirs / ours >= target)


def train_both(file, what, target, rounds=1):
    """Report the round with the median ratio. The last round's models stay."""
    pairs = []
    for _ in range(rounds):
        for folder in ("cache", "mlruns"):
            shutil.rmtree(folder, ignore_errors=True)
        Path("mlflow.db").unlink(missing_ok=True)
        plain = python(PLAIN_TFIDF, "train", file)
        pairs.append((plain, sommelier(f"data.path={file}", *EVERYDAY)))
    plain, ours = sorted(pairs, key=lambda pair: pair[0].seconds / pair[1].seconds)[rounds // 2]
    ratio_row(f"{what}, against the plain script", ours.seconds, plain.seconds, target)
    more = ours.gigabytes / plain.gigabytes
    memory = f"{ours.gigabytes:.2f} GB against {plain.gigabytes:.2f} GB: {more:.2f}×"
    row("Its peak memory", memory, "at most 1.3×", more <= 1.3)


def everyday(wine):
    train_both(wine, "`features=tfidf model=linear_svm`, cold", 1.5, rounds=5)
    plain = python(PLAIN_TFIDF, "predict", wine)
    ours = sommelier("predict", "--input", wine, "--output", "ours.csv")
    ratio_row("`predict --input`, against the plain script", ours.seconds, plain.seconds, 2)
    sommelier("export", "model")
    ours, plain = map(float, python("-c", ONE_TEXT, TEXT, "plain.pkl").output.split())
    ratio_row("One text through the loaded model, against the pipeline", ours, plain, 2, "ms")


def predict_text(wine):
    sommelier(f"data.path={wine}", *EVERYDAY)
    sommelier("export", "model")
    each = [sommelier("predict", "--model", "model", TEXT).seconds for _ in range(3)]
    row("`predict --model FOLDER TEXT`", f"{statistics.median(each):.2f} s")


def blend(wine):
    sommelier(f"data.path={wine.with_name('banking77_train.csv')}", "data.label=category")
    sommelier("export", "model")
    taken = float(python("-c", ONE_TEXT, "Has my new card been sent yet, or is it lost?").output)
    row("One text through `model=auto` on Banking77", f"{taken:.2f} ms", "1 ms", taken <= 1)


def lda_svm(wine):
    ours = sommelier(f"data.path={wine}", "features=lda", "model=svm")
    row("`features=lda model=svm`, cold", f"{ours.seconds:.1f} s, {ours.gigabytes:.2f} GB")


def sweep(wine):
    from sommelier.support import cache

    grid = ["features=bow,tfidf,lda", "model=nb,linear_svm,logreg,majority"]
    whole = sommelier("-m", f"data.path={wine}", *grid)
    fitted = sum(path.parent.name == "features" for path in cache.entries())
    row(
        "3 × 4 sweep, cold: extractors fitted",
        f"{fitted}, in {whole.seconds:.0f} s",
        "3",
        fitted == 3,
    )
    # A job's overhead is the time to the next job's start, less its own learning and predicting.
    ordered = sorted(runs(), key=lambda run: run.started)
    overheads = [
        following.started
        - run.started
        - run.metrics["seconds_fit"]
        - run.metrics["seconds_predict"]
        for place, (run, following) in enumerate(pairwise(ordered))
        if place % 4
    ]
    mean = statistics.mean(overheads)
    row(
        "Overhead per further job",
        f"mean {mean:.2f} s, most {max(overheads):.2f} s",
        "1 s",
        mean <= 1,
    )


def cached_features(wine):
    sommelier(f"data.path={wine}", "model=nb")
    python("-c", TRIVIAL_RUN)
    pairs = [
        (
            sommelier(f"data.path={wine}", "model=nb", f"model.alpha={alpha}"),
            python("-c", TRIVIAL_RUN),
        )
        for alpha in (0.2, 0.3, 0.4, 0.5, 0.6)
    ]
    ours, trivial = (
        statistics.median(m.seconds for m in side) for side in zip(*pairs, strict=True)
    )
    times = f"{ours:.2f} s against {trivial:.2f} s: {ours / trivial:.2f}×"
    row(
        "`model=nb` on cached features, against a trivial MLflow run",
        times,
        "2×",
        ours <= 2 * trivial,
    )


def help_imports(wine):
    script = (
        "import sys; from sommelier.cli import run; run.main(['--help']);"
        "print(sorted({'mlflow', 'sklearn'} & set(sys.modules)))"
    )
    measured = python("-c", script)
    heavy = measured.output.splitlines()[-1]
    row(
        "`--help`: MLflow or scikit-learn imported",
        f"{heavy}, {measured.seconds:.2f} s",
        "neither",
        heavy == "[]",
    )


def memory(wine):
    used = sommelier(f"data.path={wine}", "features=bow", "model=svm")
    measured = f"{used.gigabytes:.2f} GB, {used.seconds:.0f} s"
    row("Peak memory, `features=bow model=svm`, cold", measured, "2 GB", used.gigabytes <= 2)


def write_made_up(wine, count):
    """Each made-up text is half of one review and half of another with the same points."""
    import numpy as np
    import pandas as pd

    reviews = pd.read_csv(wine, usecols=["description", "points", "variety"])
    words = reviews["description"].str.split()
    heads = words.map(lambda each: " ".join(each[: len(each) // 2]))
    tails = words.map(lambda each: " ".join(each[len(each) // 2 :]))
    random = np.random.default_rng(0)
    copies = [
        reviews.assign(
            description=heads + " " + tails.groupby(reviews["points"]).transform(random.permutation)
        )
        for _ in range(count)
    ]
    pd.concat(copies).to_csv("made.csv", index=False)


def tenfold(wine):
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_made_up, wine, 10).result()
    train_both("made.csv", "`features=tfidf model=linear_svm` on ten times the rows", 2)


# Those that import Sommelier here come after those that measure memory.
CASES = [everyday, predict_text, blend, lda_svm, tenfold, memory]
CASES += [help_imports, cached_features, sweep, main_job]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    names = [case.__name__ for case in CASES]
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(names)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(names):
        parser.error(f"no case {unknown.pop()}: choose among {', '.join(names)}")
    wine = arguments.folder.absolute() / "winemag-150k-part.csv.gz"
    with cold():  # numba and Python compile once per installation, which is not timed
        sommelier("-m", "data=demo", "features=bow,tfidf,lda", "model=svm,linear_svm,logreg")
    print("| What | Measured | Target | |\n|---|---|---|---|")
    for case in CASES:
        if case.__name__ in (arguments.cases or names):
            with cold():
                case(wine)


if __name__ == "__main__":
    main()
