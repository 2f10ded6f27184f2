"""`model=auto` on the wine file: python -m benchmarks.auto_on_wine DATA_FOLDER [case ...]

`score` and `variety` set it beside the preset for that target. `million` gives it a million
made-up reviews. `roberta_points` and `roberta_variety` run `experiments=best` with roberta-base,
which calls for a GPU, so they run only when named.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.commands import cold, row, runs, sommelier, write_made_up

ROBERTA = ["experiments=best", "model.encoder=FacebookAI/roberta-base"]


def run(file, metric, *settings):
    with cold():
        measured = sommelier(f"data.path={file}", *settings)
        return runs()[0].metrics[metric], measured


def beside_preset(target, wine):
    score, ours = run(wine, "f1_macro", f"target={target}", "model=auto")
    best, preset = run(wine, "f1_macro", f"experiments=best_{target}")
    scores = f"{score:.4f} against {best:.4f}"
    row(f"Macro F1 beside `best_{target}`", scores, "within 0.01", score >= best - 0.01)
    ratio = ours.seconds / preset.seconds
    times = f"{ours.seconds:.0f} s against {preset.seconds:.0f} s: {ratio:.1f}×"
    row("Its time", times, "at most 3×", ratio <= 3)


def roberta_points(wine):
    error, measured = run(wine, "mae", "target=points", *ROBERTA)
    row("Points, MAE", f"{error:.4f} in {measured.seconds:.0f} s", "1.15", error <= 1.15)


def roberta_variety(wine):
    score, measured = run(wine, "f1_macro", "target=variety", *ROBERTA)
    row("Varieties, macro F1", f"{score:.4f} in {measured.seconds:.0f} s", "0.53", score >= 0.53)


def million(wine):
    with cold():
        with ProcessPoolExecutor(1) as pool:  # a command's peak memory starts from its parent's
            pool.submit(write_made_up, wine, 8).result()
        rows, used = run(Path("made.csv").absolute(), "n_train", "target=color", "model=auto")
    row(f"{rows:,.0f} training rows", f"{used.seconds:.0f} s, {used.gigabytes:.1f} GB")


CASES = {target: partial(beside_preset, target) for target in ("score", "variety")} | {
    case.__name__: case for case in (million, roberta_points, roberta_variety)
}


def main():
    folder, *chosen = sys.argv[1:]
    with cold():  # numba compiles once per installation, which is not timed
        sommelier("-m", "data=demo", "features=[tfidf,chars,w2v]", "model=auto,ordinal")
    print("| What | Measured | Target | |\n|---|---|---|---|")
    for name in chosen or ["score", "variety", "million"]:
        CASES[name](Path(folder).absolute() / "winemag-150k-part.csv.gz")


if __name__ == "__main__":
    main()
