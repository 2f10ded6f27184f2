"""Running an encoder's ONNX export on the CPU."""

import os
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sommelier.encoders.base import BATCH_TOKENS, Encoder, Floats


@dataclass(kw_only=True, eq=False, repr=False)
class OnnxEncoder(Encoder):
    extra = "embeddings"

    graph: bytes

    def __post_init__(self) -> None:
        # Dynamic quantisation takes its scale from the whole batch.
        self.batch_tokens = 1 if b"DynamicQuantize" in self.graph else BATCH_TOKENS
        super().__post_init__()

    @property
    def output_name(self) -> str:
        return self._network.get_outputs()[0].name

    def runtime(self) -> str:
        return " ".join(map(metadata.version, ["onnxruntime", "tokenizers"]))

    def _token_vectors(self, ids: NDArray[np.int64]) -> Floats:
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        names = {wanted.name for wanted in self._network.get_inputs()}
        return self._network.run(None, {name: known[name] for name in names & set(known)})[0]

    @cached_property
    def _network(self) -> Any:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(self.graph, options, ["CPUExecutionProvider"])
