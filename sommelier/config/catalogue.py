"""The config groups and presets on offer: the user's own first, then the packaged ones."""

import copy
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sommelier.config.hydra_internals import ConfigFiles
from sommelier.config.settings import Settings, map_texts
from sommelier.errors import SommelierError, suggestion
from sommelier.saving.format1 import current_name

GROUPS = ("data", "filter", "target", "split", "text", "features", "model", "tune")
PRESETS = "experiments"

Choices = dict[str, list[str]]
"""The options chosen in each group. Only `features` may have several."""

_PACKAGE = Path(__file__).parents[1]
# A wheel holds conf/ and experiments/ inside the package, a checkout beside it.
PACKAGED = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent


class Catalogue:
    """Lists each group's options, and composes them without touching Hydra's global state."""

    def __init__(self, config_dirs: Sequence[Path] = ()) -> None:
        for folder in config_dirs:
            if not folder.is_dir():
                raise SommelierError(f"No folder {folder}. Point --config-dir at a conf folder.")
        own = [folder.absolute() for folder in [*config_dirs, Path("conf")] if folder.is_dir()]
        self.folders = [*own, PACKAGED / "conf"]
        self._files = ConfigFiles(self.folders)
        self._composed: dict[str, tuple[Choices, Settings]] = {}

        root = next(path for each in self.folders if (path := each / "config.yaml").is_file())
        self.root = read_yaml(root)
        """The content of the config.yaml in use."""
        project = root.parents[1]
        self.root_is_own = project != PACKAGED and not (project / "sommelier/api.py").is_file()
        """False for the packaged one, and for that of any clone of Sommelier."""
        self.defaults = listed_choices(self.root)
        """The options that config.yaml lists, before an option of `data` switches any."""
        if any(group not in self.defaults for group in GROUPS):
            raise SommelierError(
                "conf/config.yaml in this folder belongs to another program and hides "
                "Sommelier's own. Rename it, or run from another folder."
            )

    def options(self, group: str) -> dict[str, Path]:
        """Each option's file, by its name."""
        folders = [folder / group for folder in self.folders]
        if group == PRESETS:
            folders = [*folders[:-1], Path(PRESETS), PACKAGED / PRESETS]
        files = {path.stem: path for folder in reversed(folders) for path in folder.glob("*.yaml")}
        return dict(sorted(files.items()))

    def file(self, group: str, option: str) -> Path:
        options = self.options(group)
        if option not in options:
            raise SommelierError(
                f'{group} has no option "{option}".{suggestion(option, options)} '
                f"Its options are: {', '.join(options)}."
            )
        return options[option]

    def is_packaged(self, group: str, option: str) -> bool:
        return self.options(group).get(option) == PACKAGED / "conf" / group / f"{option}.yaml"

    def compose(self, choices: Choices) -> tuple[Choices, Settings]:
        """Every group's choice, defaults filled in, and the settings that those options have."""
        key = repr(sorted(choices.items()))
        if key not in self._composed:
            self._composed[key] = self._load(choices)
        return copy.deepcopy(self._composed[key])

    def settings_of(self, group: str, option: str) -> Settings:
        """The settings of a job that chooses only this option."""
        return self.compose({group: [option]})[1]

    def _override(self, group: str, options: Sequence[str]) -> str:
        if not options or (len(options) > 1 and group != "features"):
            raise SommelierError(
                f"{group} needs exactly one option. To run several, add -m and list them without "
                f"brackets. Its options are: {', '.join(self.options(group))}."
            )
        names = [repr(self.file(group, option).stem) for option in options]
        return f"{group}={names[0]}" if len(names) == 1 else f"{group}=[{','.join(names)}]"

    def _load(self, choices: Choices) -> tuple[Choices, Settings]:
        overrides = [self._override(group, options) for group, options in choices.items()]
        try:
            loaded, settings = self._files.compose(overrides)
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
            cause = str(error) or error.__context__
            raise SommelierError(f"A config file cannot be read. Correct it:\n{cause}") from None
        chosen = {g: choices.get(g) or as_options(loaded.get(g, self.defaults[g])) for g in GROUPS}
        settings.pop("hydra", None)
        for group in GROUPS:
            if not isinstance(settings.setdefault(group, {}), dict):
                raise SommelierError(
                    f"The file of {group}={'+'.join(chosen[group])} does not give {group} its "
                    "settings. Write them as keys with values, as the packaged options do."
                )
        if sorted(settings["features"]) != sorted(chosen["features"]):
            raise SommelierError(
                "A features file holds one key, its own name, with _target_ and the settings "
                f"indented beneath it. Correct the file of: {', '.join(chosen['features'])}."
            )
        if self.root_is_own:  # it may be a copy from before some top-level settings were added
            for key, value in read_yaml(PACKAGED / "conf/config.yaml").items():
                if isinstance(value, dict):
                    settings[key] = value | (settings.get(key) or {})
                elif key != "defaults":
                    settings.setdefault(key, value)
        return chosen, map_texts(settings, current_name, only="_target_")


def read_yaml(path: Path) -> Settings:
    try:
        content: Any = OmegaConf.to_container(OmegaConf.load(path))
    except (OSError, ValueError, yaml.YAMLError, OmegaConfBaseException) as error:
        raise SommelierError(f"{path} cannot be read. Correct it:\n{error}") from None
    if not isinstance(content, dict):
        raise SommelierError(f"{path} is a list. Write it as keys with values.")
    if not isinstance(content.get("defaults") or [], list):
        raise SommelierError(
            f"defaults in {path} is not a list. Start each entry with a dash, as in "
            '"- override /model: nb".'
        )
    return content


def as_options(value: Any) -> list[str]:
    """The names in a list, or in a text such as "bow+lda"."""
    names = value if isinstance(value, list) else str(value).split("+")
    return list(dict.fromkeys(map(str, names)))


def listed_choices(content: Settings) -> Choices:
    """The options that a file chooses in its `defaults` list, by group."""
    entries = [entry for entry in content.get("defaults") or () if isinstance(entry, dict)]
    return {
        key.removeprefix("override ").strip(" /"): as_options(value)
        for entry in entries
        for key, value in entry.items()
    }


@cache
def packaged_target(group: str, option: str) -> str | None:
    """The class that Sommelier's own option of this name makes, if there is one."""
    path = PACKAGED / "conf" / group / f"{option}.yaml"
    content = yaml.safe_load(path.read_bytes()) if path.is_file() else {}
    block = content.get(option if group == "features" else group)
    if target := (block if isinstance(block, dict) else content).get("_target_"):
        return str(target)
    base = next((entry for entry in content.get("defaults", ()) if isinstance(entry, str)), None)
    return packaged_target(group, base) if base else None
