"""A peer's predictions for test.csv after learning from train.csv: python peers.py NAME

It imports nothing of Sommelier, so that it runs in an environment of the peers' own.
"""

import sys
from pathlib import Path

import pandas as pd


def scikit_learn(train, test):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    model = make_pipeline(words, LinearSVC(class_weight="balanced"))
    return model.fit(train["text"], train["label"]).predict(test["text"])


def fasttext(train, test):
    from fasttext import train_supervised

    def plain(texts):
        return (
            texts.str.lower()
            .str.replace(r"([^\w\s])", r" \1 ", regex=True)
            .str.split()
            .str.join(" ")
        )

    codes, labels = pd.factorize(train["label"])
    lines = ("__label__" + pd.Series(codes).astype(str) + " " + plain(train["text"])).sample(
        frac=1, random_state=0
    )
    held = len(lines) // 5
    for name, part in (("validation.txt", lines[:held]), ("train.txt", lines[held:])):
        Path(name).write_text("\n".join(part) + "\n", encoding="utf-8")
    model = train_supervised(
        "train.txt",
        autotuneValidationFile="validation.txt",
        autotuneDuration=60,
        thread=2,
        verbose=0,
    )
    found = model.predict(plain(test["text"]).tolist())[0]
    return labels[[int(own[0].removeprefix("__label__")) for own in found]]


def autogluon(train, test):
    from autogluon.tabular import TabularPredictor

    model = TabularPredictor("label", "multiclass", eval_metric="f1_macro", verbosity=0)
    return model.fit(train, time_limit=120).predict(test[["text"]])


def setfit(train, test):
    """MiniLM, tuned on 20 similar and 20 dissimilar pairs a text, as in SetFit's paper."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    settings = TrainingArguments(num_iterations=20, save_strategy="no", report_to="none")
    rows = Dataset.from_dict({name: train[name].tolist() for name in ("text", "label")})
    Trainer(model, settings, train_dataset=rows).train()
    return model.predict(test["text"].tolist())


def cleanlab(train, test):
    """Not predictions, but the training rows that it flags, likeliest first."""
    from cleanlab.filter import find_label_issues
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    matrix = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit_transform(
        train["text"]
    )
    labels, folds = (
        pd.factorize(train["label"])[0],
        StratifiedKFold(5, shuffle=True, random_state=0),
    )
    model = LogisticRegression(C=20, max_iter=200)
    chances = cross_val_predict(model, matrix, labels, cv=folds, method="predict_proba")
    return find_label_issues(labels, chances, return_indices_ranked_by="self_confidence", n_jobs=1)


if __name__ == "__main__":
    tables = (pd.read_csv(f"{n}.csv", dtype=str, keep_default_na=False) for n in ("train", "test"))
    answers = globals()[sys.argv[1]](*tables)
    pd.DataFrame({"answer": list(answers)}).to_csv("answers.csv", index=False)
