"""`evaluate` with ten contenders on 100,000 rows, beside their predictions alone, in CPU seconds.

python -m benchmarks.evaluate WINE_FILE
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import sommelier
from benchmarks.commands import cold
from sommelier.cli import evaluate

MODELS = [
    *(
        [f"features={f}", f"model={m}"]
        for f in ("tfidf", "bow")
        for m in ("linear_svm", "logreg", "nb")
    ),
    *(["features=tfidf", "model=linear_svm", f"model.C={cost}"] for cost in (0.05, 0.2, 3, 9)),
]


def main(path):
    wine = pd.read_csv(path).drop_duplicates("description")
    wine = wine[wine["variety"].isin(wine["variety"].value_counts().index[:12])]
    table = pd.DataFrame({"text": wine["description"], "label": wine["variety"]})
    new, random = (
        table[3000:].sample(100_000, replace=True, random_state=0),
        np.random.default_rng(0),
    )
    new["text"] = [" ".join(random.permutation(text.split())) for text in new["text"]]
    with cold():
        new.to_csv("new.csv", index=False)
        ids = [sommelier.run(["data.label=label", *own], table[:3000]).run_id for own in MODELS]
        start, texts = time.process_time(), pd.read_csv("new.csv")["text"]
        for run_id in ids:
            sommelier.load_model(run_id).answers(texts)
        middle = time.process_time()
        evaluate.main(["new.csv", *(f"--run={run_id}" for run_id in ids)])
        predicting, evaluating = middle - start, time.process_time() - middle
    print(f"{evaluating:.1f} s against {predicting:.1f} s: {evaluating / predicting:.2f} times")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
