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

from sommelier.errors import SommelierError
from sommelier.features.encoder_torch import GPU_BATCH_TOKENS, choose_device, network_files
from sommelier.models.transformer_replay import REPLAYABLE, Replay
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
REPLAYED_LENGTHS = 16
TIMED_STEPS, TIMED_REPLAYS = 6, 150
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
        self.most_haste = 10 if loss == "number" else 100  # a number is overshot, log-odds are not
        self.bf16 = _has_bf16(self.device)
        self.replays = self.device.type == "cuda" and network.config.model_type in REPLAYABLE
        with torch.no_grad():
            self.width = self._pooled(*self._tensors([[0]], [[True]])).shape[1]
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
        backward = Replay(self._backward) if self.replays else self._backward
        if self.replays:  # each length needs a graph of its own
            lengths = (lengths + -lengths % REPLAYED_LENGTHS).clip(max=lengths.max())
        timed = min(TIMED_REPLAYS if self.replays else TIMED_STEPS, len(batches))
        losses, times = [], [time.perf_counter()]
        with (
            self._settings(),
            progress.task("Fine-tuning", work.sum()) as advance,
        ):
            for step, rows in enumerate(batches, 1):
                texts = [ids[row] for row in rows]
                loss = self._step(texts, targets[rows], lengths[rows[0]], backward)
                norm = torch.nn.utils.clip_grad_norm_(weights, 1.0)
                optimiser.step()
                optimiser.zero_grad(set_to_none=False)
                rates.step()
                if not norm.isfinite():
                    raise SommelierError("Fine-tuning diverged. Set a lower model.learning_rate.")
                losses.append(loss.item())
                advance(work[step - 1])
                times.append(time.perf_counter())
                if step == timed:
                    first = step // 2  # the first steps also set things up
                    seconds = (times[-1] - times[first]) * work.sum() / work[first:step].sum()
                    progress.note(
                        f"Fine-tuning on {DEVICE_NAMES[self.device.type]} takes about "
                        f"{_duration(seconds)} (model.epochs={schedule.epochs})."
                    )
        stretches = pieces(len(losses), math.ceil(len(losses) / CURVE_POINTS))
        return [(steps.stop, float(np.mean(losses[steps]))) for steps in stretches]

    def files(self) -> dict[str, bytes]:
        return network_files(self.network, torch.float16)

    def linear_layer(self) -> tuple[np.ndarray, np.ndarray]:
        coef, intercept = (part.detach().cpu().numpy() for part in (self.coef, self.intercept))
        return coef.astype(float), intercept.astype(float)

    def _step(
        self, ids: list[list[int]], targets: np.ndarray, padded_length: int, backward: Any
    ) -> torch.Tensor:
        """A batch's gradients and loss. Long texts go a few at a time, which bounds the memory."""
        limit = CPU_BATCH_TOKENS if self.device.type == "cpu" else GPU_BATCH_TOKENS
        losses = []
        for rows in pieces(len(ids), max(limit // padded_length, 1)):
            tokens, real = _padded(ids[rows], padded_length if self.replays else 1)
            losses.append(backward(*self._tensors(tokens, real, targets[rows], len(ids))))
        return torch.stack(losses).sum()

    def _backward(
        self, tokens: torch.Tensor, real: torch.Tensor, targets: torch.Tensor, batch: torch.Tensor
    ) -> torch.Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, self.bf16, cache_enabled=False):
            pooled = self._pooled(tokens, real)
        loss = self.loss(functional.linear(pooled, self.coef, self.intercept), targets) / batch
        loss.backward()
        return loss.detach()

    def _pooled(self, tokens: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
        states = self.network(input_ids=tokens, attention_mask=real.long())[0].float()
        return (states * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True).clamp(min=1)

    def _tensors(self, *values: Any) -> list[torch.Tensor]:
        return [torch.tensor(each, device=self.device) for each in values]

    def _optimiser(self, rate: float, steps: int) -> tuple[Any, Any]:
        """The rate rises over the first tenth of the steps, then falls towards zero."""
        trained = [weight for weight in self.network.parameters() if weight.requires_grad]
        # The linear layer starts from nothing, so it has further to go in the same steps.
        haste = float(np.clip(10_000 / steps, 10, self.most_haste))
        groups = [
            {"params": trained, "lr": rate},
            {"params": [self.coef, self.intercept], "lr": rate * haste},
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
                torch.cuda.synchronize()
                restore.enter_context(torch.cuda.stream(torch.cuda.Stream()))
                # The quicker attention repeats only in strict mode, which some networks fail in.
                quick = [SDPBackend.EFFICIENT_ATTENTION] * self.replays
                restore.enter_context(sdpa_kernel([*quick, SDPBackend.MATH]))
                restore.enter_context(_deterministic(strict=self.replays))
            yield


def _padded(ids: list[list[int]], least: int) -> tuple[np.ndarray, np.ndarray]:
    """The tokens as a table at least that wide, and which of its cells are real."""
    lengths = np.array([len(tokens) for tokens in ids])
    real = np.arange(max(lengths.max(), least)) < lengths[:, None]
    tokens = np.zeros(real.shape, np.int64)
    tokens[real] = np.concatenate(ids)
    return tokens, real


@contextmanager
def _deterministic(strict: bool) -> Iterator[None]:
    """Ask for kernels that repeat, but not for new tensors to be filled first, which is slow."""
    deterministic: Any = torch.utils.deterministic
    was_on = torch.are_deterministic_algorithms_enabled()
    only_warned = torch.is_deterministic_algorithms_warn_only_enabled()
    filled = deterministic.fill_uninitialized_memory
    torch.use_deterministic_algorithms(True, warn_only=not strict)
    deterministic.fill_uninitialized_memory = False
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(was_on, warn_only=only_warned)
        deterministic.fill_uninitialized_memory = filled


def _has_bf16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
