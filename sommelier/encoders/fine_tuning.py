"""The loop that fine-tunes an encoder. It imports PyTorch, so import it late."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from sommelier.encoders.torch_encoder import GPU_BATCH_TOKENS, choose_device
from sommelier.errors import SommelierError
from sommelier.support import progress
from sommelier.support.parallel import cores, pieces

LOSSES: dict[str, Callable[..., torch.Tensor]] = {
    "classes": partial(functional.cross_entropy, reduction="sum"),
    "labels": partial(functional.binary_cross_entropy_with_logits, reduction="sum"),
    "number": partial(functional.huber_loss, reduction="sum"),
}
WARM_UP = 0.1
CPU_BATCH_TOKENS = 1024
CURVE_POINTS = 200
TIMED_STEPS = 6
DEVICE_NAMES = {"cpu": "the CPU", "cuda": "the GPU", "mps": "Apple's GPU"}


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float

    @classmethod
    def choose(
        cls, rows: int, width: int, epochs: int | None, batch_size: int | None, rate: float | None
    ) -> Self:
        """Few rows need more and smaller steps, and a wide encoder needs a lower rate."""
        return cls(
            epochs or int(np.clip(round(40_000 / rows), 3, 10)),
            batch_size or int(np.clip(rows // 16, 8, 32)),
            rate or min(1e-4 * (384 / width) ** 1.5, 1e-3),
        )

    def batches(self, lengths: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
        """Every step's rows, longest first. They are of similar length, so little is padding."""
        steps = []
        for _ in range(self.epochs):
            order = np.argsort(-lengths * random.uniform(0.9, 1.1, len(lengths)))
            epoch = np.array_split(order, math.ceil(len(order) / self.batch_size))
            steps += [epoch[at] for at in random.permutation(len(epoch))]
        return [rows[np.argsort(-lengths[rows], kind="stable")] for rows in steps]


class FineTuning:
    """An encoder and a linear layer over its mean token vector, trained together by AdamW."""

    def __init__(self, network: Any, intercept: np.ndarray, loss: str, device: str) -> None:
        self.device = choose_device(device)
        self.network = network.to(self.device).eval()  # dropout costs time, and gained nothing
        self.loss = LOSSES[loss]
        # The linear layer's highest rate, over the encoder's. A higher one overshoots a number.
        self.top_rate_ratio = 10 if loss == "number" else 100
        self.bf16 = _has_bf16(self.device)
        with torch.no_grad():
            self.width = self._pooled([[0]]).shape[1]
        parameter = partial(
            torch.tensor, dtype=torch.float32, device=self.device, requires_grad=True
        )
        self.coef = parameter(np.zeros((len(intercept), self.width)))
        self.intercept = parameter(intercept)
        # Often half of all the weights, of which a batch touches only a few.
        network.get_input_embeddings().requires_grad_(False)

    def run(
        self, ids: list[list[int]], targets: np.ndarray, schedule: Schedule, seed: int
    ) -> list[tuple[int, float]]:
        """Train, and return the mean loss over each stretch of steps."""
        lengths = np.array([max(len(tokens), 1) for tokens in ids])
        batches = schedule.batches(lengths, np.random.default_rng(seed))
        work = np.array([lengths[rows].sum() for rows in batches])
        optimiser, rates = self._optimiser(schedule.learning_rate, len(batches))
        weights = [weight for group in optimiser.param_groups for weight in group["params"]]
        losses, times = [], [time.perf_counter()]
        with self._settings(), progress.task("Fine-tuning", work.sum()) as advance:
            for step, rows in enumerate(batches, 1):
                losses.append(self._backward([ids[row] for row in rows], targets[rows]))
                norm = torch.nn.utils.clip_grad_norm_(weights, 1.0)
                optimiser.step()
                optimiser.zero_grad(set_to_none=False)
                rates.step()
                if not norm.isfinite():
                    raise SommelierError("Fine-tuning diverged. Set a lower model.learning_rate.")
                advance(work[step - 1])
                times.append(time.perf_counter())
                if step == min(TIMED_STEPS, len(batches)):
                    first = step // 2  # the first steps also set things up
                    seconds = (times[-1] - times[first]) * work.sum() / work[first:step].sum()
                    progress.note(
                        f"Fine-tuning on {DEVICE_NAMES[self.device.type]} takes about "
                        f"{_duration(seconds)} (model.epochs={schedule.epochs})."
                    )
        stretches = pieces(len(losses), math.ceil(len(losses) / CURVE_POINTS))
        return [(steps.stop, float(np.mean(losses[steps]))) for steps in stretches]

    def linear_layer(self) -> tuple[np.ndarray, np.ndarray]:
        coef, intercept = (part.detach().cpu().numpy() for part in (self.coef, self.intercept))
        return coef.astype(float), intercept.astype(float)

    def _backward(self, ids: list[list[int]], targets: np.ndarray) -> float:
        """Set a batch's gradients and return its loss. Long texts go a few at a time."""
        limit = CPU_BATCH_TOKENS if self.device.type == "cpu" else GPU_BATCH_TOKENS
        total = 0.0
        for rows in pieces(len(ids), max(limit // max(len(ids[0]), 1), 1)):
            with torch.autocast(self.device.type, torch.bfloat16, self.bf16, cache_enabled=False):
                pooled = self._pooled(ids[rows])
            outputs = functional.linear(pooled, self.coef, self.intercept)
            loss = self.loss(outputs, torch.tensor(targets[rows], device=self.device)) / len(ids)
            loss.backward()
            total += loss.item()
        return total

    def _pooled(self, ids: list[list[int]]) -> torch.Tensor:
        """Each text's mean token vector. The texts are padded to the longest."""
        lengths = np.array([len(tokens) for tokens in ids])
        filled = np.arange(max(lengths.max(), 1)) < lengths[:, None]
        padded = np.zeros(filled.shape, np.int64)
        padded[filled] = np.concatenate(ids)
        tokens, real = (torch.tensor(each, device=self.device) for each in (padded, filled))
        states = self.network(input_ids=tokens, attention_mask=real.long())[0].float()
        return (states * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True).clamp(min=1)

    def _optimiser(self, rate: float, steps: int) -> tuple[Any, Any]:
        """The rate rises over the first tenth of the steps, then falls towards zero."""
        trained = [weight for weight in self.network.parameters() if weight.requires_grad]
        # The linear layer starts from nothing, so it has further to go in the same steps.
        ratio = float(np.clip(10_000 / steps, 10, self.top_rate_ratio))
        groups = [
            {"params": trained, "lr": rate},
            {"params": [self.coef, self.intercept], "lr": rate * ratio},
        ]
        optimiser = torch.optim.AdamW(groups, weight_decay=0, fused=True)
        rise = math.ceil(steps * WARM_UP)
        return optimiser, torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / rise, (steps - step) / (steps - rise + 1))
        )

    @contextmanager
    def _settings(self) -> Iterator[None]:
        """The job's cores, and on a GPU the algorithms that repeat. Both are put back."""
        # torch.set_num_threads cannot be undone, whereas OpenMP's own limit belongs to this thread.
        with threadpool_limits(cores(), "openmp"), torch.enable_grad(), ExitStack() as restore:
            if self.device.type == "cuda":
                restore.enter_context(sdpa_kernel(SDPBackend.MATH))
                restore.callback(
                    torch.use_deterministic_algorithms,
                    torch.are_deterministic_algorithms_enabled(),
                    warn_only=torch.is_deterministic_algorithms_warn_only_enabled(),
                )
                torch.use_deterministic_algorithms(True, warn_only=True)
            yield


def _has_bf16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
