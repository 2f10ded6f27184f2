"""The config groups and presets on offer: the user's own first, then the packaged ones."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sommelier.errors import SommelierError, suggestion

GROUPS = ("data", "filter", "target", "split", "text", "features", "model", "tune")
PRESETS = "experiments"

Settings = dict[str, Any]
Choices = Mapping[str, Sequence[str]]
"""The options chosen in each group. Only `features` may have several."""

_PACKAGE = Path(__file__).parents[1]
# A wheel holds conf/ and experiments/ inside the package, a checkout beside it.
PACKAGED = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent


class Catalogue:
    """Composes with a Hydra loader of its own, so the caller's Hydra state is never touched."""

    def __init__(self, config_dirs: Sequence[Path] = ()) -> None:
        for folder in config_dirs:
            if not folder.is_dir():
                raise SommelierError(f"No folder {folder}. Point --config-dir at a conf folder.")
        own = [folder.absolute() for folder in [*config_dirs, Path("conf")] if folder.is_dir()]
        self._folders = [*own, PACKAGED / "conf"]
        search_path = create_config_search_path(None)
        for folder in reversed(self._folders):
            search_path.prepend("sommelier", f"file://{folder}")
        self.loader = ConfigLoaderImpl(search_path)
        self._composed: dict[str, tuple[Choices, Settings]] = {}

    def options(self, group: str) -> dict[str, Path]:
        folders = [folder / group for folder in self._folders]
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

    def compose(self, choices: Choices) -> tuple[Choices, Settings]:
        """Every group's choice, defaults filled in, and the settings that those options have."""
        overrides = [self._override(group, choices[group]) for group in sorted(choices)]
        key = " ".join(overrides)
        if key not in self._composed:
            self._composed[key] = self._load(overrides, choices)
        return copy.deepcopy(self._composed[key])

    def _override(self, group: str, options: Sequence[str]) -> str:
        if not options or (len(options) > 1 and group != "features"):
            raise SommelierError(
                f"{group} needs exactly one option. To run several, add -m and list them without "
                f"brackets. Its options are: {', '.join(self.options(group))}."
            )
        names = [repr(self.file(group, option).stem) for option in options]
        return f"{group}={names[0]}" if len(names) == 1 else f"{group}=[{','.join(names)}]"

    def _load(self, overrides: list[str], choices: Choices) -> tuple[Choices, Settings]:
        try:
            config = self.loader.load_configuration("config", overrides, RunMode.RUN)
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
            raise SommelierError(f"A config file cannot be read. Correct it:\n{error}") from None
        defaults = config.hydra.runtime.choices
        if any(group not in defaults for group in GROUPS if group not in choices):
            raise SommelierError(
                "conf/config.yaml in this folder belongs to another program and hides "
                "Sommelier's own. Rename it, or run from another folder."
            )
        chosen = {group: choices.get(group) or [defaults[group]] for group in GROUPS}
        settings: Any = OmegaConf.to_container(config)
        del settings["hydra"]
        if sorted(settings.get("features") or ()) != sorted(chosen["features"]):
            raise SommelierError(
                "A features file holds one key, its own name, with _target_ and the settings "
                f"indented beneath it. Correct the file of: {', '.join(chosen['features'])}."
            )
        return chosen, settings
