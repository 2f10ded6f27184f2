"""One run's validated config, and the forms in which it is recorded."""

import copy
from dataclasses import dataclass
from functools import cached_property

from pydantic import Field, PositiveFloat

from sommelier.config import estimators, stored
from sommelier.config.catalogue import GROUPS
from sommelier.config.choosing import UNNAMED
from sommelier.config.planning import Job
from sommelier.config.settings import Settings, leaves
from sommelier.data.preparation import Recipe, Rules
from sommelier.learners.component import Component
from sommelier.learners.search import Search
from sommelier.support.digests import WatchedFiles, digest, package_digest
from sommelier.support.options import Options
from sommelier.tables.files import files_of
from sommelier.tracking.schema import param_text


class Blocks(Options):
    scale: bool
    weights: dict[str, PositiveFloat]


class Tracking(Options):
    uri: str | None
    experiment: str | None


class General(Options):
    """The top-level settings."""

    seed: int = Field(ge=0, lt=2**32)
    rerun: bool
    name: str | None
    note: str | None
    rules: Rules
    blocks: Blocks
    tracking: Tracking


@dataclass(frozen=True)
class RunConfig:
    """A job with the objects that its settings describe. `building.build` makes it."""

    job: Job
    general: General
    recipe: Recipe
    text: Component
    features: dict[str, Component]
    model: Component
    search: Search | None

    def extractor(self, name: str, changes: Settings) -> Component:
        """One of the features with some settings changed, as a search tries it."""
        settings = self.job.settings["features"][name] | changes
        return estimators.component(f"features.{name}", settings, self.general.seed)

    @cached_property
    def data_files(self) -> WatchedFiles:
        """The data's files, to be checked for changes once they have been read."""
        paths = self.recipe.source.files.values()
        return WatchedFiles(file for path in paths for file in files_of(path).values())

    @cached_property
    def data_digest(self) -> str:
        """A digest of the data files' content or, for the demo, of its code."""
        files = self.data_files
        content = self.recipe.source.digest
        files.check()
        return content

    @cached_property
    def source_digest(self) -> str:
        """Equal where the same content is read in the same way, wherever the files lie."""
        source = self.recipe.source
        reading = source.model_dump(exclude={"path", "test_path", "validation_path"})
        return digest([source.option, list(source.files), self.data_digest, reading])

    @cached_property
    def recipe_digest(self) -> str:
        """Equal where the same rows are prepared."""
        steps = [self.job.settings[key] for key in ("filter", "target", "split", "rules")]
        return digest([self.source_digest, steps, self.recipe.columns, self.recipe.answers])

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two runs with the same config, data content and code."""
        components = [part.digest for part in (self.text, *self.features.values(), self.model)]
        general = self.general.model_dump(exclude={"rerun": True, "tracking": {"uri"}})
        names = [self.job.choice("features"), self.job.choice("model")]
        search = self.search and [self.job.choice("tune"), self.search.model_dump()]
        return digest([self.recipe_digest, components, names, search, general, package_digest()])

    @property
    def choices(self) -> dict[str, str]:
        return {g: self.job.choice(g) for g in GROUPS} | {"data": self.recipe.source.option}

    def params(self) -> dict[str, str]:
        """The run's MLflow parameters."""
        shown = {
            key: param_text(value)
            for key, value in leaves(self._recorded())
            if not key.endswith("_target_") and value != {}
        }
        return shown | self.choices

    def to_yaml(self) -> str:
        """A preset that repeats the run."""
        choices = self.job.choices | {"data": [self.recipe.source.option]}
        if not self.features:
            choices["features"] = UNNAMED
        return stored.to_yaml(choices, {"data_digest": self.data_digest} | self._recorded())

    def _recorded(self) -> Settings:
        """Every setting that shapes the run. Where it is tracked does not, and may be secret."""
        settings = copy.deepcopy(self.job.settings)
        for key in ("tracking", "rerun", "name", "note"):
            del settings[key]
        data = self.recipe.source.model_dump(mode="json")
        if not settings["data"]["_target_"].startswith("sommelier."):
            data = settings["data"]
        return settings | {"rules": self.general.rules.model_dump(), "data": data}
