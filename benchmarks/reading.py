"""Time the reader against pandas.read_csv: python benchmarks/reading.py FILE COLUMN..."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from sommelier.tables import read_table

ROUNDS = 5


def seconds(read: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    read()
    return time.perf_counter() - wall, time.process_time() - cpu


def main(path: Path, columns: list[str]) -> int:
    def ours() -> object:
        table = read_table(path, columns)
        return [table.column(name, "COLUMN") for name in columns]

    readers = {"sommelier": ours, "pandas": lambda: pd.read_csv(path)}
    rounds = [(name, *seconds(read)) for _ in range(ROUNDS) for name, read in readers.items()]
    best = pd.DataFrame(rounds, columns=["reader", "wall", "cpu"]).groupby("reader").min()
    best.loc["ratio"] = best.loc["sommelier"] / best.loc["pandas"]
    print(f"Seconds, the best of {ROUNDS} rounds:\n{best.round(3)}")
    return int(best.loc["ratio", "wall"] > 1)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
