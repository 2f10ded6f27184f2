"""The cost of preparing rows, in CPU time: python -m benchmarks.rows DATA_FOLDER

Prints the shares of folding, masking and the near-twin search, and how the search grows with the
rows.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from sommelier.config.building import build
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import plan
from sommelier.data.preparation import prepare
from sommelier.data.rows import Rows
from sommelier.leaks.folding import fold
from sommelier.leaks.twins import Texts
from sommelier.text.mask import Mask

DATA_FILE = "winemag-150k-part.csv.gz"


def seconds(work: Callable[[], object]) -> float:
    """The second of two calls, as the first loads compiled code."""
    work()
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    path = parser.parse_args().data / DATA_FILE
    (job,) = plan([f"data.path={path}", "model=majority"], Catalogue(), multirun=False)
    recipe = build(job).recipe
    rows = Rows(recipe.source, recipe.source.read())
    distinct = rows.texts.drop_duplicates()

    def search(count: int) -> float:
        texts, every = Texts(distinct.iloc[:count]), np.ones(count, dtype=bool)
        texts.apply(Mask(), every)
        return seconds(partial(texts.find_families, every, np.zeros(count, dtype=int)))

    whole = seconds(lambda: prepare(recipe, rows))
    full, tenth = search(len(distinct)), search(len(distinct) // 10)
    print(f"Preparing {len(rows.texts):,} rows: {whole:.2f} s")
    mask = recipe.target.mask([])
    masking = partial(mask.changes, rows=np.arange(len(rows.texts)))
    for step, work in ("Folding", fold), ("Masking", masking):
        taken = seconds(partial(work, rows.texts))
        print(f"{step} every row: {taken:.2f} s, {taken / whole:.0%} of that")
    print(f"Near-twins among {len(distinct):,} texts: {full:.2f} s, {full / whole:.0%} of that")
    print(f"Ten times the texts take {full / tenth:.1f} times as long")


if __name__ == "__main__":
    main()
