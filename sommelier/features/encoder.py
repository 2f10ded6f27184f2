"""Turning texts into vectors with a transformer: tokenising, batching and pooling."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sommelier.support.digests import digest, package_digest
from sommelier.support.parallel import pieces, thread_map
from sommelier.support.progress import Advance

Floats = NDArray[np.float32]

BATCH_TOKENS = 512
POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}


@dataclass(kw_only=True, eq=False, repr=False)
class BaseEncoder(ABC):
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

    def key(self) -> str:
        """A digest of everything that decides the vectors."""
        versions = [metadata.version("tokenizers"), self._runtime_name(), package_digest()]
        state = {name: _hashed(value) for name, value in self.__getstate__().items()}
        return digest([state, versions])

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
        self._run_all(run, batches)
        return vectors

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @abstractmethod
    def _token_vectors(self, ids: NDArray[np.int64]) -> Floats: ...

    @abstractmethod
    def _run_all(self, run: Callable[[list[int]], None], batches: list[list[int]]) -> None: ...

    @abstractmethod
    def _runtime_name(self) -> str: ...

    def _vectors(self, batch: list[list[int]]) -> Floats:
        states = self._token_vectors(np.array(batch, np.int64))
        if states.ndim != 3:
            raise ValueError("its first output is not a vector for each token")
        pool = POOLINGS[self.pooling]
        vectors = np.array([pool(tokens[self._unpooled :]) for tokens in states], np.float32)
        if self.normalise:
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    @cached_property
    def _tokenizer(self) -> Any:
        return load_tokenizer(self.tokenizer, self.max_tokens, self.lower_case)

    @cached_property
    def _unpooled(self) -> int:
        """How many tokens the pooling skips: the prompt's, without a closing [SEP]."""
        if self.pool_prompt or not self.prompt:
            return 0
        special = self._tokenizer.encode(self.prompt).special_tokens_mask
        return len(special) - sum(special[-1:])


@dataclass(kw_only=True, eq=False, repr=False)
class Encoder(BaseEncoder):
    """Runs an ONNX export on the CPU."""

    extra = "embeddings"

    graph: bytes

    def __post_init__(self) -> None:
        # Dynamic quantisation takes its scale from the whole batch.
        self.batch_tokens = 1 if b"DynamicQuantize" in self.graph else BATCH_TOKENS
        super().__post_init__()

    def _token_vectors(self, ids: NDArray[np.int64]) -> Floats:
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        names = {wanted.name for wanted in self._session.get_inputs()}
        return self._session.run(None, {name: known[name] for name in names & set(known)})[0]

    def _run_all(self, run: Callable[[list[int]], None], batches: list[list[int]]) -> None:
        self._session  # noqa: B018 - loaded once, before the threads ask for it
        thread_map(run, batches)

    def _runtime_name(self) -> str:
        return _onnxruntime().__version__

    @cached_property
    def _session(self) -> Any:
        runtime = _onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        return runtime.InferenceSession(self.graph, options, providers=["CPUExecutionProvider"])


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


def _hashed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _hashed(inner) for name, inner in value.items()}
    return hashlib.sha256(value).hexdigest() if isinstance(value, bytes) else value


def _onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime
