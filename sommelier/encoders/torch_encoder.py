"""Loading, storing and running a Hugging Face encoder with PyTorch. Import this module late."""

import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
import transformers
from numpy.typing import NDArray
from transformers.utils import logging

from sommelier.encoders.base import Encoder, Floats, unit_length

GPU_BATCH_TOKENS = 8192
_SPARE_WEIGHTS = "pooler."  # absent from many checkpoints, and never used here
_one_at_a_time = threading.Lock()  # for a GPU, and for the global state of transformers


@dataclass(kw_only=True, eq=False, repr=False)
class TorchEncoder(Encoder):
    """Runs the network in `files`, as `network_files` made them. `device` is "auto" or "cpu"."""

    extra = "transformer"

    files: dict[str, bytes]
    device: str = "auto"

    def __post_init__(self) -> None:
        if self._network.device.type != "cpu":
            self.batch_tokens = GPU_BATCH_TOKENS
        super().__post_init__()

    def runtime(self) -> str:
        network = self._network
        return f"{torch.__version__} {transformers.__version__} {network.device} {network.dtype}"

    def _token_vectors(self, ids: NDArray[np.int64]) -> Floats:
        return self._run(ids)[0].cpu().numpy()

    def _run(self, ids: NDArray[np.int64], **options: bool) -> Any:
        device = self._network.device
        with torch.inference_mode(), nullcontext() if device.type == "cpu" else _one_at_a_time:
            tokens = torch.from_numpy(ids).to(device)
            return self._network(
                input_ids=tokens, attention_mask=torch.ones_like(tokens), **options
            )

    def _precision(self, device: torch.device) -> torch.dtype:
        return torch.float32

    @cached_property
    def _network(self) -> Any:
        device = choose_device(self.device)
        weights = safetensors.torch.load(self.files["model.safetensors"])
        config = self.files["config.json"]
        return _load(None, config, self._precision(device), state_dict=weights).to(device)


class InnerEncoder(TorchEncoder):
    """Gives six vectors of length 1 side by side, and runs in bfloat16 where the hardware has it.

    They are the last layer's, pooled as the model would; the mean token at five sixths, two thirds
    and a third of the depth; and, at half the depth, the very first token and the text's first.
    """

    def _vectors(self, batch: list[list[int]]) -> Floats:
        output = self._run(np.array(batch, np.int64), output_hidden_states=True)
        layers = output.hidden_states
        inner = [layers[round((len(layers) - 1) * sixths / 6)] for sixths in (5, 4, 2, 3)]
        last, *upper, half = torch.stack([output[0], *inner]).float().cpu().numpy()
        means = [states[:, self._unpooled :].mean(axis=1) for states in upper]
        tokens = half[:, 0], half[:, min(self._text_start, half.shape[1] - 1)]
        return np.hstack([unit_length(part) for part in (self._pooled(last), *means, *tokens)])

    def _precision(self, device: torch.device) -> torch.dtype:
        return torch.bfloat16 if has_bfloat16(device) else torch.float32


def choose_device(setting: str) -> torch.device:
    gpu = torch.accelerator.current_accelerator(check_available=True) if setting == "auto" else None
    return gpu or torch.device("cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def read_pretrained(folder: Path) -> tuple[Any, bytes]:
    """The network in a Hugging Face folder, and its tokenizer as a tokenizer.json."""
    network = _load(folder, (folder / "config.json").read_bytes(), torch.float32)
    with _quietly():
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False, local_files_only=True
        )
    # Without its files, transformers makes up a tokenizer that knows only the special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("it has no tokenizer.json")
    return network, tokenizer.backend_tokenizer.to_str().encode()


def network_files(network: Any, precision: str = "float32") -> dict[str, bytes]:
    """The files that `transformers.AutoModel.from_pretrained` reads. It converts the network."""
    state = network.to("cpu", getattr(torch, precision)).state_dict()
    weights = {name: values.contiguous().clone() for name, values in state.items()}
    return {
        "config.json": network.config.to_json_string().encode(),
        "model.safetensors": safetensors.torch.save(weights, {"format": "pt"}),
    }


def _load(folder: Path | None, config_file: bytes, dtype: torch.dtype, **arguments: Any) -> Any:
    """Uses only the classes that ship with transformers: no code from the model or the hub."""
    settings = json.loads(config_file)
    if settings.get("model_type") not in transformers.CONFIG_MAPPING:
        raise ValueError("transformers does not know it, and a model's own code is never run")
    kind = transformers.CONFIG_MAPPING[settings["model_type"]]
    encoders = transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    architecture: Any = (encoders if kind in encoders else transformers.MODEL_MAPPING)[kind]
    with _quietly(), torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)  # for the spare weights
        network, report = architecture.from_pretrained(
            folder,
            config=kind.from_dict(settings),
            dtype=dtype,
            attn_implementation=None,  # a config could name a kernel to download
            use_kernels=False,
            local_files_only=True,
            output_loading_info=True,
            **arguments,
        )
    if missing := sorted(name for name in report["missing_keys"] if _SPARE_WEIGHTS not in name):
        raise ValueError(f"its weights lack {missing[0]}")
    return network


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence transformers' reports and progress bars, for one thread at a time."""
    with _one_at_a_time, ExitStack() as restore:
        restore.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if logging.is_progress_bar_enabled():
            restore.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        yield
