"""The kinds of object that a saved model can hold: each one's class, fields and upgrades.

A manifest names kinds, so a class may move or be renamed. When a kind's fields or their meaning
change, add a function to its `upgrades`: its version is one more than their number.
"""

import inspect
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from sommelier.errors import SommelierError
from sommelier.saving import upgrades

Fields = dict[str, Any]


class Kind:
    """One class of Sommelier's, as it is saved.

    Args:
        path: Where the class is, under `sommelier`.
        fields: The attributes that are saved, if the object has them. An estimator's constructor
            arguments are saved too, and are not listed.
        upgrades: For each old version in turn, a function from its fields and constructor
            arguments to those of the next. Objects among them have been upgraded already.
    """

    def __init__(self, path: str, fields: str, *upgrades: Callable[[Fields], Fields]) -> None:
        self.path = f"sommelier.{path}"
        self.fields = fields.split()
        self.upgrades = upgrades
        self.version = len(upgrades) + 1


_MODEL = "n_features_in_ classes_ damping_"
_LINEAR = f"{_MODEL} coef_ intercept_ n_iter_"
_WORD_VECTORS = "vocabulary_ members_ labels_ vectors_"
_ENCODER = (
    "tokenizer max_tokens pooling normalise lower_case prompt pool_prompt batch_tokens dimensions"
)
_TRANSFORMER = "classes_ files_ max_tokens_ coef_ intercept_ curves_"

KINDS = {
    "model": Kind(
        "prediction.model.Model",
        "mask predictor layout columns reads_text calibration precision_curve seen run",
        upgrades.model_1,
    ),
    "seen_texts": Kind("leaks.seen.SeenTexts", "hashes templates lengths signatures"),
    # Tasks
    "classes": Kind("tasks.classes.Classes", "classes ordered"),
    "number": Kind("tasks.number.Number", "classes"),
    "label_sets": Kind("tasks.label_sets.LabelSets", "classes"),
    "one_vs_rest": Kind("tasks.one_vs_rest.OneVsRest", "labels_"),
    "class_calibration": Kind("tasks.calibration.ClassCalibration", "sharpness centre weights"),
    "label_calibration": Kind("tasks.calibration.LabelCalibration", "labels whole"),
    "precision_curve": Kind(
        "tasks.precision_curve.PrecisionCurve", "thresholds answered right weights unfamiliar_below"
    ),
    # Predictors
    "pipeline": Kind("prediction.predictors.FittedPipeline", "features head"),
    "head": Kind("prediction.predictors.Head", "task estimator needs_dense"),
    "features": Kind("prediction.features.Features", "tokenizer extractors scales"),
    "step": Kind("prediction.features.Step", "estimator"),
    "blend": Kind("prediction.predictors.Blend", "task members weights offsets"),
    "self_trained": Kind("prediction.predictors.SelfTrained", "task features weights intercept"),
    "bands": Kind("prediction.predictors.Banded", "task edges number"),
    "prompted": Kind(
        "prediction.prompted.Prompted", "task server prompt max_characters examples texts labels"
    ),
    "chat_server": Kind("prediction.chat.Server", "url name concurrency timeout"),
    # Text
    "mask": Kind("text.mask.Mask", ""),
    "words": Kind("text.words.Words", "stop_words_"),
    "content_words": Kind("text.content_words.ContentWords", "english_ stop_words_"),
    # Features
    "vocabulary": Kind("features.vocabulary.Vocabulary", "min_tagged split skipped numbers"),
    "ngrams": Kind("features.ngrams.NGrams", "shortest longest min_df words keys"),
    "bow": Kind("features.bow.BagOfWords", "vocabulary_ ngrams_"),
    "tfidf": Kind("features.tfidf.Tfidf", "vocabulary_ ngrams_ idf_"),
    "chars": Kind("features.chars.CharNGrams", "columns_ idf_"),
    "lda": Kind("features.lda.Topics", "vocabulary_ alpha_ word_weights_ summary_"),
    "w2v": Kind("features.w2v.Word2Vec", _WORD_VECTORS),
    "glove": Kind("features.glove.Glove", f"{_WORD_VECTORS} coverage_"),
    "length": Kind("features.length.Length", "least_ spread_"),
    # Other columns
    "columns": Kind("features.columns.Columns", "kinds_ levels_"),
    # Encoders
    "embeddings": Kind("features.embeddings.Embeddings", "encoder_ centre_ scales_"),
    "onnx_encoder": Kind("encoders.onnx_encoder.OnnxEncoder", f"{_ENCODER} graph"),
    "torch_encoder": Kind("encoders.torch_encoder.TorchEncoder", f"{_ENCODER} files device"),
    "inner_encoder": Kind("encoders.torch_encoder.InnerEncoder", f"{_ENCODER} files device"),
    "transformer": Kind("models.transformer.Transformer", _TRANSFORMER),
    "transformer_regressor": Kind("models.transformer.TransformerRegressor", _TRANSFORMER),
    "multi_label_transformer": Kind("models.transformer.MultiLabelTransformer", _TRANSFORMER),
    # Models
    "linear_svm": Kind("models.linear.LinearSVM", _LINEAR),
    "kernel_ridge": Kind(
        "models.kernel_ridge.KernelRidge", "centre_ unit_ rows_ coef_ intercept_ scale_"
    ),
    "logreg": Kind("models.linear.Logistic", _LINEAR),
    "linear_regressor": Kind("models.linear.LinearRegressor", f"{_LINEAR} scale_"),
    "multi_label_svm": Kind("models.linear.MultiLabelSVM", _LINEAR),
    "multi_label_logreg": Kind("models.linear.MultiLabelLogistic", _LINEAR),
    "ratio_logreg": Kind("models.ratio_logistic.RatioLogistic", _LINEAR),
    "multi_label_ratio_logreg": Kind("models.ratio_logistic.MultiLabelRatioLogistic", _LINEAR),
    "majority": Kind("models.baselines.Majority", "n_features_in_ classes_ class_prior_"),
    "median": Kind("models.baselines.Median", "n_features_in_ median_"),
    "nb": Kind("models.naive_bayes.NaiveBayes", f"{_MODEL} scale_ feature_count_ class_log_prior_"),
    "word_share_nb": Kind(
        "models.word_share.WordShareNB", f"{_MODEL} feature_log_prob_ class_log_prior_"
    ),
    "mlp": Kind("models.mlp.MLP", f"{_MODEL} network_ offsets_", upgrades.networks_1),
    "mlp_regressor": Kind(
        "models.mlp.MLPRegressor", f"{_MODEL} network_ scale_", upgrades.networks_1
    ),
    "multi_label_mlp": Kind("models.mlp.MultiLabelMLP", f"{_MODEL} network_", upgrades.networks_1),
    "ordinal": Kind(
        "models.ordinal.Ordinal",
        f"{_MODEL} ranks_ scale_ network_ thresholds_",
        upgrades.networks_1,
    ),
    "target_scale": Kind("models.scaling.Scale", "logarithmic mean deviation limits"),
    "damping": Kind("models.scaling.Damping", "max_norm idf"),
    "network": Kind("models.network.Network", "first unit first_biases second second_biases"),
    "quantised": Kind("models.network.Quantised", "codes steps exact_features exact"),
    "svm": Kind(
        "models.svm.estimator.KernelSVC",
        f"{_MODEL} class_weight_ gamma_ machines_ support_ n_support_",
    ),
    "svm_pairs": Kind(
        "models.svm.one_vs_one.OneVsOne",
        "kernel support vectors coefficients intercepts",
        upgrades.svm_pairs_1,
    ),
    "svm_kernel": Kind("models.svm.kernel.Kernel", "layout linear gamma"),
    "svm_layout": Kind("models.svm.rows.Layout", "filled others centre common precision"),
    "svm_rows": Kind("models.svm.rows.SplitRows", "dense sparse sparse_norms half_norms"),
    "sparse_rows": Kind("models.sparse_rows.SparseRows", "starts columns values"),
    "svm_by_votes": Kind("saving.format1.votes.ByVotes", ""),
}
RETIRED: dict[str, Callable[..., Any]] = {"track_record": upgrades.track_record}
"""Kinds that are no longer written, each with what builds its replacement from keyword arguments.

With `SimpleNamespace`, the upgrade of the kind that held it can read its fields.
"""
_NAMES = {kind.path: name for name, kind in KINDS.items()}


