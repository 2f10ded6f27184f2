"""Turning texts into vectors with a transformer: tokenising, batching and pooling."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sommelier.support.parallel import pieces, thread_map
from sommelier.support.progress import Advance

Floats = NDArray[np.float32]

BATCH_TOKENS = 512
POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda tokens: tokens.mean(axis=1),
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.max(axis=1),
    "lasttoken": lambda tokens: tokens[:, -1],
}


@dataclass(kw_only=True, eq=False, repr=False)
class Encoder(ABC):
    """A whole model in memory. A batch holds texts of one length, so nothing is ever padded.

    `prompt` is what the caller puts before each text. Its tokens are left out of the pooling
    unless `pool_prompt` is set.
    """

    extra: ClassVar[str]

    tokenizer: bytes | str
    max_tokens: int
    pooling: str
    normalise: bool
    lower_case: bool = False
    prompt: str = ""
    pool_prompt: bool = True
    batch_tokens: int = field(init=False, default=BATCH_TOKENS)

    def __post_init__(self) -> None:
        self.dimensions = self._vectors(token_ids(self._tokenizer, [self.prompt + "a"])).shape[1]

    def encode(self, texts: list[str], advance: Advance = lambda amount: None) -> Floats:
        ids = token_ids(self._tokenizer, texts)
        by_length = defaultdict(list)
        for row, tokens in enumerate(ids):
            if len(tokens) > self._unpooled:
                by_length[len(tokens)].append(row)
        vectors = np.zeros((len(texts), self.dimensions), np.float32)

        def run(rows: list[int]) -> None:
            vectors[rows] = self._vectors([ids[row] for row in rows])
            advance(len(rows))

        batches = [
            rows[batch]
            for length, rows in by_length.items()
            for batch in pieces(len(rows), max(self.batch_tokens // length, 1))
        ]
        self._network  # noqa: B018 - loaded once, before the threads ask for it
        thread_map(run, batches)
        return vectors

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @abstractmethod
    def runtime(self) -> str:
        """The libraries and device that compute the vectors."""

    @cached_property
    @abstractmethod
    def _network(self) -> Any: ...

    @abstractmethod
    def _token_vectors(self, ids: NDArray[np.int64]) -> Floats: ...

    def _vectors(self, batch: list[list[int]]) -> Floats:
        vectors = self._pooled(self._token_vectors(np.array(batch, np.int64)))
        return unit_length(vectors) if self.normalise else vectors

    def _pooled(self, states: Floats) -> Floats:
        if states.ndim != 3:
            raise ValueError("its first output is not a vector for each token")
        return POOLINGS[self.pooling](states[:, self._unpooled :]).astype(np.float32)

    @cached_property
    def _tokenizer(self) -> Any:
        return load_tokenizer(self.tokenizer, self.max_tokens, self.lower_case)

    @cached_property
    def _unpooled(self) -> int:
        """How many tokens the pooling skips."""
        return 0 if self.pool_prompt or not self.prompt else self._text_start

    @cached_property
    def _text_start(self) -> int:
        """The position of a text's first token: after the prompt, without a closing [SEP]."""
        special = self._tokenizer.encode(self.prompt).special_tokens_mask
        return len(special) - sum(special[-1:])


def unit_length(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def load_tokenizer(content: bytes | str, max_tokens: int, lower_case: bool = False) -> Any:
    """A tokenizer.json that cuts texts at `max_tokens` and pads none."""
    from tokenizers import Tokenizer, normalizers

    tokenizer = Tokenizer.from_str(content if isinstance(content, str) else content.decode())
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    if lower_case:
        own = [] if tokenizer.normalizer is None else [tokenizer.normalizer]
        tokenizer.normalizer = normalizers.Sequence([normalizers.Lowercase(), *own])
    return tokenizer


def token_ids(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    # The tokenizer refuses half of a surrogate pair, which JSON can hold.
    return [tokenizer.encode(text.encode(errors="replace").decode()).ids for text in texts]
