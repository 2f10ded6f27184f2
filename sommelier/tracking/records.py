"""What the store holds, as plain data that can be used without importing MLflow."""

import json
import time
from typing import NamedTuple

from sommelier.tracking import names

Point = tuple[str, int, float]
"""A metric's name, step and value."""


class ExperimentRecord(NamedTuple):
    id: str
    name: str
    active: bool
    tags: dict[str, str]


class RunRecord(NamedTuple):
    id: str
    experiment: ExperimentRecord
    name: str
    status: str
    start_time: int
    artifact_uri: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]


class ModelRecord(NamedTuple):
    id: str
    artifact_uri: str


class DatasetRecord(NamedTuple):
    name: str
    digest: str
    source_type: str
    source: str

    @classmethod
    def of(cls, name: str, digest: str, path: str) -> "DatasetRecord":
        source = json.dumps({"uri": names.fit(path)})
        return cls(names.fit(name, names.NAME_LIMIT), digest[:36], "local", source)


def now() -> int:
    """The time in milliseconds, as MLflow counts it."""
    return int(time.time() * 1000)
