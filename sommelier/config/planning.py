"""From what the user typed to the jobs it stands for.

A setting belongs to its option. Hydra composes a job from its options alone; each setting of a
preset or of the command line then goes to the jobs that have it, and to no other.
"""

import copy
import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sommelier.config.catalogue import GROUPS, PRESETS, Catalogue, Choices, Settings
from sommelier.config.overrides import Override, parse
from sommelier.config.presets import Preset, as_options, load_preset
from sommelier.config.settings import apply, leaves
from sommelier.errors import SommelierError, suggestion

MAX_JOBS = 10_000


@dataclass(frozen=True)
class Job:
    """One run as plain values, which any launcher can send to any machine."""

    choices: dict[str, list[str]]
    settings: Settings
    preset: str
    swept: dict[str, Any]
    """The settings in which it differs from the other jobs of its sweep."""

    def choice(self, group: str) -> str:
        return "+".join(self.choices[group])

    @property
    def name(self) -> str:
        shown = [self.choice("features"), self.choice("model")]
        shown += [f"{key}={value}" for key, value in self.swept.items()]
        return str(self.settings["name"] or " ".join(shown))


def plan(arguments: Sequence[str], catalogue: Catalogue, multirun: bool) -> list[Job]:
    typed = {axis[0].key: axis for axis in map(parse, arguments) if axis}
    if not multirun and (swept := [key for key, axis in typed.items() if len(axis) > 1]):
        raise SommelierError(
            f"{swept[0]} has several values. Add -m to run each, put them in [brackets] for a "
            f"list, or in quotes for one text: \"{swept[0]}='a,b'\"."
        )
    presets = [o.value for o in typed.pop(PRESETS, [Override(PRESETS, None)])]
    jobs: dict[str, Job] = {}
    unused = set(typed) - set(GROUPS)
    for name in presets:
        preset = load_preset(name and str(name), catalogue)
        axes = {key: parse(f"{key}={text}") for key, text in preset.sweep.items()} | typed
        varied = {key for key, axis in axes.items() if len(axis) > 1} - {"features", "model"}
        for count, overrides in enumerate(product(*axes.values())):
            if count == MAX_JOBS:
                raise SommelierError(f"A sweep holds at most {MAX_JOBS:,} jobs. Split this one.")
            choices, settings, applied = _compose(preset, overrides, catalogue)
            unused -= applied.keys()
            differences = {key: value for key, value in applied.items() if key in varied}
            job = Job({g: list(choices[g]) for g in GROUPS}, settings, preset.name, differences)
            jobs.setdefault(json.dumps(settings, sort_keys=True, default=str), job)
    if unused:
        raise SommelierError(_unknown(min(unused), list(jobs.values()), catalogue))
    return list(jobs.values())


def _compose(
    preset: Preset, overrides: Sequence[Override], catalogue: Catalogue
) -> tuple[Choices, Settings, dict[str, Any]]:
    chosen = {o.key: as_options(o.value) for o in overrides if o.key in GROUPS}
    choices, settings = catalogue.compose(preset.choices | chosen)
    if settings["tune"]:
        settings["model"].setdefault("search", {})
    else:
        settings["model"].pop("search", None)
    for setting in copy.deepcopy(preset.settings):
        group = setting.key.partition(".")[0]
        owner = preset.choices.get(group) if group != "features" else None
        if owner not in (None, choices.get(group)) or apply(setting, settings):
            continue
        if not _owners(setting.key, catalogue) and not setting.key.startswith("model.search"):
            raise SommelierError(
                f'The preset {preset.name} sets "{setting.key}", which no option has.'
                f"{suggestion(setting.key, dict(leaves(settings)))}"
            )
    applied = {group: "+".join(options) for group, options in chosen.items()}
    for override in copy.deepcopy(overrides):
        if override.key not in GROUPS and apply(override, settings):
            applied[override.key] = override.value
    for name in list(settings["model"].get("search") or {}):
        if f"model.{name}" in applied and not {"model.search", f"model.search.{name}"} & set(
            applied
        ):
            del settings["model"]["search"][name]  # a value that the user typed is not searched
    return choices, _resolved(settings), applied


def _resolved(settings: Settings) -> Settings:
    try:
        resolved: Any = OmegaConf.to_container(
            OmegaConf.create(settings), resolve=True, throw_on_missing=True
        )
    except OmegaConfBaseException as error:
        cause = str(error).splitlines()[0]
        raise SommelierError(f"{error.full_key} has no value: {cause}. Set it.") from None
    return resolved


def _owners(key: str, catalogue: Catalogue) -> list[str]:
    """The options that have this setting."""
    group = key.partition(".")[0]
    if group not in GROUPS:
        return []
    return [
        f"{group}={option}"
        for option in dict.fromkeys([*catalogue.compose({})[0][group], *catalogue.options(group)])
        if apply(Override(key, None), catalogue.compose({group: [option]})[1])
    ]


def _unknown(key: str, jobs: Sequence[Job], catalogue: Catalogue) -> str:
    if key.startswith("model.search") and not any(job.settings["tune"] for job in jobs):
        return f"{key} counts only in a search. Add tune=grid or tune=random."
    if owners := _owners(key, catalogue):
        return (
            f"{key} is a setting of {' and '.join(owners)}, which this command does not select. "
            f"Add {owners[0]}, or leave the setting out."
        )
    known = {name for job in jobs for name, _ in leaves(job.settings) if "_target_" not in name}
    parent = key.rpartition(".")[0]
    beside = {name.removeprefix(f"{parent}.") for name in known if name.startswith(f"{parent}.")}
    if parent and beside:
        cure = f"{parent} has: {', '.join(sorted(beside))}. For another, write +{key}=..."
    elif parent.startswith("model.search"):
        cure = f"To search a setting that the model's file lacks, write +{key}=..."
    else:
        cure = f"The top level has: {', '.join(sorted({*jobs[0].settings, PRESETS}))}."
    return f'There is no setting "{key}".{suggestion(key, {*known, *GROUPS, PRESETS})} {cure}'
