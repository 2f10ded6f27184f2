"""A job's plain settings become typed, validated objects, or one clear error."""

from pkgutil import resolve_name
from typing import Any, TypeVar

from pydantic import ValidationError

from sommelier.config.catalogue import Catalogue, packaged_target
from sommelier.config.choosing import FEATURES_KEY
from sommelier.config.estimators import component
from sommelier.config.planning import Job
from sommelier.config.run_config import General, RunConfig
from sommelier.config.settings import Settings, searchable_blocks
from sommelier.data.preparation import Recipe
from sommelier.data.splits import CrossValidation, FileOrder, Holdout
from sommelier.data.targets import Target
from sommelier.errors import SommelierError
from sommelier.learners.answers import Answers
from sommelier.learners.component import supplies_learner
from sommelier.learners.search import check_space

Built = TypeVar("Built")


def build(job: Job) -> RunConfig:
    """The job's objects, after every check that can be made without reading the data."""
    settings = dict(job.settings)
    source, row_filter, target, split = (
        _option(group, settings.pop(group, None)) for group in ("data", "filter", "target", "split")
    )
    text, blocks, model, tune = (settings.pop(g) for g in ("text", "features", "model", "tune"))
    general = _validated("", General, settings)
    features = {name: component(f"features.{name}", blocks[name], general.seed) for name in blocks}
    extractors = [each.estimator for each in features.values()]
    readers = [each for each in extractors if getattr(each, "takes_columns", False)]
    columns = tuple(dict.fromkeys(name for reader in readers for name in reader.names))
    model = component("model", model, general.seed)
    answers = model.estimator.column if isinstance(model.estimator, Answers) else None
    config = RunConfig(
        job=job,
        general=general,
        recipe=Recipe(source, row_filter, target, split, general.rules, columns, answers),
        text=component("text", text, general.seed),
        features=features,
        model=model,
        search=_option("tune", {**tune, "space": _space(job.settings)}) if tune else None,
    )
    _check_split(config.recipe)
    _check_model(config)
    _check_search(config)
    return config


def target_of(option: str, settings: Settings) -> Target:
    """A target from its option's name and the settings that a run stored for it."""
    make = settings.get("_target_") or packaged_target("target", option)
    make = make or Catalogue().settings_of("target", option)["target"]["_target_"]
    target: Target = _option("target", settings | {"_target_": make})
    return target


def _space(settings: Settings) -> Settings:
    """The values to search, by keys such as "C" for the model and "features.lda.topics"."""
    return {
        f"{prefix}.{name}".removeprefix("model."): values
        for prefix, block in searchable_blocks(settings).items()
        for name, values in block["search"].items()
        if values not in (None, [])
    }


def _option(group: str, settings: Settings | None) -> Any:
    """The object that a group's settings describe, for the groups that are not estimators."""
    arguments = dict(settings or {})
    try:
        make: Any = resolve_name(str(arguments.pop("_target_", "")))
    except (ImportError, AttributeError, ValueError):
        make = None
    if not callable(make):
        raise SommelierError(
            f"{group} names no class that can be imported. Correct the _target_ of its YAML file."
        )
    return _validated(f"{group}.", make, arguments)


def _validated(prefix: str, make: type[Built], arguments: Settings) -> Built:
    try:
        return make(**arguments)
    except ValidationError as error:
        problem = error.errors()[0]
        if isinstance(cause := problem.get("ctx", {}).get("error"), SommelierError):
            raise cause from None
        key = prefix + ".".join(map(str, problem["loc"][: 1 if prefix else 2]))
        if problem["type"] == "extra_forbidden":
            raise SommelierError(f'There is no setting "{key}". Leave it out.') from None
        if problem["input"] is None or problem["type"] == "missing":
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
    if getattr(model.estimator, "takes_texts", False) and config.features:
        raise SommelierError(
            f"model={name} reads the texts itself. Add the line {FEATURES_KEY}: none to its file."
        )
    for block, features in config.features.items():
        if getattr(features.estimator, "signed", False):
            model.check_features(name, block, lowest=-1)


def _check_search(config: RunConfig) -> None:
    if not config.search:
        return
    if supplies_learner(config.model.estimator):
        raise SommelierError(
            f"model={config.job.choice('model')} cannot be tuned: it searches by itself, or "
            "trains nothing. Leave tune out, or tune a model such as model=linear_svm."
        )
    space = config.search.space
    of_model = {key: values for key, values in space.items() if not key.startswith("features.")}
    if of_model or not space:
        check_space(of_model, config.model.estimator, config.job.choice("model"))
    for key in sorted(space.keys() - of_model.keys()):
        _, name, setting = key.split(".", 2)
        if setting == "names" and hasattr(config.features[name].estimator, "takes_columns"):
            raise SommelierError(f"{key} cannot be searched. Sweep over it with -m instead.")
        for value in space[key]:
            config.extractor(name, {setting: value})
