"""Making a tokeniser, extractor or model from its settings, and identifying it."""

import os
from collections.abc import Iterator
from inspect import signature
from pathlib import Path
from typing import Any

from hydra.utils import instantiate

from sommelier.config import user_code
from sommelier.config.settings import Settings
from sommelier.errors import SommelierError
from sommelier.learners.component import Component, supplies_learner
from sommelier.support.constraints import check_settings
from sommelier.support.digests import WatchedFiles, digest


def component(key: str, settings: Any, seed: int) -> Component:
    """The estimator described by the block at `key`, such as "model" or "features.lda"."""
    if not isinstance(settings, dict) or "_target_" not in settings:
        raise SommelierError(f"{key} names no class. Give its YAML file a _target_.")
    settings = {k: v for k, v in settings.items() if not (k == "search" and isinstance(v, dict))}
    try:
        code = [user_code.load(target) for target in _targets(settings)]
        estimator = instantiate(settings, _convert_="all")
    except Exception as error:
        while error.__cause__ is not None:
            error = error.__cause__  # type: ignore[assignment]
        raise SommelierError(
            f"{key} cannot be made from {settings['_target_']}: {type(error).__name__}: {error}. "
            "Check its _target_ and its settings."
        ) from None
    method = "predict" if key == "model" else "transform"
    is_learner = key == "model" and supplies_learner(estimator)
    needed = ("get_params",) if is_learner else ("fit", method, "get_params")
    if lacking := [name for name in needed if not hasattr(estimator, name)]:
        raise SommelierError(
            f"{key} is not a scikit-learn estimator: {settings['_target_']} has no {lacking[0]}(). "
            f"Derive it from sklearn.base.BaseEstimator and give it fit() and {method}()."
        )
    for part in [estimator, *estimator.get_params().values()]:
        if hasattr(part, "get_params") and not isinstance(part, type):
            _adapt(key, part, seed)
    inputs = [*_files(settings), *getattr(estimator, "inputs", list)()]
    named = {k: v for k, v in settings.items() if not (k == "path" and Path(str(v)) in inputs)}
    seeds = [v for k, v in estimator.get_params().items() if k.endswith("random_state")]
    files = WatchedFiles(inputs)
    return Component(estimator, digest([named, repr(seeds), code, files.digests()]), files)


def _adapt(key: str, estimator: Any, seed: int) -> None:
    """Give an estimator the run's seed and the tuples that YAML cannot write, and check it."""
    defaults = signature(type(estimator)).parameters
    for name, value in estimator.get_params(deep=False).items():
        if name == "random_state" and value is None:
            estimator.set_params(random_state=seed)
        elif isinstance(value, list) and name in defaults and type(defaults[name].default) is tuple:
            estimator.set_params(**{name: tuple(value)})
    try:
        check_settings(estimator)
    except (ValueError, TypeError) as error:
        raise SommelierError(f"A setting of {key} is not valid. {error}") from None
    if type(estimator).__module__.startswith("sommelier.") and hasattr(estimator, "check"):
        estimator.check()


def _values(settings: Settings) -> Iterator[tuple[Settings, str, Any]]:
    """Each plain value at any depth, with the mapping and the key that hold it."""
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _values(value)
        elif isinstance(value, list):
            for inner in value:
                yield from _values({name: inner})
        else:
            yield settings, str(name), value


def _targets(settings: Settings) -> Iterator[str]:
    """The classes and functions that settings name."""
    for block, name, value in _values(settings):
        if name == "_target_":
            yield block["path"] if value.startswith("hydra.utils.get_") else value


def _files(settings: Settings) -> Iterator[Path]:
    """The files and folders that settings name, whose content the result depends on."""
    packaged = settings["_target_"].startswith("sommelier.")
    for _, name, value in _values(settings):
        if not isinstance(value, str) or name == "_target_":
            continue
        path = os.path.expanduser(value)  # noqa: PTH111 - pathlib raises on what is no path
        if os.path.isfile(path):  # noqa: PTH113
            yield Path(path)
        elif os.path.isdir(path):  # noqa: PTH112
            # A setting such as tokens=content or marks="." may match a folder by chance.
            holds_project = Path.cwd().is_relative_to(Path(path).resolve())
            if name.endswith(("path", "dir", "folder")) or not (packaged or holds_project):
                yield Path(path)
