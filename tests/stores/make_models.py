"""Save models with the kinds of step that a format's store lacks, with their answers.

    python -m tests.stores.make_models tests/stores/models-2.tar.xz

That archive was made by Sommelier 0.2.0. It needs the transformer extra.
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import pandas as pd

import sommelier
from sommelier.saving import folder
from tests.stores.make import DEMO, FILE, SETS, TEXTS, write_inputs

TUNED = "model=transformer model.name=bert model.epochs=3 model.learning_rate=0.01"
RUNS = [
    "data.path=orders.csv data.text=body data.label=queue features=[tfidf,columns] "
    "features.columns.names=[amount,when,channel] model=logreg",
    f"{FILE} split=cv model=auto",
    f"{FILE} features=tfidf text.punctuation=true model=svm",
    f"{FILE} features=[bow,length] model=svm model.kernel=linear",
    f"{DEMO} split.train_rows=600 features=[bow,chars] features.bow.ngrams=[1,3] "
    "features.bow.min_df=1 model=mlp model.hidden=8 model.networks=1",
    f"{DEMO} target=color features=bow model=auto",
    f"{DEMO} target=points features=tfidf model=linear_svm",
    f"{SETS} features=bow model=mlp model.hidden=8",
    f"{FILE} features=embeddings features.embeddings.model=bert features.embeddings.pooling=mean "
    "model=logreg",
    f"{FILE} {TUNED}",
    f"{SETS} {TUNED}",
    f"{DEMO} target=points {TUNED}",
    f"{FILE} features=tfidf model=bagged",
]
ROWS = {
    "body": TEXTS,
    "amount": [3, 40.5, None, 220, 90, 1e6],
    "when": ["2024-01-06 09:00", "2024-03-04", None, "2024-02-11 23:30", "2031-01-01", ""],
    "channel": ["mail", "CHAT", "fax", None, "phone", "mail"],
}


def write_orders():
    orders = pd.read_csv("tickets.csv")
    orders["amount"] = orders["body"].str.len() * 1.5
    orders["when"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(orders["amount"] * 7, "h")
    orders["channel"] = [("mail", "chat", "phone")[len(text) % 3] for text in orders["body"]]
    orders.to_csv("orders.csv", index=False)


def models():
    for settings in RUNS:
        yield settings, sommelier.run(settings.split()).model
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall("old", filter="data")
    first = json.loads(Path("old/expected.json").read_text())["runs"][0]
    (path,) = Path("old").glob(f"**/{first['run_id']}/artifacts/model")
    yield f"exported from format 1: {first['settings']}", sommelier.load_model(path)


def main(archive):
    os.chdir(scratch := tempfile.mkdtemp())
    write_inputs()
    write_orders()
    for number, (settings, model) in enumerate(models()):
        folder.write(model, path := Path(f"models/{number}"))
        rows = ROWS if model.columns else TEXTS
        expected = {"settings": settings, "rows": rows, "labels": model.predict(rows).tolist()}
        if model.calibration:
            expected["probabilities"] = model.predict_proba(rows).tolist()
        (path / "expected.json").write_text(json.dumps(expected))
    with tarfile.open(archive, "w:xz", preset=9) as packed:
        packed.add("models")
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
