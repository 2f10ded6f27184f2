"""Submitting jobs with the settings of Hydra's submitit launcher.

The launcher itself stops waiting at the first dead job, while the others are still running.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import submitit
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf


@dataclass(frozen=True)
class _Requeued:
    """A function that starts again if Slurm preempts it, or stops it at its time limit."""

    run: Callable[[int], None]

    def __call__(self, index: int) -> None:
        self.run(index)

    def checkpoint(self, index: int) -> submitit.helpers.DelayedSubmission:
        return submitit.helpers.DelayedSubmission(self, index)


def submit(
    settings: dict[str, Any], run: Callable[[int], None], indices: Sequence[int]
) -> list[submitit.Job[None]]:
    """One job for each index, as one array."""
    cluster = "slurm" if "Slurm" in settings.pop("_target_") else "local"
    shared = {field.name for field in fields(BaseQueueConf)}
    named = {key if key in shared else f"{cluster}_{key}": v for key, v in settings.items()}
    for_executor = {key: named.pop(key) for key in list(named) if key.endswith("max_num_timeout")}
    executor = submitit.AutoExecutor(named.pop("submitit_folder"), cluster, **for_executor)
    executor.update_parameters(**named)
    return executor.map_array(_Requeued(run), indices)
