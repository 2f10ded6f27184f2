"""Presets: files that hold only their differences, read as the overrides they stand for."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sommelier.config.catalogue import GROUPS, PRESETS, Catalogue, Settings
from sommelier.config.overrides import Override
from sommelier.errors import SommelierError


@dataclass
class Preset:
    name: str = ""
    choices: dict[str, list[str]] = field(default_factory=dict)
    settings: list[Override] = field(default_factory=list)
    sweep: dict[str, str] = field(default_factory=dict)

    def choose(self, group: str, options: list[str]) -> None:
        """Settings inherited for another option of the group go with that option."""
        if group != "features" and self.choices.get(group, options) != options:
            self.settings = [s for s in self.settings if s.key.partition(".")[0] != group]
        self.choices[group] = options


def as_options(value: Any) -> list[str]:
    names = value if isinstance(value, list) else str(value).split("+")
    return list(dict.fromkeys(map(str, names)))


def load_preset(name: str | None, catalogue: Catalogue, within: tuple[Path, ...] = ()) -> Preset:
    """The preset of that name, or the one in that YAML file."""
    if name is None:
        return Preset()
    path = Path(name).expanduser() if name.endswith(".yaml") else catalogue.file(PRESETS, name)
    if path in within:
        raise SommelierError(f"{path} builds on itself. Remove it from its own defaults.")
    content = _read(path)
    preset = Preset(path.stem)
    for entry in content.pop("defaults", None) or []:
        if isinstance(entry, dict):
            for key, value in entry.items():
                group = key.removeprefix("override ").strip(" /")
                if group not in GROUPS:
                    raise SommelierError(
                        f'{path} chooses from "{group}". The groups are: {", ".join(GROUPS)}.'
                    )
                preset.choose(group, as_options(value))
        elif entry != "_self_":
            base = load_preset(entry, catalogue, (*within, path))
            for group, options in base.choices.items():
                preset.choose(group, options)
            preset.settings += base.settings
            preset.sweep |= base.sweep
    preset.sweep |= content.pop("hydra", {}).get("sweeper", {}).get("params", {})
    for group in GROUPS:
        if isinstance(content.get(group), str | list):
            preset.choose(group, as_options(content.pop(group)))
    preset.settings += _flatten(content)
    return preset


def _read(path: Path) -> Settings:
    try:
        content: Any = OmegaConf.to_container(OmegaConf.load(path))
    except (OSError, ValueError, yaml.YAMLError, OmegaConfBaseException) as error:
        raise SommelierError(f"The preset {path} cannot be read. Correct it:\n{error}") from None
    if not isinstance(content, dict):
        raise SommelierError(f"The preset {path} is a list. Write it as keys with values.")
    return content


def _flatten(content: Settings, prefix: str = "") -> list[Override]:
    """A block that names its `_target_` replaces the option's settings; others merge."""
    overrides = []
    for key, value in content.items():
        if (
            isinstance(value, dict)
            and "_target_" not in value
            and prefix.count(".") < _depth(prefix)
        ):
            overrides += _flatten(value, f"{prefix}{key}.")
        else:
            overrides.append(Override(f"{prefix}{key}", value))
    return overrides


def _depth(prefix: str) -> int:
    """How deep an option's settings lie; a mapping at that depth is one setting's value."""
    return 2 if prefix.startswith("features.") else 1
