"""One run's validated config, and the forms in which it is recorded."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from omegaconf import OmegaConf
from pydantic import Field, PositiveFloat

from sommelier.config.catalogue import GROUPS, Settings
from sommelier.config.overrides import literal
from sommelier.config.planning import Job
from sommelier.config.settings import leaves
from sommelier.data.preparation import Recipe, Rules
from sommelier.learners.component import Component
from sommelier.learners.search import Search
from sommelier.support.digests import digest, file_digest, package_digest
from sommelier.support.options import Options
from sommelier.tracking.schema import param_text


class Blocks(Options):
    scale: bool
    weights: dict[str, PositiveFloat]


class Tracking(Options):
    uri: str | None
    experiment: str | None


class General(Options):
    seed: int = Field(ge=0, lt=2**32)
    rerun: bool
    name: str | None
    note: str | None
    rules: Rules
    blocks: Blocks
    tracking: Tracking


@dataclass(frozen=True)
class RunConfig:
    job: Job
    general: General
    recipe: Recipe
    text: Component
    features: dict[str, Component]
    model: Component
    search: Search | None

    @cached_property
    def data_digest(self) -> str:
        """The content of the data files; the demo's is its code."""
        digests = [file_digest(path) for path in self.recipe.source.files.values()]
        return digests[0] if len(digests) == 1 else digest(digests or "demo")

    @cached_property
    def source_digest(self) -> str:
        source = self.recipe.source
        reading = source.model_dump(exclude={"path", "test_path", "validation_path"})
        return digest([source.option, list(source.files), self.data_digest, reading])

    @cached_property
    def recipe_digest(self) -> str:
        steps = [self.job.settings[key] for key in ("filter", "target", "split", "rules")]
        return digest([self.source_digest, steps])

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
        shown = {
            key: param_text(value)
            for key, value in leaves(self._recorded())
            if not key.endswith("_target_") and value != {}
        }
        return shown | self.choices

    def to_yaml(self) -> str:
        """A preset that repeats the run."""
        defaults = [{f"override /{group}": option} for group, option in self.choices.items()]
        content = _escaped({"defaults": defaults, **self._recorded()})
        return "# Repeat this run with: sommelier experiments=config.yaml\n" + OmegaConf.to_yaml(
            content
        )

    def _recorded(self) -> Settings:
        """Every setting that shapes the run. Where it is tracked does not, and may be secret."""
        settings = copy.deepcopy(self.job.settings)
        for key in ("tracking", "rerun", "name", "note"):
            del settings[key]
        return settings | {"data": self.recipe.source.model_dump(mode="json")}


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _escaped(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_escaped(inner) for inner in value]
    return literal(value) if isinstance(value, str) else value
