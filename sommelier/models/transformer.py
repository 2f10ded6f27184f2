"""A pretrained encoder, fine-tuned on the texts, for classes, numbers or sets of labels."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted

from sommelier.encoders.base import Encoder, load_tokenizer, token_ids
from sommelier.encoders.files import ModelFiles, require_extra
from sommelier.features.base import as_texts
from sommelier.models.base import draw_seeds, encode_labels
from sommelier.support import progress
from sommelier.support.constraints import (
    COUNT,
    POSITIVE,
    SEED,
    at_least,
    between,
    check_settings,
    one_of,
    setting,
    with_settings,
)


@with_settings
class FineTuned(BaseEstimator):
    """An encoder whose token vectors are averaged, with a linear layer on top.

    Parameters
    ----------
    name : a model on Hugging Face, or a folder.
    epochs, batch_size : None chooses by the number of rows.
    learning_rate : the encoder's highest rate. None chooses by its width.
    max_tokens : where texts are cut, unless the encoder's own limit is lower.
    balance : for classes, probabilities are divided by the classes' shares to this power.
    device : "auto" takes a GPU if there is one, and "cpu" does not.
    random_state : seeds the order of the rows.

    Attributes
    ----------
    files_ : the fine-tuned encoder, as the files of a Hugging Face folder.
    coef_, intercept_ : the linear layer.
    curves_ : the training loss, as {"train_loss": [(step, value), ...]}.
    """

    takes_texts = True
    _loss: ClassVar[str]

    name: str | Path = setting("sentence-transformers/all-MiniLM-L6-v2", [str, Path])
    epochs: int | None = setting(None, [*COUNT, None])
    batch_size: int | None = setting(None, [*COUNT, None])
    learning_rate: float | None = setting(None, [*POSITIVE, None])
    max_tokens: int = setting(256, at_least(3))
    balance: float = setting(0.5, between(0, 1))
    device: str = setting("auto", one_of("auto", "cpu"))
    random_state: int | None = setting(None, SEED)

    def check(self) -> None:
        require_extra("transformer", "model=transformer")

    def inputs(self) -> list[Path]:
        """The pretrained model's files, downloaded first if need be."""
        return self._find().paths

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_encoder"}

    def _find(self) -> ModelFiles:
        self.check()
        files = ModelFiles(str(self.name), "model.name")
        if not files.find("config.json") or not files.find_weights():
            raise files.refusal("it lacks config.json or PyTorch weights (model.safetensors)")
        return files

    def _fit(self, texts: Iterable[str], targets: np.ndarray, intercept: np.ndarray) -> None:
        """Fine-tune, starting from the `intercept` that is best without reading the texts."""
        check_settings(self)
        check_consistent_length(texts := as_texts(texts), targets)
        files = self._find()
        from sommelier.encoders.fine_tuning import FineTuning, batches
        from sommelier.encoders.torch_encoder import network_files, read_pretrained

        with files.refusing():
            network, tokenizer = read_pretrained(files.folder)
            tuning = FineTuning(network, intercept, self._loss, self.device)
        self.max_tokens_ = min(self.max_tokens, files.token_limit())
        ids = token_ids(load_tokenizer(tokenizer, self.max_tokens_), texts)
        # Few rows need more and smaller steps, and a wide encoder needs a lower rate.
        epochs = self.epochs or int(np.clip(round(40_000 / len(ids)), 3, 10))
        size = self.batch_size or int(np.clip(len(ids) // 16, 8, 32))
        rate = self.learning_rate or min(1e-4 * (384 / tuning.width) ** 1.5, 1e-3)
        lengths = np.array([len(tokens) for tokens in ids])
        steps = batches(lengths, epochs, size, *draw_seeds(self.random_state, 1))
        self.curves_ = {"train_loss": tuning.run(ids, targets, steps, rate)}
        self.files_ = network_files(network, "float16") | {"tokenizer.json": tokenizer}
        self.coef_ = tuning.coef.numpy(force=True).astype(float)
        self.intercept_ = tuning.intercept.numpy(force=True).astype(float)
        self.__dict__.pop("_encoder", None)

    def _outputs(self, texts: Iterable[str]) -> np.ndarray:
        check_is_fitted(self)
        with progress.task("Running the encoder", len(texts := as_texts(texts))) as advance:
            vectors = self._encoder.encode(texts, advance)
        return np.einsum("rd,od->ro", vectors, self.coef_, dtype=float) + self.intercept_

    @cached_property
    def _encoder(self) -> Encoder:
        self.check()
        from sommelier.encoders.torch_encoder import TorchEncoder

        return TorchEncoder(
            files=self.files_,
            tokenizer=self.files_["tokenizer.json"],
            max_tokens=self.max_tokens_,
            pooling="mean",
            normalise=False,
            device=self.device,
        )


class Transformer(ClassifierMixin, FineTuned):
    """Predicts one class for each text. `FineTuned` lists the parameters."""

    predicts_top_score = True
    _loss = "cross_entropy"

    def fit(self, texts: Iterable[str], y: ArrayLike) -> Self:
        self.classes_, labels = encode_labels(np.asarray(y))
        log_shares = np.log(np.bincount(labels) / len(labels))
        self._fit(texts, labels, log_shares)
        self.intercept_ -= self.balance * log_shares
        return self

    def predict(self, texts: Iterable[str]) -> np.ndarray:
        best = self._outputs(texts).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        return special.softmax(self._outputs(texts), axis=1)

    def as_regressor(self) -> "TransformerRegressor":
        return TransformerRegressor(**self.get_params())

    def as_multilabel(self) -> "MultiLabelTransformer":
        return MultiLabelTransformer(**self.get_params())


class TransformerRegressor(RegressorMixin, FineTuned):
    """Predicts a number for each text. `FineTuned` lists the parameters."""

    _loss = "huber_loss"

    def fit(self, texts: Iterable[str], y: ArrayLike) -> Self:
        values = check_array(y, ensure_2d=False, dtype=float).reshape(-1, 1)
        centre = np.median(values)
        spread = np.abs(values - centre).mean() or 1.0
        self._fit(texts, ((values - centre) / spread).astype(np.float32), np.zeros(1))
        self.coef_, self.intercept_ = self.coef_ * spread, self.intercept_ * spread + centre
        return self

    def predict(self, texts: Iterable[str]) -> np.ndarray:
        return self._outputs(texts)[:, 0]


class MultiLabelTransformer(ClassifierMixin, FineTuned):
    """Predicts a set of labels, given as a 0/1 matrix. `FineTuned` lists the parameters."""

    _loss = "binary_cross_entropy_with_logits"

    def fit(self, texts: Iterable[str], y: ArrayLike) -> Self:
        present = (check_array(y) > 0).astype(np.float32)
        self.classes_ = np.arange(present.shape[1])
        self._fit(texts, present, special.logit((present.sum(axis=0) + 0.5) / (len(present) + 1)))
        return self

    def decision_function(self, texts: Iterable[str]) -> np.ndarray:
        """Each label's log-odds."""
        return self._outputs(texts)

    def predict(self, texts: Iterable[str]) -> np.ndarray:
        return (self._outputs(texts) > 0).astype(int)
