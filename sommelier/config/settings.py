"""Reading and writing nested settings by dotted key."""

from collections.abc import Iterator
from typing import Any

from sommelier.config.catalogue import Settings
from sommelier.config.overrides import Override

OPEN_MAPPINGS = {
    "blocks.weights",
    "filter.at_least",
    "filter.at_most",
    "filter.drop",
    "filter.keep",
    "model.search",
}
"""Settings whose keys are the user's to name."""


def apply(override: Override, settings: Settings) -> bool:
    """Apply the override if these settings have its key, and say whether they do."""
    *path, last = override.key.split(".")
    parent: Any = settings
    for depth, key in enumerate(path):
        if isinstance(parent, dict) and override.adds and depth and path[:depth] != ["features"]:
            parent[key] = parent.get(key) or {}
        parent = parent.get(key) if isinstance(parent, dict) else None
    if not isinstance(parent, dict):
        return False
    if last not in parent and not override.adds and not _is_open(path, last, settings):
        return False
    if override.removes:
        parent.pop(last, None)
    elif _merges(parent.get(last), override):
        parent[last] |= override.value
    else:
        parent[last] = override.value
    return True


def _is_open(path: list[str], last: str, settings: Settings) -> bool:
    if path == ["model", "search"]:
        return last in settings["model"]
    if path == ["blocks", "weights"]:
        return last in settings["features"]
    return ".".join(path) in OPEN_MAPPINGS


def _merges(present: Any, override: Override) -> bool:
    both = isinstance(present, dict) and isinstance(override.value, dict)
    return both and "_target_" in present and "_target_" not in override.value


def leaves(settings: Settings, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
