"""Every use of Hydra's private names, to be checked when Hydra is upgraded."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf

_parsed: dict[tuple[Path, bytes], ConfigResult] = {}


class ConfigFiles(ConfigRepository):
    """The YAML files of some folders. The first folder that has a file wins.

    Hydra's own config and plugins are left out: they take most of the time of `hydra.compose`,
    and only a launcher needs them.
    """

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self.sources = [FileConfigSource("sommelier", f"file://{folder}") for folder in folders]

    def load_config(self, config_path: str) -> ConfigResult | None:
        """A file is parsed again only if its content has changed."""
        name = FileConfigSource._normalize_file_name(config_path)
        paths = (folder / name for folder in self._folders)
        if not (path := next(filter(Path.is_file, paths), None)):
            return None
        content = path.read_bytes()
        if (path, content) not in _parsed:
            file: Any = super().load_config(config_path)
            # Hydra would miss a `# @package` line that follows a byte order mark.
            file.header = FileConfigSource._get_header_dict(content.decode("utf-8-sig"))
            file.defaults_list = [
                entry
                for entry in file.defaults_list
                if not getattr(entry, "group", "").lstrip("/").startswith("hydra/")
            ]
            _parsed[path, content] = file
        return _parsed[path, content]

    def compose(self, overrides: list[str]) -> tuple[dict[str, Any], Any]:
        """Each group's option, and the merged settings, of config.yaml with these choices."""
        parsed = OverridesParser.create().parse_overrides(overrides)
        listed = create_defaults_list(
            self, "config", parsed, prepend_hydra=False, skip_missing=False
        )
        merged = OmegaConf.create()
        for entry in listed.defaults:
            file: Any = self.load_config(str(entry.config_path))
            if entry.package:
                OmegaConf.update(merged, entry.package, file.config)
            else:
                merged.merge_with(file.config)
        return listed.overrides.known_choices, OmegaConf.to_container(merged)


def config_loader(folders: Sequence[Path]) -> ConfigLoader:
    """Hydra's whole loader, which searches these folders first. It sets no global state."""
    search_path = create_config_search_path(None)
    for folder in reversed(folders):
        search_path.prepend("sommelier", f"file://{folder}")
    return ConfigLoaderImpl(search_path)


def swept_values(override: Override) -> Iterator[Any]:
    """The values of a choice or a range, as plain Python values."""
    return override.sweep_iterator(transformer=override._convert_value)
