"""Sommelier's objects inside old pickles: a model of format 1, or a user's component in format 2.

Importing this module makes each class that they name importable, since format 1's MLflow loader
calls plain `pickle.load`. `upgraded` then puts those objects through their kinds' upgrades.
"""

import io
import pickle
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

import cloudpickle

from sommelier.saving import kinds

_KINDS = {
    "features.bow.BagOfWords": "bow",
    "features.chars.CharNGrams": "chars",
    "features.columns.Columns": "columns",
    "features.embeddings.Embeddings": "embeddings",
    "features.encoder.Encoder": "onnx_encoder",
    "features.glove.Glove": "glove",
    "features.lda.Topics": "lda",
    "features.length.Length": "length",
    "features.ngrams.NGrams": "ngrams",
    "features.tfidf.Tfidf": "tfidf",
    "features.vocabulary.Vocabulary": "vocabulary",
    "features.w2v.Word2Vec": "w2v",
    "models.linear.LinearRegressor": "linear_regressor",
    "models.linear.LinearSVM": "linear_svm",
    "models.linear.Logistic": "logreg",
    "models.mlp.MLP": "mlp",
    "models.mlp.MLPRegressor": "mlp_regressor",
    "models.naive_bayes.NaiveBayes": "nb",
    "models.network.Network": "network",
    "models.network.Quantised": "quantised",
    "models.ordinal.Ordinal": "ordinal",
    "models.ordinal.Scale": "target_scale",
    "models.scaling.Damping": "damping",
    "models.scaling.Scale": "target_scale",
    "models.sparse_rows.SparseRows": "sparse_rows",
    "models.svm.estimator.KernelSVC": "svm",
    "models.svm.kernel.Kernel": "svm_kernel",
    "models.svm.one_vs_one.OneVsOne": "svm_pairs",
    "models.svm.rows.ArrangedRows": "svm_rows",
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
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("sommelier."):
            raise
        module = sys.modules[home] = ModuleType(home)
    return vars(module).setdefault(name, type(name, (_StandIn,), {}))


_KIND_OF_CLASS = {_importable(path): kind for path, kind in _KINDS.items()}


class _Upgrader(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if kind := _KIND_OF_CLASS.get(type(value)):
            fields = value._asdict() if hasattr(value, "_asdict") else vars(value)
            return kinds.restore, (kind, 1, _LACKING | fields)
        return super().reducer_override(value)


def upgraded(loaded: Any) -> Any:
    """A copy with today's objects. Pickling finds them at any depth, in any library's classes."""
    _Upgrader(file := io.BytesIO()).dump(loaded)
    return pickle.loads(file.getvalue())
