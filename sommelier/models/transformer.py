"""A pretrained encoder, fine-tuned on the texts, for classes, numbers or sets of labels."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted

from sommelier.encoders.base import Encoder, load_tokenizer, token_ids
from sommelier.encoders.files import ModelFiles, require_extra
from sommelier.errors import SommelierError
from sommelier.features.base import as_texts
from sommelier.models.base import draw_seeds, encode_labels
from sommelier.support import progress
from sommelier.support.constraints import COUNT, POSITIVE, Constraints, at_least, between, one_of
from sommelier.support.parallel import pieces

_TEXTS_AT_ONCE = 8192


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
    _parameter_constraints: Constraints = {
        "name": [str, Path],
        "epochs": [*COUNT, None],
        "batch_size": [*COUNT, None],
        "learning_rate": [*POSITIVE, None],
        "max_tokens": at_least(3),
        "balance": between(0, 1),
        "device": one_of("auto", "cpu"),
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        name: str | Path = "sentence-transformers/all-MiniLM-L6-v2",
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        max_tokens: int = 256,
        balance: float = 0.5,
        device: str = "auto",
        random_state: int | None = None,
    ) -> None:
        self.name = name
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.max_tokens = max_tokens
        self.balance = balance
        self.device = device
        self.random_state = random_state

    def check(self) -> None:
        require_extra("transformer", "model=transformer")

    def inputs(self) -> list[Path]:
        """The pretrained model's files, downloaded first if need be."""
        return self._find().paths

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_encoder"}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def _find(self) -> ModelFiles:
        self.check()
        files = ModelFiles(str(self.name), "model.name")
        if not files.config("config.json") or not files.find_weights():
            raise files.refusal("it lacks config.json or PyTorch weights (model.safetensors)")
        return files

    def _fit(self, texts: Iterable[str], targets: np.ndarray, intercept: np.ndarray) -> None:
        """Fine-tune, starting from the `intercept` that is best without reading the texts."""
        self._validate_params()
        check_consistent_length(texts := as_texts(texts), targets)
        files = self._find()
        with progress.task(f"Loading {self.name}"):
            from sommelier.encoders.fine_tuning import FineTuning, Schedule
            from sommelier.encoders.torch_encoder import network_files, read_pretrained

            with files.refusing():
                network, tokenizer = read_pretrained(files.folder)
                tuning = FineTuning(network, intercept, self._loss, self.device)
        self.max_tokens_ = min(self.max_tokens, files.token_limit())
        ids = token_ids(load_tokenizer(tokenizer, self.max_tokens_), texts)
        schedule = Schedule.choose(
            len(ids), tuning.width, self.epochs, self.batch_size, self.learning_rate
        )
        losses = tuning.run(ids, targets, schedule, draw_seeds(self.random_state, 1)[0])
        self.curves_ = {"train_loss": losses}
        self.files_ = network_files(network, "float16") | {"tokenizer.json": tokenizer}
        self.coef_, self.intercept_ = tuning.linear_layer()
        self.__dict__.pop("_encoder", None)

    def _outputs(self, texts: Iterable[str]) -> np.ndarray:
        check_is_fitted(self, "files_")
        texts = as_texts(texts)
        outputs = np.empty((len(texts), len(self.intercept_)))
        with progress.task("Running the encoder", len(texts)) as advance:
            for rows in pieces(len(texts), _TEXTS_AT_ONCE):
                vectors = self._encoder.encode(texts[rows], advance)
                outputs[rows] = np.einsum("rd,od->ro", vectors, self.coef_, dtype=float)
        return outputs + self.intercept_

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
    _loss = "classes"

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

    _loss = "number"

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

    _loss = "labels"

    def fit(self, texts: Iterable[str], y: ArrayLike) -> Self:
        present = check_array(y, dtype=np.float32)
        if not np.isin(present, (0, 1)).all():
            raise SommelierError("Give label sets as a matrix of 0 and 1, with a column per label.")
        self.classes_ = np.arange(present.shape[1])
        self._fit(texts, present, special.logit((present.sum(axis=0) + 0.5) / (len(present) + 1)))
        return self

    def decision_function(self, texts: Iterable[str]) -> np.ndarray:
        """Each label's log-odds."""
        return self._outputs(texts)

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        return special.expit(self._outputs(texts))

    def predict(self, texts: Iterable[str]) -> np.ndarray:
        return (self._outputs(texts) > 0).astype(int)
