"""Make the small store that later versions are tested against, once for each format.

    python -m tests.stores.make tests/stores/format-N.tar.xz

It needs NLTK_DATA and the embeddings extra. `expected.json` in the archive holds what each
run's model answered, asked through MLflow by the version that made it. From format 2 on, the
`content_words` model carries the data of NLTK's English tagger and sentence splitter.
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd

import sommelier
from tests.tiny_encoder import write_encoder

TICKETS = Path(__file__).parents[2] / "docs/examples/tickets.csv"
DEMO = "data=demo split.train_rows=150 split.test=0.01"
FILE = "data=file data.path=tickets.csv data.text=[subject,body] data.label=queue"
SETS = "data.path=sets.jsonl data.text=body data.label=labels"
RUNS = [
    f"{DEMO} features=bow model=svm",
    f"{DEMO} features=bow model=svm model.kernel=linear model.break_ties=false",
    f"{DEMO} features=lda features.lda.topics=8 model=svm",
    f"{DEMO} features=tfidf model=linear_svm",
    f"{DEMO} features=tfidf model=linear_svm seed=1",
    f"{DEMO} features=chars features.chars.ngrams=[2,3] model=logreg",
    f"{DEMO} features=w2v features.w2v.clusters=8 features.w2v.dimensions=8 model=nb",
    f"{DEMO} features=[w2v,length] features.w2v.output=mean features.w2v.dimensions=8 "
    "model=ordinal model.hidden=8 model.folds=2",
    f"{DEMO} features=glove features.glove.path=vectors.txt features.glove.output=mean model=svm",
    f"{DEMO} features=embeddings features.embeddings.model=encoder "
    "features.embeddings.pooling=mean model=logreg",
    f"{DEMO} features=bow model=mlp model.hidden=8",
    f"{DEMO} features=bow model=word_share_nb",
    f"{DEMO} features=bow model=majority",
    f"{DEMO} features=[bow,marks] model=gaussian",
    f"{DEMO} text=content_words features=bow model=nb",
    f"{DEMO} target=variety text.stem=english text.stop_words=english model=nb",
    f"{DEMO} target=price split.validation=0.01 model=logreg tune=grid",
    f"{FILE} split=cv split.folds=2 features=tfidf model=linear_svm",
    f"{FILE} split=cv split.folds=2 features=bow model=nb",
    f"{DEMO} features=bow features.bow.min_df=15 model=auto",
    f"{DEMO} features=bow features.bow.min_df=15 target=points model=auto",
    f"{DEMO} target=points model=majority",
    f"{SETS} features=bow features.bow.min_df=15 model=auto",
    f"{SETS} features=bow model=nb",
]
TEXTS = [
    "Ripe plum and fig, firm tannins and a long, elegant finish. 94 points.",
    "Thin, sour and bitter, with little fruit. A simple Chardonnay for $9.",
    "Crisp lime and green apple lead to toasty oak. Drink now.",
    "My card was charged twice, and the invoice is wrong.",
    "The courier left my parcel in the rain 🙁",
    "qwerty",
]
OWN_FILES = {
    "marks.py": """\
from sklearn.base import BaseEstimator, TransformerMixin


class Marks(TransformerMixin, BaseEstimator):
    def fit(self, texts, labels=None):
        return self

    def transform(self, texts):
        return [[text.count(mark) for mark in ",."] for text in texts]
""",
    "conf/features/marks.yaml": "marks:\n  _target_: marks.Marks\n",
    "conf/model/gaussian.yaml": "_target_: sklearn.naive_bayes.GaussianNB\n",
}


def write_inputs():
    shutil.copy(TICKETS, "tickets.csv")
    tickets = pd.read_csv(TICKETS)
    polite = tickets["body"].str.startswith("Hello")
    labels = [[queue] + ["polite"] * on for queue, on in zip(tickets["queue"], polite, strict=True)]
    tickets.assign(labels=labels).to_json("sets.jsonl", orient="records", lines=True)
    write_encoder(Path("encoder"))
    random = np.random.default_rng(0)
    words = "plum lime fig oak ripe thin sour long firm simple elegant finish"
    lines = (" ".join([word, *map(str, random.normal(size=4).round(3))]) for word in words.split())
    for name, content in (OWN_FILES | {"vectors.txt": "\n".join(lines) + "\n"}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)


def make_runs():
    mlflow.set_tracking_uri(f"sqlite:///{Path.cwd()}/mlflow.db")
    for settings in RUNS:
        result = sommelier.run(settings.split())
        labels = list(mlflow.pyfunc.load_model(result.model_uri).predict(TEXTS))
        yield {"settings": settings, "run_id": result.run_id, "labels": labels}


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
