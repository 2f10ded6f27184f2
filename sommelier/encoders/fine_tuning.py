"""The loop that fine-tunes an encoder. It imports PyTorch, so import it late."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from threadpoolctl import threadpool_limits
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.rnn import pad_sequence

from sommelier.encoders.torch_encoder import GPU_BATCH_TOKENS, choose_device, has_bfloat16
from sommelier.errors import SommelierError
from sommelier.support import progress
from sommelier.support.parallel import cores, pieces

WARM_UP = 0.1
CPU_BATCH_TOKENS = 1024
CURVE_POINTS = 200
TIMED_STEPS = 6


def batches(lengths: np.ndarray, epochs: int, size: int, seed: int) -> list[np.ndarray]:
    """Every step's rows, longest first. They are of similar length, so little is padding."""
    random, steps = np.random.default_rng(seed), []
    for _ in range(epochs):
        order = np.argsort(-lengths * random.uniform(0.9, 1.1, len(lengths)))
        epoch = np.array_split(order, math.ceil(len(order) / size))
        steps += [epoch[at] for at in random.permutation(len(epoch))]
    return [rows[np.argsort(-lengths[rows], kind="stable")] for rows in steps]


class FineTuning:
    """An encoder and a linear layer over its mean token vector, trained together by AdamW.

    The rate rises over the first tenth of the steps, and then falls linearly.
    `loss` names a function in `torch.nn.functional`.
    """

    def __init__(self, network: Any, intercept: np.ndarray, loss: str, device: str) -> None:
        self.device, self.loss = choose_device(device), loss
        self.network = network.to(self.device).eval()  # dropout costs time, and gained nothing
        # Often half of all the weights, of which a batch touches only a few.
        network.get_input_embeddings().requires_grad_(False)
        self.width = self._pooled([[0]]).shape[1]
        self.coef = torch.zeros(len(intercept), self.width, device=self.device, requires_grad=True)
        self.intercept = torch.tensor(intercept).float().to(self.device).requires_grad_()

    def run(
        self, ids: list[list[int]], targets: np.ndarray, steps: list[np.ndarray], rate: float
    ) -> list[tuple[int, float]]:
        """Train on each step's rows in turn, and return the mean loss over stretches of steps."""
        work = np.array([sum(len(ids[row]) + 1 for row in rows) for rows in steps])
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        # The linear layer starts from nothing, so it gets a higher rate. Too high a one overshoots
        # a number, though not log-odds.
        ratio = np.clip(10_000 / len(steps), 10, 10 if self.loss == "huber_loss" else 100).item()
        layer = [self.coef, self.intercept]
        groups = [{"params": weights, "lr": rate}, {"params": layer, "lr": rate * ratio}]
        optimiser = torch.optim.AdamW(groups, weight_decay=0, fused=True)
        rates = transformers.get_linear_schedule_with_warmup(
            optimiser, int(len(steps) * WARM_UP), len(steps)
        )
        losses, start = [], time.perf_counter()
        with self._settings(), progress.task("Fine-tuning", work.sum()) as advance:
            for step, rows in enumerate(steps, 1):
                losses.append(self._backward([ids[row] for row in rows], targets[rows]))
                if not torch.nn.utils.clip_grad_norm_(weights + layer, 1.0).isfinite():
                    raise SommelierError("Fine-tuning diverged. Set a lower model.learning_rate.")
                optimiser.step()
                optimiser.zero_grad(set_to_none=False)
                rates.step()
                advance(work[step - 1])
                if step == min(TIMED_STEPS, len(steps)):
                    seconds = (time.perf_counter() - start) * work.sum() / work[:step].sum()
                    minutes = math.ceil(seconds / 60)
                    progress.note(f"Fine-tuning on {self.device} takes about {minutes:,} min.")
        stretches = pieces(len(losses), math.ceil(len(losses) / CURVE_POINTS))
        return [(each.stop, float(np.mean(losses[each]))) for each in stretches]

    def _backward(self, ids: list[list[int]], targets: np.ndarray) -> float:
        """Set a batch's gradients and return its loss. Long texts go a few at a time."""
        limit = CPU_BATCH_TOKENS if self.device.type == "cpu" else GPU_BATCH_TOKENS
        total = 0.0
        for rows in pieces(len(ids), max(limit // max(len(ids[0]), 1), 1)):
            with torch.autocast(self.device.type, torch.bfloat16, has_bfloat16(self.device)):
                pooled = self._pooled(ids[rows])
            outputs = functional.linear(pooled, self.coef, self.intercept)
            wanted = torch.tensor(targets[rows], device=self.device)
            loss = getattr(functional, self.loss)(outputs, wanted, reduction="sum") / len(ids)
            loss.backward()
            total += loss.item()
        return total

    def _pooled(self, ids: list[list[int]]) -> torch.Tensor:
        """Each text's mean token vector. The texts are padded to the longest."""
        tokens = pad_sequence([torch.tensor(own or [0]) for own in ids], True, -1).to(self.device)
        real = (tokens >= 0).long()
        states = self.network(input_ids=tokens * real, attention_mask=real)[0].float()
        return (states * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True)

    @contextmanager
    def _settings(self) -> Iterator[None]:
        """Use the job's cores, and on a GPU the algorithms that repeat. Both are put back."""
        # torch.set_num_threads cannot be undone, whereas OpenMP's own limit belongs to this thread.
        with threadpool_limits(cores(), "openmp"), torch.enable_grad(), ExitStack() as restore:
            if self.device.type == "cuda":
                restore.enter_context(sdpa_kernel(SDPBackend.MATH))
                mode = torch.get_deterministic_debug_mode()
                restore.callback(torch.set_deterministic_debug_mode, mode)
                torch.set_deterministic_debug_mode("warn")
            yield
