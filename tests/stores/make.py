"""Make the small store that later versions are tested against, once for each format.

    python -m tests.stores.make tests/stores/format-N.tar.xz

It needs the transformer and llm extras. `expected.json` in the archive holds what each run's
model answered, asked through MLflow by the version that made it. `RUNS` covers what is new in the
latest format; earlier stores cover the rest. Format 2's `content_words` model carries the data of
NLTK's English tagger and sentence splitter.
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import mlflow
import pandas as pd

import sommelier
from tests.chat_server import ChatServer, answer
from tests.tiny_encoder import write_bert, write_encoder

TICKETS = Path(__file__).parents[2] / "docs/examples/tickets.csv"
DEMO = "data=demo split.train_rows=150 split.test=0.01"
FILE = "data=file data.path=tickets.csv data.text=[subject,body] data.label=queue"
SETS = "data.path=sets.jsonl data.text=body data.label=labels"
ENCODED = f"{FILE} experiments=best model.embeddings=encoder"
RUNS = [
    f"{FILE} features=tfidf model=svm data.keep=[id]",
    f"{FILE} features=tfidf model=linear_svm",
    f"{FILE} features=tfidf model=bagged",
    f"{FILE} features=bow model=mlp model.hidden=8",
    f"{FILE} features=bow features.bow.min_df=15 split=cv split.folds=2 model=auto",
    f"{ENCODED} split.per_class=4",
    f"{FILE} features=embeddings features.embeddings.model=bert features.embeddings.pooling=mean "
    "features.embeddings.layers=inner model=ridge",
    f"{DEMO} features=bow model=ordinal model.hidden=8 model.folds=2",
    f"{DEMO} features=bow target=points model=mlp model.hidden=8",
    f"{SETS} features=bow model=mlp model.hidden=8",
]
TEXTS = [
    "Ripe plum and fig, firm tannins and a long, elegant finish. 94 points.",
    "Thin, sour and bitter, with little fruit. A simple Chardonnay for $9.",
    "Crisp lime and green apple lead to toasty oak. Drink now.",
    "My card was charged twice, and the invoice is wrong.",
    "The courier left my parcel in the rain 🙁",
    "qwerty",
]
WORDS = "the my card parcel invoice password courier twice wrong ripe thin plum finish and is"
OWN_FILES = {
    "conf/model/bagged.yaml": "_target_: sklearn.ensemble.BaggingClassifier\nn_estimators: 2\n"
    "estimator: {_target_: sommelier.models.svm.KernelSVC}\n",
    "conf/model/ridge.yaml": "_target_: sommelier.models.kernel_ridge.KernelRidge\n",
}


def write_inputs():
    tickets = pd.read_csv(TICKETS)
    tickets.assign(vendor=tickets["queue"].shift()).to_csv("tickets.csv", index=False)
    polite = tickets["body"].str.startswith("Hello")
    labels = [[queue] + ["polite"] * on for queue, on in zip(tickets["queue"], polite, strict=True)]
    tickets.assign(labels=labels).to_json("sets.jsonl", orient="records", lines=True)
    write_encoder(Path("encoder"), {"1_Pooling/config.json": {"pooling_mode": "mean"}})
    write_bert(Path("bert"), WORDS.split())
    for name, content in OWN_FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)


def make_runs():
    mlflow.set_tracking_uri(f"sqlite:///{Path.cwd()}/mlflow.db")
    for settings in RUNS:
        result = sommelier.run(settings.split())
        labels = list(mlflow.pyfunc.load_model(result.model_uri).predict(TEXTS))
        yield {"settings": settings, "run_id": result.run_id, "labels": labels}
    # These two have no answers to keep: one has no model, and the other's needs its server.
    sommelier.run([*FILE.split(), "model=answers", "model.column=vendor"])
    with ChatServer(lambda request: answer("billing")) as server:
        prompted = ["model=llm", f"model.url={server.url}", "model.name=m", "model.examples=2"]
        sommelier.run([*FILE.split(), *prompted])


def main(archive):
    folder = Path(tempfile.gettempdir(), "store")
    folder.mkdir()
    os.chdir(folder)
    write_inputs()
    expected = {"folder": str(folder), "texts": TEXTS, "runs": list(make_runs())}
    Path("expected.json").write_text(json.dumps(expected, indent=1))
    with tarfile.open(archive, "w:xz", preset=9) as packed:
        packed.add(".", filter=lambda entry: None if "__pycache__" in entry.name else entry)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
