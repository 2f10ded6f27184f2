"""Every use of Hydra's private names, to be checked when Hydra is upgraded."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.types import Override
from hydra.types import HydraContext
from omegaconf import DictConfig


def config_loader(folders: Sequence[Path]) -> ConfigLoader:
    """A loader that searches these folders in order. Unlike `hydra.compose`, it is not global."""
    search_path = create_config_search_path(None)
    for folder in reversed(folders):
        search_path.prepend("sommelier", f"file://{folder}")
    return ConfigLoaderImpl(search_path)


def launch_context(loader: ConfigLoader, config: DictConfig) -> HydraContext:
    return HydraContext(config_loader=loader, callbacks=Callbacks(config))


def swept_values(override: Override) -> Iterator[Any]:
    """The values of a choice or a range, as plain Python values."""
    return override.sweep_iterator(transformer=override._convert_value)
