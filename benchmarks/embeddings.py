"""Embeddings beside sentence-transformers: python -m benchmarks.embeddings FILE [--rows N]

FILE is a CSV file with the texts in its first column and the labels in its second. Both sides
embed the same sample on the CPU, warmed up and with no cache. Macro F1 is that of a logistic
regression over five folds of the sample. It needs the sentence-transformers package.
"""

import argparse
import time

import pandas as pd
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_val_predict

from sommelier.features.embeddings import Embeddings

LEAST_RATIO = 2
MOST_LOSS = 0.003


def measure(name, embed, texts, labels):
    embed(texts[:8])
    wall, cpu = time.perf_counter(), time.process_time()
    vectors = embed(texts)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    folds = KFold(5, shuffle=True, random_state=0)
    predicted = cross_val_predict(LogisticRegression(C=20, max_iter=500), vectors, labels, cv=folds)
    score = f1_score(labels, predicted, average="macro")
    print(f"{name:22} {wall:7.1f} s {cpu:7.1f} CPU s   macro F1 {score:.4f}", flush=True)
    return wall, cpu, score


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--rows", type=int, default=3000)
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.file).iloc[:, :2].dropna().drop_duplicates()
    table = table.sample(frac=1, random_state=0)[: arguments.rows]
    texts, labels = table.iloc[:, 0].tolist(), table.iloc[:, 1].to_numpy()

    peer = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    theirs = measure("sentence-transformers", peer.encode, texts, labels)
    ours = measure("Sommelier", Embeddings().fit([]).transform, texts, labels)
    ratio, gain = theirs[0] / ours[0], ours[2] - theirs[2]
    print(f"{ratio:.2f}× ({theirs[1] / ours[1]:.2f}× in CPU time), macro F1 {gain:+.4f}")
    raise SystemExit(int(ratio < LEAST_RATIO or gain < -MOST_LOSS))


if __name__ == "__main__":
    main()
