"""The door: a job's plain settings become typed, validated objects, or one clear error."""

from collections.abc import Iterator
from inspect import signature
from pathlib import Path
from typing import Any, TypeVar

from hydra.utils import get_object, instantiate
from pydantic import ValidationError

from sommelier.component import Component
from sommelier.config import user_code
from sommelier.config.catalogue import Settings
from sommelier.config.planning import Job
from sommelier.config.run_config import General, RunConfig
from sommelier.data.preparation import Recipe
from sommelier.data.splits import CrossValidation, FileOrder, Holdout
from sommelier.errors import SommelierError
from sommelier.fingerprint import digest, file_digest
from sommelier.tuning import check_space

Built = TypeVar("Built")


def build(job: Job) -> RunConfig:
    settings = dict(job.settings)
    steps = [_option(g, settings.pop(g)) for g in ("data", "filter", "target", "split")]
    text, features, model, tune = (settings.pop(g) for g in ("text", "features", "model", "tune"))
    general = _validated("", General, settings)
    model = dict(model)
    space = {name: values for name, values in (model.pop("search", None) or {}).items() if values}
    config = RunConfig(
        job=job,
        general=general,
        recipe=Recipe(steps[0], steps[1], steps[2], steps[3], general.rules),
        text=_component("text", text, general.seed, "transform"),
        features={
            name: _component(f"features.{name}", block, general.seed, "transform")
            for name, block in features.items()
        },
        model=_component("model", model, general.seed, "predict"),
        search=_option("tune", {**tune, "space": space}) if tune else None,
    )
    _check_split(config.recipe)
    _check_model(config)
    return config


def _option(group: str, settings: Settings) -> Any:
    arguments = dict(settings)
    return _validated(f"{group}.", get_object(arguments.pop("_target_")), arguments)


def _validated(prefix: str, make: type[Built], arguments: Settings) -> Built:
    try:
        return make(**arguments)
    except ValidationError as error:
        problem = error.errors()[0]
        if isinstance(cause := problem.get("ctx", {}).get("error"), SommelierError):
            raise cause from None
        key = prefix + ".".join(map(str, problem["loc"][: 1 if prefix else 2]))
        if problem["input"] is None:
            raise SommelierError(f"{key} has no value. Set it, as in {key}=...") from None
        raise SommelierError(f"{key} cannot be {problem['input']!r}. {problem['msg']}.") from None


def _component(key: str, settings: Any, seed: int, method: str) -> Component:
    if not isinstance(settings, dict) or "_target_" not in settings:
        raise SommelierError(f"{key} names no class. Give its YAML file a _target_.")
    try:
        code = [user_code.load(value) for name, value in _values(settings) if name == "_target_"]
        estimator = instantiate(settings, _convert_="all")
    except Exception as error:
        while error.__cause__ is not None:
            error = error.__cause__  # type: ignore[assignment]
        raise SommelierError(
            f"{key} cannot be made from {settings['_target_']}: {type(error).__name__}: {error}. "
            "Check its _target_ and its settings."
        ) from None
    if lacking := [name for name in ("fit", method, "get_params") if not hasattr(estimator, name)]:
        raise SommelierError(
            f"{key} is not a scikit-learn estimator: {settings['_target_']} has no {lacking[0]}(). "
            "Derive it from sklearn.base.BaseEstimator and give it fit() and " + f"{method}()."
        )
    for part in [estimator, *estimator.get_params().values()]:
        if hasattr(part, "get_params") and not isinstance(part, type):
            _adapt(key, part, seed)
    inputs = [*_files(settings), *getattr(estimator, "inputs", list)()]
    named = {k: v for k, v in settings.items() if not (k == "path" and v and inputs)}
    seeds = [v for k, v in estimator.get_params().items() if k.endswith("random_state")]
    return Component(estimator, digest([named, repr(seeds), code, list(map(file_digest, inputs))]))


def _adapt(key: str, estimator: Any, seed: int) -> None:
    """Give an estimator the run's seed and the tuples that YAML cannot write, and check it."""
    defaults = signature(type(estimator)).parameters
    for name, value in estimator.get_params(deep=False).items():
        if name == "random_state" and value is None:
            estimator.set_params(random_state=seed)
        elif isinstance(value, list) and name in defaults and type(defaults[name].default) is tuple:
            estimator.set_params(**{name: tuple(value)})
    if hasattr(estimator, "_parameter_constraints"):
        try:
            estimator._validate_params()
        except (ValueError, TypeError) as error:
            raise SommelierError(f"A setting of {key} is not valid. {error}") from None
    if type(estimator).__module__.startswith("sommelier.") and hasattr(estimator, "check"):
        estimator.check()


def _values(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _values(inner, str(key))
    elif isinstance(value, list):
        for inner in value:
            yield from _values(inner, name)
    else:
        yield name, value


def _files(settings: Settings) -> Iterator[Path]:
    """The files and folders that settings name, whose content the result depends on."""
    for name, value in _values(settings):
        if isinstance(value, str) and 0 < len(value) < 255:
            path = Path(value).expanduser() if value.startswith("~/") else Path(value)
            if path.is_file() or (path.is_dir() and name.endswith(("path", "dir", "folder"))):
                yield path


def _check_split(recipe: Recipe) -> None:
    split, files = recipe.split, recipe.source.files
    if isinstance(split, CrossValidation) and len(files) > 1:
        raise SommelierError(
            "split=cv makes its own test rows, so it cannot use data.test_path or "
            "data.validation_path. Leave those out, or use split=holdout."
        )
    if isinstance(split, Holdout) and split.validation and "validation" in files:
        raise SommelierError("Give either split.validation or data.validation_path, not both.")
    if isinstance(split, FileOrder) and recipe.source.group is not None:
        raise SommelierError(
            "split=file_order cannot keep the groups of data.group together. Use split=holdout."
        )
    recipe.target.mask([]).check()


def _check_model(config: RunConfig) -> None:
    name, model = config.job.choice("model"), config.model
    if model.needs_values and not config.recipe.target.ordered:
        raise SommelierError(
            f"model={name} learns from the number behind ordered labels, and "
            f"target={config.job.choice('target')} has none. Use target=score or target=price, "
            "list your labels in target.order, or choose another model."
        )
    for block, extractor in config.features.items():
        if getattr(extractor.estimator, "signed", False):
            model.refuse_negative(name, block)
    if config.search:
        check_space(config.search.space, model.estimator, name)
