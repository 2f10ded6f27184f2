"""A run's stored config.yaml: a preset that lists every setting of every option.

It names no module of Sommelier, so that code can move. A block without `_target_` has the class
of the packaged option that `defaults` names, and `_target_: model/svm` has that option's class.
"""

import copy
from collections.abc import Iterator
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name

from omegaconf import OmegaConf

from sommelier.config.catalogue import (
    GROUPS,
    PACKAGED,
    Choices,
    listed_choices,
    packaged_target,
    read_yaml,
)
from sommelier.config.settings import Settings, literal, map_texts, select
from sommelier.errors import SommelierError
from sommelier.saving.format1 import current_name
from sommelier.tracking.schema import FORMAT_VERSION


def to_yaml(choices: Choices, settings: Settings) -> str:
    settings = copy.deepcopy(settings)
    for block, target in _blocks(choices, settings):
        if block.get("_target_") == target:
            del block["_target_"]
    defaults = [{f"override /{group}": "+".join(options)} for group, options in choices.items()]
    content = {"format": FORMAT_VERSION, "defaults": defaults, **settings}
    content = map_texts(map_texts(content, _as_option, only="_target_"), literal)
    heading = "# Repeat this run with: sommelier experiments=config.yaml\n"
    return heading + OmegaConf.to_yaml(content)


def as_preset(content: Settings, path: Path) -> Settings:
    """A stored config with each block's class named, so that it replaces the option's settings.

    The content of any other preset is left as it is.
    """
    content = map_texts(content, current_name, only="_target_")
    version = content.pop("format", 1 if _is_format_1(content) else None)
    if version is None:
        return content
    if version not in range(FORMAT_VERSION + 1):
        raise SommelierError(f"{path} was stored by a later Sommelier. Upgrade to repeat its run.")
    content = map_texts(content, _as_class, only="_target_")
    for block, target in _blocks(listed_choices(content), content):
        block.setdefault("_target_", target)
    if version < 3:
        rules = read_yaml(PACKAGED / "conf/config.yaml")["rules"]
        content["rules"] = {k: v for k, v in content.get("rules", {}).items() if k in rules}
        _migrate(content)
    _follow_moved_data(content.get("data") or {})
    return content


def _follow_moved_data(data: Settings) -> None:
    from sommelier.comparison.run_data import find_data  # late: it brings pandas

    recorded = {f"data.{name}": path for name, path in data.items() if isinstance(path, str)}
    for key, path in find_data(recorded).items():
        if path != Path(recorded[key]):
            data[key.removeprefix("data.")] = literal(str(path))


def _is_format_1(content: Settings) -> bool:
    """Format 1 has no number. It lists the rules, and names the class of every block."""
    return "rules" in content and all(select(content, f"{g}._target_") for g in ("target", "split"))


def _migrate(block: Settings) -> None:
    """Drop, at any depth, the settings that Sommelier's own classes no longer take."""
    target = str(block.get("_target_"))
    if target.startswith("sommelier.") and isinstance(make := resolve_name(target), type):
        # Until it is first used, a pydantic class has the signature of its parent.
        taken = getattr(make, "model_fields", None) or signature(make).parameters
        for settings in (block, block.get("search") or {}):
            for name in settings.keys() - {*taken, "_target_", "search"}:
                del settings[name]
        if "pooling" in taken and block.get("pooling", "auto_or_mean") == "auto_or_mean":
            block["pooling"] = "mean"
    for value in block.values():
        if isinstance(value, dict):
            _migrate(value)


def _blocks(choices: Choices, settings: Settings) -> Iterator[tuple[Settings, str]]:
    """The settings of each chosen option that is packaged, with the packaged class."""
    for group, options in choices.items():
        for option in options:
            block = settings.get(group)
            if block and group == "features":
                block = block.get(option)
            if isinstance(block, dict) and (target := packaged_target(group, option)):
                yield block, target


def _as_option(target: str) -> str:
    """One of Sommelier's classes as the option that makes it, such as model/svm."""
    if not target.startswith("sommelier."):
        return target
    files = (path for group in GROUPS for path in sorted(PACKAGED.glob(f"conf/{group}/*.yaml")))
    options = ((path.parent.name, path.stem) for path in files)
    return next(("/".join(each) for each in options if packaged_target(*each) == target), target)


def _as_class(target: str) -> str:
    group, _, option = target.partition("/")
    return (option and packaged_target(group, option)) or target
