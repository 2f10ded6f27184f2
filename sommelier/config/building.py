"""The door: a job's plain settings become typed, validated objects, or one clear error."""

from typing import Any, TypeVar

from hydra.utils import get_object
from pydantic import ValidationError

from sommelier.config.catalogue import Settings
from sommelier.config.estimators import component
from sommelier.config.planning import Job
from sommelier.config.run_config import General, RunConfig
from sommelier.data.preparation import Recipe
from sommelier.data.splits import CrossValidation, FileOrder, Holdout
from sommelier.errors import SommelierError
from sommelier.learners.search import check_space
from sommelier.saving import format1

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
        text=component("text", text, general.seed, "transform"),
        features={
            name: component(f"features.{name}", block, general.seed, "transform")
            for name, block in features.items()
        },
        model=component("model", model, general.seed, "predict"),
        search=_option("tune", {**tune, "space": space}) if tune else None,
    )
    _check_split(config.recipe)
    _check_model(config)
    return config


def _option(group: str, settings: Settings) -> Any:
    arguments = dict(settings)
    return _validated(
        f"{group}.", get_object(format1.current_name(arguments.pop("_target_"))), arguments
    )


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
    if (tags := model.tags) and tags.estimator_type not in (None, "classifier"):
        raise SommelierError(
            f"model={name} is a {tags.estimator_type}. Set its _target_ to a classifier."
        )
    if model.needs_values and not config.recipe.target.ordered:
        raise SommelierError(
            f"model={name} learns from the number behind ordered labels, and "
            f"target={config.job.choice('target')} has none. Use target=score or target=price, "
            "list your labels in target.order, or choose another model."
        )
    for block, extractor in config.features.items():
        if getattr(extractor.estimator, "signed", False):
            model.check_features(name, block, lowest=-1)
    if config.search:
        check_space(config.search.space, model.estimator, name)
