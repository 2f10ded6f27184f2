"""Every option and command, timed: python -m benchmarks.survey DATA_FOLDER [pattern]

Each run is cold, and is made once from the command line and once through the Python API, whose
time leaves out starting Python and importing the function.
The pattern picks the cases whose settings contain it; `commands` picks the other commands.
"""

import sys
from pathlib import Path

from benchmarks.commands import cold, python, sommelier

API_CALL = """
import sys, time, sommelier
call = getattr(sommelier, sys.argv[1])
arguments = [sys.argv[2:]] if sys.argv[2:] else []
start = time.perf_counter()
call(*arguments)
print(time.perf_counter() - start)
"""
FEATURES = ["length", "bow", "tfidf", "chars", "lda", "w2v", "glove", "embeddings"]
MODELS = ["majority", "nb", "word_share_nb", "logreg", "svm", "mlp", "ordinal", "auto"]
TARGETS = ["variety", "country", "color", "price", "points"]
CASES = [
    *([f"features={name}", "model=linear_svm"] for name in FEATURES),
    *(["features=bow", f"model={name}"] for name in MODELS),
    *(["features=bow", "model=linear_svm", f"target={name}"] for name in TARGETS),
]


def api(function, *settings):
    return float(python("-c", API_CALL, function, *settings).output)


def time_run(settings):
    with cold():
        command = sommelier(*settings)
    with cold():
        call = api("run", *settings)
    return f"{command.seconds:.1f} / {call:.1f}"


def time_commands(path, data):
    with cold():
        sommelier("-m", *data, "features=bow,tfidf", "model=nb,linear_svm")
        commands = {
            "compare --html": ["compare", "--html", "report.html"],
            "predict TEXT": ["predict", "Has my card been sent?"],
            "predict --input": ["predict", "--input", path, "--output", "labelled.csv"],
            "predict --explain": ["predict", "--explain", "Has my card been sent?"],
            "evaluate": ["evaluate", path],
            "export": ["export", "model"],
            "cache": ["cache"],
        }
        return {
            "compare": f"{sommelier('compare').seconds:.1f} / {api('compare'):.1f}",
            **{name: f"{sommelier(*words).seconds:.1f}" for name, words in commands.items()},
        }


def main():
    folder, pattern = Path(sys.argv[1]).absolute(), "".join(sys.argv[2:])
    banking, wine = folder / "banking77_train.csv", folder / "winemag-150k-part.csv.gz"
    small = ["data=file", f"data.path={banking}", "data.label=category"]
    large = [f"data.path={wine}"]
    vectors = f"features.glove.path={folder / 'glove.6B.50d.subset.txt.gz'}"

    print("| Seconds: command / API | Banking77 | Wine |\n|---|--:|--:|")
    for case in CASES:
        name = " ".join(case)
        if pattern not in name:
            continue
        settings = [*case, vectors] if "glove" in name else case
        with cold():  # numba compiles once per installation, which is not timed
            sommelier("data=demo", *settings)
        wine_only = "target=" in name or "ordinal" in name
        on_small = "" if wine_only else time_run(small + settings)
        on_large = "" if "embeddings" in name else time_run(large + settings)
        print(f"| `{name}` | {on_small} | {on_large} |", flush=True)
    if pattern in "commands":
        on_small, on_large = time_commands(banking, small), time_commands(wine, large)
        for name in on_small:
            print(f"| `{name}` | {on_small[name]} | {on_large[name]} |")


if __name__ == "__main__":
    main()
