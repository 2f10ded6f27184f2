"""A run's stored config.yaml: a preset that lists every setting of every option.

It names no module of Sommelier, so that code can move. A block without `_target_` has the class
of the packaged option that `defaults` names, and `_target_: model/svm` has that option's class.
"""

import copy
from collections.abc import Iterator
from pathlib import Path

from omegaconf import OmegaConf

from sommelier.config.catalogue import GROUPS, PACKAGED, Choices, listed_choices, packaged_target
from sommelier.config.settings import Settings, literal, map_texts
from sommelier.errors import SommelierError
from sommelier.saving.format1 import configs as format1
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
    if format1.is_stored_config(content):
        return format1.upgraded(content)
    if "format" not in content:
        return content
    if content.pop("format") != FORMAT_VERSION:
        raise SommelierError(f"{path} was stored by a later Sommelier. Upgrade to repeat its run.")
    content = map_texts(content, _as_class, only="_target_")
    for block, target in _blocks(listed_choices(content), content):
        block.setdefault("_target_", target)
    return content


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
