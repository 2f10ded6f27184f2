"""Presets: files that hold only their differences, read as the overrides they stand for."""

from dataclasses import dataclass, field
from pathlib import Path

from sommelier.config import stored
from sommelier.config.catalogue import (
    GROUPS,
    PRESETS,
    Catalogue,
    Choices,
    as_options,
    listed_choices,
    read_yaml,
)
from sommelier.config.hydra_settings import HydraSettings
from sommelier.config.settings import Override, Settings
from sommelier.errors import SommelierError


@dataclass
class Preset:
    """The options that a preset chooses, and the settings that it gives them."""

    name: str = ""
    choices: Choices = field(default_factory=dict)
    settings: list[Override] = field(default_factory=list)
    hydra: HydraSettings = field(default_factory=HydraSettings)
    data_digest: str = ""
    """For a stored config, that of the data which its run read."""

    def choose(self, group: str, options: list[str]) -> None:
        """Settings inherited for another option of the group go with that option."""
        if group != "features" and self.choices.get(group, options) != options:
            self.settings = [s for s in self.settings if s.key.partition(".")[0] != group]
        self.choices[group] = options

    def extend(self, other: "Preset") -> None:
        for group, options in other.choices.items():
            self.choose(group, options)
        self.settings += other.settings
        self.hydra |= other.hydra


def load_preset(name: str | None, catalogue: Catalogue, within: tuple[Path, ...] = ()) -> Preset:
    """The preset of that name, or the one in that YAML file."""
    if name is None:
        return Preset()
    is_file = name.endswith((".yaml", ".yml"))
    path = Path(name).expanduser() if is_file else catalogue.file(PRESETS, name)
    if path in within:
        raise SommelierError(f"{path} builds on itself. Remove it from its own defaults.")
    content = stored.as_preset(read_yaml(path), path)
    preset = Preset(path.stem, data_digest=str(content.pop("data_digest", "")))
    own = _own_part(content, path)
    order = [entry for entry in content.get("defaults") or () if isinstance(entry, str)]
    # As in Hydra, later files win, `_self_` is last unless listed, and its choices always hold.
    for entry in dict.fromkeys([*order, "_self_"]):
        part = own if entry == "_self_" else load_preset(entry, catalogue, (*within, path))
        for group in own.choices.keys() & part.choices.keys():
            part.choose(group, own.choices[group])
        preset.extend(part)
    return preset


def _own_part(content: Settings, path: Path) -> Preset:
    choices = {g: v for g, v in listed_choices(content).items() if not g.startswith("hydra/")}
    if unknown := choices.keys() - GROUPS:
        raise SommelierError(
            f'{path} chooses from "{min(unknown)}". The groups are: {", ".join(GROUPS)}.'
        )
    settings = {key: value for key, value in content.items() if key not in ("defaults", "hydra")}
    for group in GROUPS:
        if isinstance(settings.get(group), str | list):
            choices[group] = as_options(settings.pop(group))
        elif group != "tune" and not isinstance(settings.get(group, {}), dict):
            raise SommelierError(
                f"{group} in {path} has neither an option's name nor settings indented beneath "
                "it. Give it one or the other, or leave it out."
            )
    return Preset(path.stem, choices, _flatten(settings), HydraSettings.of_file(content))


def _flatten(content: Settings, prefix: str = "") -> list[Override]:
    """One override for each setting. A block that names its `_target_` stays whole."""
    # Below this depth a mapping is one setting's value.
    depth = 2 if prefix.startswith("features.") else 1
    overrides = []
    for key, value in content.items():
        if isinstance(value, dict) and "_target_" not in value and prefix.count(".") < depth:
            overrides += _flatten(value, f"{prefix}{key}.")
        else:
            overrides.append(Override(f"{prefix}{key}", value))
    return overrides
