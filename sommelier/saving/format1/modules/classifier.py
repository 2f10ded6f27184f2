"""`sommelier.classifier`, the first module that every pickle of format 1 names.

Format 1's MLflow loader calls plain `pickle.load`, so importing this module makes each other class
that the pickle names importable. Their objects are then upgraded like those of later formats.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from sommelier.learners.base import Inputs
from sommelier.saving import kinds
from sommelier.saving.model import Model

_KINDS = {
    "features.bow.BagOfWords": "bow",
    "features.chars.CharNGrams": "chars",
    "features.embeddings.Embeddings": "embeddings",
    "features.encoder.Encoder": "onnx_encoder",
    "features.glove.Glove": "glove",
    "features.lda.Topics": "lda",
    "features.length.Length": "length",
    "features.ngrams.NGrams": "ngrams",
    "features.tfidf.Tfidf": "tfidf",
    "features.vocabulary.Vocabulary": "vocabulary",
    "features.w2v.Word2Vec": "w2v",
    "models.linear.LinearSVM": "linear_svm",
    "models.linear.Logistic": "logreg",
    "models.mlp.MLP": "mlp",
    "models.naive_bayes.NaiveBayes": "nb",
    "models.network.Network": "network",
    "models.ordinal.Ordinal": "ordinal",
    "models.ordinal.Scale": "target_scale",
    "models.svm.estimator.KernelSVC": "svm",
    "models.svm.kernel.Kernel": "svm_kernel",
    "models.svm.one_vs_one.OneVsOne": "svm_pairs",
    "models.svm.rows.Layout": "svm_layout",
    "models.svm.rows.Rows": "svm_rows",
    "models.svm.rows.SparseRows": "sparse_rows",
    "models.word_share.WordShareNB": "word_share_nb",
    "text.content_words.ContentWords": "content_words",
    "text.mask.Mask": "mask",
    "text.words.Words": "words",
}
_LACKING = {"damping_": None, "lower_case": False, "prompt": "", "pool_prompt": True}
"""Fields that version 1 of some kind has in format 2 only."""


class _StandIn:
    """Holds the attributes of an object whose class has moved or gone."""

    def __new__(cls, *items: Any) -> Any:
        made = super().__new__(cls)
        vars(made).update(zip(("starts", "columns", "values"), items, strict=False))  # SparseRows
        return made


def _importable(path: str) -> type:
    """The class of this name, or else a stand-in that is put there."""
    home, _, name = f"sommelier.{path}".rpartition(".")
    try:
        module = import_module(home)
    except ModuleNotFoundError:
        module = sys.modules[home] = ModuleType(home)
    return vars(module).setdefault(name, type(name, (_StandIn,), {}))


_KIND_OF_CLASS = {_importable(path): kind for path, kind in _KINDS.items()}


def _upgraded(value: Any) -> Any:
    if kind := _KIND_OF_CLASS.get(type(value)):
        fields = value._asdict() if isinstance(value, tuple) else vars(value)
        return kinds.restore(kind, 1, _LACKING | _upgraded(fields))
    if type(value) is dict:
        return {key: _upgraded(item) for key, item in value.items()}
    return type(value)(map(_upgraded, value)) if type(value) in (list, tuple) else value


def _version_1(kind: str, **fields: Any) -> Any:
    return kinds.restore(kind, 1, fields)


class TextClassifier(Model):
    """Takes on today's state as it is unpickled."""

    def predict(self, data: Any, precision: float | None = None) -> np.ndarray:
        """Format 1's MLflow loader calls this with a list, and gets a label even for no text."""
        return self.score(Inputs(self.mask.transform([text.strip() for text in data]))).predicted

    def __setstate__(self, state: dict[str, Any]) -> None:
        old = _upgraded(state)
        steps = {name: _version_1("step", estimator=e) for name, e in old["extractors"].items()}
        tokenizer = _version_1("step", estimator=old["tokenizer"])
        features = _version_1(
            "features", tokenizer=tokenizer, extractors=steps, scales=old["scales"]
        )
        estimator = old["model"]
        if kinds.kind_of(estimator) == "svm":
            estimator = _version_1("svm_by_votes", svm=estimator)
        task = _version_1("classes", classes=old["classes_"].tolist(), ordered=False)
        head = _version_1("head", task=task, estimator=estimator, needs_dense=False)
        softmax = {"sharpness": 1.0, "centre": 0.0, "weights": np.array([0.0, 1, 0, 0])}
        model = _version_1(
            "model",
            mask=old["mask"],
            predictor=_version_1("pipeline", features=features, head=head),
            layout={"text_columns": old["text_columns"]},
            columns={},
            reads_text=True,
            calibration=_version_1("class_calibration", **softmax),
            track_record=None,
            seen=None,
            run={},
        )
        vars(self).update(vars(model))
