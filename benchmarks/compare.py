"""`sommelier compare` on 200 runs against 2: python -m benchmarks.compare DATA_FOLDER

One real run is trained per target. The others are copies with some predictions shuffled.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import sommelier
from sommelier.evaluation.scorecard import score_rows
from sommelier.tasks import Classes
from sommelier.tracking import schema
from sommelier.tracking.store import Store, open_store
from sommelier.tracking.stored_run import StoredRun

DATA_FILE = "winemag-150k-part.csv.gz"
SHUFFLED = 0.1


def add_copies(store: Store, real: StoredRun, name: str, runs: int, seeds: int) -> None:
    random = np.random.default_rng(0)
    original = real.predictions
    classes = sorted({*original["true"], *original["predicted"]})
    tags = {key: value for key, value in real.tags.items() if not key.startswith("mlflow.")}
    for number in range(runs):
        changed = random.random(len(original)) < SHUFFLED
        shuffled = original["predicted"].mask(changed, random.permutation(original["predicted"]))
        predictions = original.assign(predicted=shuffled)
        params = real.params | {"model.alpha": str(number // seeds), "seed": str(number % seeds)}
        with (
            store.start_run(name, f"copy {number}", params, tags) as writer,
            tempfile.TemporaryDirectory() as folder,
        ):
            predictions.to_parquet(Path(folder, schema.PREDICTIONS))
            writer.log_metrics(real.metrics | score_rows(Classes(classes), predictions).metrics)
            writer.log_artifacts(folder)


def seconds(uri: str, experiment: str, repeats: int) -> float:
    command = [sys.executable, "-m", "sommelier", "compare"]
    command += ["--tracking-uri", uri, "--experiment", experiment]
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--targets", nargs="+", default=["score", "variety"])
    arguments = parser.parse_args()
    data, many = (arguments.data_folder / DATA_FILE).resolve(), arguments.runs

    print("| Target | Runs | Seconds | Against 2 runs |\n|---|---|--:|--:|")
    for target in arguments.targets:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            uri = f"sqlite:///{Path(folder, 'mlflow.db').as_posix()}"
            settings = [f"data.path='{data}'", f"target={target}", f"tracking.uri='{uri}'"]
            result = sommelier.run([*settings, "features=bow", "model=nb"])
            store = open_store(uri)
            times = []
            for runs, seeds in ((2, 1), (many, 1), (many, 10)):
                name = f"{runs}" if seeds == 1 else f"{runs}, {seeds} seeds per config"
                add_copies(store, result, name, runs, seeds)
                times.append(seconds(uri, name, arguments.repeats))
                ratio = times[-1] / times[0]
                print(f"| {target} | {name} | {times[-1]:.2f} | {ratio:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