def kind_of(value: object) -> str | None:
    """None for anything that is not Sommelier's own, such as a user's subclass."""
    return _NAMES.get(f"{type(value).__module__}.{type(value).__qualname__}")


def fields_of(value: Any, name: str) -> Fields:
    """What is saved of an object of this kind."""
    names = [*_arguments(type(value)), *KINDS[name].fields]
    return {field: getattr(value, field) for field in names if hasattr(value, field)}


def restore(name: str, version: int, fields: Fields) -> Any:
    """Today's object for the saved fields of any version of a kind.

    Fields and constructor arguments that have gone are dropped. New arguments take their defaults.
    """
    if name in RETIRED:
        return RETIRED[name](**fields)
    if name not in KINDS or version > KINDS[name].version:
        raise SommelierError(
            f'The model has a step that this Sommelier does not know ("{name}", version '
            f"{version}), so a newer one made it. Upgrade Sommelier to load it."
        )
    kind = KINDS[name]
    for upgrade in kind.upgrades[version - 1 :]:
        fields = upgrade(fields)
    cls = resolve_name(":".join(kind.path.rsplit(".", 1)))  # a colon lets ImportError through
    state = {field: fields[field] for field in kind.fields if field in fields}
    if issubclass(cls, tuple):
        return cls(**state)
    settings = {argument: fields[argument] for argument in _arguments(cls) if argument in fields}
    restored = cls(**settings) if hasattr(cls, "get_params") else cls.__new__(cls)
    vars(restored).update(state)
    return restored


def _arguments(cls: type) -> list[str]:
    """The names of an estimator's constructor arguments. Other classes have none that count."""
    return list(inspect.signature(cls).parameters) if hasattr(cls, "get_params") else []
