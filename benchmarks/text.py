"""Sommelier's mask, tokeniser and n-gram extractors against scikit-learn's vectorisers.

python benchmarks/text.py REVIEWS.csv [--rows N] [--cpu]
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from sommelier.features import CharNGrams, Tfidf
from sommelier.text.words import Words
from sommelier.wine.masks import score_mask

SINGLE_TEXTS = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--column", default="description")
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, not wall time")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter
    texts = pd.read_csv(options.file)[options.column].drop_duplicates().tolist()
    unseen, texts = texts[:SINGLE_TEXTS], texts[SINGLE_TEXTS:][: options.rows]

    def seconds(work: Callable[[list[str]], Any], batches: list[list[str]]) -> float:
        start = clock()
        for batch in batches:
            work(batch)
        return (clock() - start) / len(batches)

    def report(name: str, ours: Any, theirs: Any, prepare: Callable[[list[str]], Any]) -> None:
        for what, method, batches in [
            (f"fit on {len(texts):,} texts", "fit_transform", [texts]),
            ("one text", "transform", [[text] for text in unseen]),
        ]:
            step = getattr(ours, method)
            own = seconds(lambda batch, step=step: step(prepare(batch)), batches)
            peer = seconds(getattr(theirs, method), batches)
            print(
                f"{name}, {what}: {own * 1e3:.2f} ms against {peer * 1e3:.2f} ms, {peer / own:.1f}×"
            )

    mask, words = score_mask().fit(), Words().fit()
    shared = {"min_df": 2, "sublinear_tf": True}
    report(
        "Mask, words and TF-IDF",
        Tfidf(),
        TfidfVectorizer(ngram_range=(1, 2), **shared),
        lambda batch: words.transform(mask.transform(batch)),
    )
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared)
    report("Character n-grams", CharNGrams(ngrams=(2, 5)), characters, list)


if __name__ == "__main__":
    main()
