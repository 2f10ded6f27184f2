"""Running a transformer with ONNX Runtime."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sommelier.support.digests import digest, file_digest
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


class Encoder:
    """A whole model in memory. A batch holds texts of one length, so nothing is ever padded."""

    def __init__(
        self, graph: bytes, tokenizer: str, max_tokens: int, pooling: str, normalise: bool
    ) -> None:
        self.graph = graph
        self.tokenizer = tokenizer
        self.max_tokens = max_tokens
        self.pooling = pooling
        self.normalise = normalise
        # Dynamic quantisation takes its scale from the whole batch.
        self.batch_tokens = 1 if b"DynamicQuantize" in graph else BATCH_TOKENS
        self.dimensions = self._run(self._token_ids(["a"])).shape[1]

    def key(self) -> str:
        """A digest of everything that decides the vectors."""
        model = [hashlib.sha256(self.graph).hexdigest(), self.tokenizer]
        code = [file_digest(Path(__file__)), *map(metadata.version, ["numpy", "tokenizers"])]
        code.append(_runtime().__version__)
        return digest([model, self.max_tokens, self.pooling, self.normalise, code])

    def encode(self, texts: list[str], advance: Advance = lambda amount: None) -> Floats:
        ids = self._token_ids(texts)
        by_length = defaultdict(list)
        for row, tokens in enumerate(ids):
            if tokens:
                by_length[len(tokens)].append(row)
        vectors = np.zeros((len(texts), self.dimensions), np.float32)

        def run(rows: list[int]) -> None:
            vectors[rows] = self._run([ids[row] for row in rows])
            advance(len(rows))

        batches = [
            rows[batch]
            for length, rows in by_length.items()
            for batch in pieces(len(rows), max(self.batch_tokens // length, 1))
        ]
        self._session  # noqa: B018 - loaded once, before the threads ask for it
        thread_map(run, batches)
        return vectors

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _token_ids(self, texts: list[str]) -> list[list[int]]:
        return [self._tokenizer.encode(text).ids for text in texts]

    def _run(self, batch: list[list[int]]) -> Floats:
        ids = np.array(batch, np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        names = {wanted.name for wanted in self._session.get_inputs()}
        states = self._session.run(None, {name: known[name] for name in names & set(known)})[0]
        if states.ndim != 3:
            raise ValueError("its first output is not a vector for each token")
        vectors = np.array([POOLINGS[self.pooling](tokens) for tokens in states], np.float32)
        if self.normalise:
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer)
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.max_tokens)
        return tokenizer

    @cached_property
    def _session(self) -> Any:
        runtime = _runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        return runtime.InferenceSession(self.graph, options, providers=["CPUExecutionProvider"])


def _runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime
