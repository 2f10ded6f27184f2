"""Nested settings: reading and changing them by dotted key, and filling in `${...}`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from sommelier.errors import SommelierError

Settings = dict[str, Any]

OPEN_MAPPINGS = {"filter.at_least", "filter.at_most", "filter.drop", "filter.keep", "target.rename"}
"""Settings whose keys are the user's to name."""
LABEL_MAPPINGS = ("target.classes", "target.rename")
"""Mappings by label. Each is one setting, since a label may hold any character."""


@dataclass(frozen=True)
class Override:
    """`key=value`, from a command or a preset. `+key=value` adds, and `~key` removes."""

    key: str
    value: Any
    adds: bool = False
    removes: bool = False


def apply(override: Override, settings: Settings) -> bool:
    """Apply the override if these settings have its key, and say whether they do."""
    *path, last = override.key.split(".")
    owner: Any = None
    parent: Any = settings
    for depth, key in enumerate(path):
        if not isinstance(parent, dict):
            return False
        if override.adds and depth and path[:depth] != ["features"] and key != "search":
            parent[key] = parent.get(key) or {}
        owner, parent = parent, parent.get(key)
    if not isinstance(parent, dict):
        return False
    if path == ["features"]:
        accepted = False  # an extractor is added by choosing it
    elif path == ["blocks", "weights"]:
        accepted = last in settings["features"]
    else:
        searchable = path[-1:] == ["search"] and last in owner
        accepted = override.adds or searchable or ".".join(path) in OPEN_MAPPINGS
    if last not in parent and not accepted:
        return False
    if override.removes:
        parent.pop(last, None)
    else:
        parent[last] = _combined(parent.get(last), override.value)
    return True


def _combined(present: Any, new: Any) -> Any:
    """A mapping merges into an option's settings, unless it names a class: then it is all of them.

    The same class keeps its search space. Any other value replaces the one that is there.
    """
    if not (isinstance(present, dict) and isinstance(new, dict) and "_target_" in present):
        return new
    if "_target_" not in new:
        return present | new
    if "search" in present and new["_target_"] == present["_target_"]:
        return {"search": present["search"]} | new
    return new


def leaves(settings: Settings, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting's dotted key and value."""
    for key, value in settings.items():
        if isinstance(value, dict) and value and f"{prefix}{key}" not in LABEL_MAPPINGS:
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def select(settings: Settings, key: str) -> Any:
    """The value at a dotted key, or None."""
    value: Any = settings
    for part in key.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    return value


def searchable_blocks(settings: Settings) -> dict[str, Settings]:
    """The settings of the model and of each extractor, by their key."""
    blocks = {f"features.{name}": block for name, block in settings["features"].items()}
    blocks = {"model": settings.get("model")} | blocks
    return {
        key: block
        for key, block in blocks.items()
        if isinstance(block, dict) and isinstance(block.get("search") or {}, dict)
    }


def map_texts(value: Any, change: Callable[[str], str], only: str | None = None) -> Any:
    """A copy with `change` applied to every text, or to those under the key `only`."""
    if isinstance(value, dict):
        return {k: map_texts(v, change, None if k == only else only) for k, v in value.items()}
    if isinstance(value, list):
        return [map_texts(inner, change, only) for inner in value]
    return change(value) if isinstance(value, str) and only is None else value


def literal(text: str) -> str:
    """Text that OmegaConf will not read as an interpolation."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def resolved(settings: Settings, now: datetime, hydra: Settings) -> Settings:
    """The settings with every `${...}` filled in. `hydra` is what `${hydra:...}` reads.

    Hydra registers `now` and `hydra` as resolvers for the whole process, which may be the
    caller's. Here they are rewritten instead.
    """
    if not re.search(r"\$\{|\?\?\?", repr(settings)):
        return settings

    def rewritten(text: str) -> str:
        text = re.sub(r"(?<!\\)\$\{now:([^}]*)\}", lambda m: now.strftime(m[1].strip("'\"")), text)
        return re.sub(r"(?<!\\)\$\{hydra:", "${hydra.", text)

    try:
        config = OmegaConf.create(map_texts(settings, rewritten) | {"hydra": hydra})
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except MissingMandatoryValue as error:
        raise SommelierError(f"{error.full_key} has no value. Set it.") from None
    except OmegaConfBaseException as error:
        cause = str(error).splitlines()[0]
        names = ", ".join(key for key, _ in leaves(hydra) if ".choices." not in key)
        offer = f" ${{hydra:...}} has {names} and runtime.choices.GROUP." * ("'hydra." in cause)
        raise SommelierError(
            f"{error.full_key} cannot be filled in: {cause}.{offer} "
            "Correct it, or write \\${ for plain text."
        ) from None
    return {key: values[key] for key in settings}
