"""The kinds of step that a saved model can hold, each with its version and its class.

A manifest names kinds, so a class may move or be renamed. Raise a version whenever a step's
answers or stored attributes change, and give the old version an upgrade or a class of its own.
"""

from pkgutil import resolve_name
from typing import Any

from sommelier.errors import SommelierError

_CLASSES = {
    ("model", 1): "saving.model.Model",
    ("classes", 1): "tasks.classes.Classes",
    ("number", 1): "tasks.number.Number",
    ("label_sets", 1): "tasks.label_sets.LabelSets",
    ("one_vs_rest", 1): "tasks.one_vs_rest.OneVsRest",
    ("pipeline", 1): "learners.pipeline.FittedPipeline",
    ("head", 1): "learners.pipeline.Head",
    ("features", 1): "learners.extraction.Features",
    ("step", 1): "learners.extraction.Step",
    ("blend", 1): "learners.blend.Blend",
    ("bands", 1): "learners.blend.Banded",
    ("class_calibration", 1): "learners.calibration.ClassCalibration",
    ("label_calibration", 1): "learners.calibration.LabelCalibration",
    ("track_record", 1): "learners.calibration.TrackRecord",
    ("seen_texts", 1): "data.twins.SeenTexts",
    ("mask", 1): "text.mask.Mask",
    ("words", 1): "text.words.Words",
    ("content_words", 1): "text.content_words.ContentWords",
    ("vocabulary", 1): "features.vocabulary.Vocabulary",
    ("ngrams", 1): "features.ngrams.NGrams",
    ("bow", 1): "features.bow.BagOfWords",
    ("tfidf", 1): "features.tfidf.Tfidf",
    ("chars", 1): "features.chars.CharNGrams",
    ("lda", 1): "features.lda.Topics",
    ("w2v", 1): "features.w2v.Word2Vec",
    ("glove", 1): "features.glove.Glove",
    ("length", 1): "features.length.Length",
    ("columns", 1): "features.columns.Columns",
    ("embeddings", 1): "features.embeddings.Embeddings",
    ("onnx_encoder", 1): "features.encoder.Encoder",
    ("torch_encoder", 1): "features.encoder_torch.TorchEncoder",
    ("linear_svm", 1): "models.linear.LinearSVM",
    ("logreg", 1): "models.linear.Logistic",
    ("linear_regressor", 1): "models.linear.LinearRegressor",
    ("multi_label_svm", 1): "models.linear.MultiLabelSVM",
    ("multi_label_logreg", 1): "models.linear.MultiLabelLogistic",
    ("ratio_logreg", 1): "models.ratio_logistic.RatioLogistic",
    ("multi_label_ratio_logreg", 1): "models.ratio_logistic.MultiLabelRatioLogistic",
    ("majority", 1): "models.baselines.Majority",
    ("median", 1): "models.baselines.Median",
    ("nb", 1): "models.naive_bayes.NaiveBayes",
    ("word_share_nb", 1): "models.word_share.WordShareNB",
    ("mlp", 1): "models.mlp.MLP",
    ("mlp_regressor", 1): "models.mlp.MLPRegressor",
    ("multi_label_mlp", 1): "models.mlp.MultiLabelMLP",
    ("ordinal", 1): "models.ordinal.Ordinal",
    ("target_scale", 1): "models.scaling.Scale",
    ("network", 1): "models.network.Network",
    ("quantised", 1): "models.network.Quantised",
    ("damping", 1): "models.scaling.Damping",
    ("transformer", 1): "models.transformer.Transformer",
    ("transformer_regressor", 1): "models.transformer.TransformerRegressor",
    ("multi_label_transformer", 1): "models.transformer.MultiLabelTransformer",
    ("svm", 1): "models.svm.estimator.KernelSVC",
    ("svm_by_votes", 1): "saving.format1.votes.ByVotes",
    ("svm_pairs", 1): "models.svm.one_vs_one.OneVsOne",
    ("svm_kernel", 1): "models.svm.kernel.Kernel",
    ("svm_layout", 1): "models.svm.rows.Layout",
    ("svm_rows", 1): "models.svm.rows.ArrangedRows",
    ("sparse_rows", 1): "models.sparse_rows.SparseRows",
}
_KINDS = {f"sommelier.{name}": kind for kind, name in _CLASSES.items()}


def kind_of(value: object) -> tuple[str, int] | None:
    """None for anything that is not Sommelier's own, such as a user's subclass."""
    return _KINDS.get(f"{type(value).__module__}.{type(value).__qualname__}")


def class_of(kind: str, version: int) -> Any:
    if (kind, version) not in _CLASSES:
        raise SommelierError(
            f'The model has a step that this Sommelier does not know ("{kind}", version '
            f"{version}), so a newer one made it. Upgrade Sommelier to load it."
        )
    return resolve_name(f"sommelier.{_CLASSES[kind, version]}")
