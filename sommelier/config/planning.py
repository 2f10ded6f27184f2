"""From what the user typed to the jobs it stands for.

A setting belongs to its option. Hydra composes a job from its options alone; each setting of a
preset or of the command line then goes to the jobs that have it, and to no other.
"""

import copy
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from sommelier.config.advice import options_with, unknown_setting
from sommelier.config.catalogue import GROUPS, PRESETS, Catalogue, Choices, as_options
from sommelier.config.choosing import UNNAMED, choose
from sommelier.config.hydra_settings import HydraSettings, Launch
from sommelier.config.overrides import FREE_TEXT, MAX_JOBS, parse
from sommelier.config.presets import Preset, load_preset
from sommelier.config.settings import (
    Override,
    Settings,
    apply,
    leaves,
    literal,
    resolved,
    searchable_blocks,
    select,
)
from sommelier.errors import SommelierError, suggestion
from sommelier.support.digests import digest

Axes = dict[str, list[Override]]
"""For each typed key, one override per value."""

# The experiment's name tells the task, and the rest does not shape the run.
_NOT_IN_NAMES = {"data", "filter", "target", "tracking", "name", "note", "rerun", "model.url"}
_DATA_FILES = ("data.path", "data.test_path", "data.validation_path")
_LONGEST_VALUE = 32


@dataclass(frozen=True)
class Job:
    """One run as plain values, which any launcher can send to any machine."""

    choices: Choices
    """Where the model needs no features or picks its own, they are "none" or "auto"."""
    settings: Settings
    preset: str
    changed: dict[str, Any]
    """The typed settings that are swept, or that differ from the defaults."""
    swept: set[str]
    """The keys of those that are swept."""
    launch: Launch | None = None
    original_data: str = ""
    """If it repeats a stored run, the digest of that run's data."""

    def choice(self, group: str) -> str:
        return "+".join(self.choices[group])

    @property
    def name(self) -> str:
        """The run's name: the one given, or else such as "lda svm topics=50 split.seed=1"."""
        if self.settings.get("name"):
            return str(self.settings["name"])
        words = [self.choice("features")] if self.settings["features"] else []
        words += [self.choice("model"), *([f"({self.preset})"] if self.preset else [])]
        keys = [
            key
            for key in self.changed
            if key in self.swept or _NOT_IN_NAMES.isdisjoint([key, key.split(".")[0]])
        ]
        short = [self._short(key) for key in keys]
        for key, shown in zip(keys, short, strict=True):
            ambiguous = short.count(shown) > 1 or shown in self.settings
            words.append(f"{key if ambiguous else shown}={_brief(key, self.changed[key])}")
        return " ".join(words)

    def _short(self, key: str) -> str:
        if key.startswith("features.") and len(self.settings["features"]) == 1:
            return key.split(".", 2)[-1]
        return key.removeprefix("features.").removeprefix("model.")


def plan(
    arguments: Sequence[str], catalogue: Catalogue, multirun: bool, can_launch: bool = False
) -> list[Job]:
    """The distinct jobs of a command.

    Only the command line `can_launch`: a Hydra launcher changes the process that starts it.
    """
    for_hydra = [each for each in arguments if each.lstrip("+~").startswith(("hydra.", "hydra/"))]
    typed_hydra = HydraSettings.of_command(for_hydra)
    typed = _axes([each for each in arguments if each not in for_hydra], catalogue)
    if "experiment" in typed:
        raise SommelierError(
            f"Presets are chosen with experiments={typed['experiment'][0].value}, in the plural. "
            "To name the MLflow experiment, set tracking.experiment."
        )
    several = [axis[0].key for axis in typed.values() if len(axis) > 1]
    sweeps = []
    for name in typed.pop(PRESETS, [Override(PRESETS, None)]):
        preset = load_preset(None if name.value is None else str(name.value), catalogue)
        hydra = HydraSettings.of_file(catalogue.root) | preset.hydra | typed_hydra
        if several and not (multirun or hydra.multirun):
            raise SommelierError(
                f"{several[0]} has several values. Add -m to run each, put them in [brackets] for "
                f"a list, or in quotes for one text: \"{several[0]}='a,b'\"."
            )
        axes = _axes([f"{key}={text}" for key, text in hydra.sweep.items()], catalogue) | typed
        sweeps.append((preset, axes, hydra.launch()))
    count = sum(prod(map(len, axes.values())) for _, axes, _ in sweeps)
    if count > MAX_JOBS:
        raise SommelierError(f"A sweep holds at most {MAX_JOBS:,} jobs. Split this one.")

    distinct: dict[str, Job] = {}
    unused = {axis[0].key for axis in typed.values()} - set(GROUPS)
    for preset, axes, launch in sweeps:
        swept = {axis[0].key for axis in axes.values() if len(axis) > 1}
        for overrides in _combinations(axes):
            job, applied = _job(preset, overrides, swept, catalogue)
            if count == 1 and job.choice("features") == "none":
                _check_no_features(job, preset, overrides)
            unused -= applied
            job = replace(job, launch=launch, original_data=preset.data_digest)
            distinct.setdefault(digest(job.settings, default=str), job)
    jobs = list(distinct.values())
    if unused:
        planned = [(job.choices, job.settings) for job in jobs]
        raise SommelierError(unknown_setting(min(unused), planned, catalogue))
    launch = next((job.launch for job in jobs if job.launch), None)
    if launch and not can_launch and (typed_hydra.launcher or len(jobs) > 1):
        raise SommelierError(
            f"hydra/launcher={launch.name} works only on the command line. Use the sommelier "
            "command, or add hydra/launcher=basic to run the jobs in this process."
        )
    now = datetime.now()
    return [_resolved(job, number, now) for number, job in enumerate(jobs)]


def _axes(arguments: Iterable[str], catalogue: Catalogue) -> Axes:
    """Each key's values. The last argument for a key wins, but `+features` adds to `features`."""
    axes = {}
    for argument in arguments:
        axis = parse(argument, catalogue.options)
        first = axis[0]
        if first.removes and first.key.rpartition(".")[0] == "features":
            raise SommelierError(f"To drop an extractor, write ~{first.key.replace('.', '=')}.")
        sign = "+" * first.adds + "~" * first.removes if first.key in GROUPS else ""
        edits_features = sign and first.key == "features"
        axes[argument if edits_features else sign + first.key] = axis
    return axes


def _combinations(axes: Axes) -> Iterator[list[Override]]:
    """Every combination of values, but equally long lists of data files go together in order."""
    count = len(axes.get("data.path", ()))
    paired = [key for key in _DATA_FILES if len(axes.get(key, ())) == count > 1]
    for places in product(*(range(len(axis)) for axis in axes.values())):
        chosen = dict(zip(axes, places, strict=True))
        if len({chosen[key] for key in paired}) <= 1:
            yield [axes[key][place] for key, place in chosen.items()]


def _job(
    preset: Preset, overrides: Sequence[Override], swept: set[str], catalogue: Catalogue
) -> tuple[Job, set[str]]:
    """One combination of the typed values, and the keys among them that it has."""
    choices, settings = choose(preset, overrides, catalogue)
    _match_searches_to_tune(settings)
    for setting in copy.deepcopy(preset.settings):
        group = setting.key.partition(".")[0]
        owner = preset.choices.get(group) if group != "features" else None
        if owner not in (None, choices.get(group)) or apply(setting, settings):
            continue
        if not options_with(setting.key, catalogue) and not setting.key.endswith(".search"):
            raise SommelierError(
                f'The preset {preset.name} sets "{setting.key}", which no option has.'
                f"{suggestion(setting.key, dict(leaves(settings)))}"
            )
    _match_searches_to_tune(settings)

    applied, changed = set(), {}
    for override in copy.deepcopy(overrides):
        key = override.key
        if key in GROUPS:
            before = preset.choices.get(key, catalogue.defaults[key])
            if key not in ("features", "model") and (key in swept or choices[key] != before):
                changed[key] = choices[key][0]
            continue
        default = copy.deepcopy(select(settings, key))
        if apply(override, settings):
            applied.add(key)
            if key in swept or select(settings, key) != default:
                changed[key] = select(settings, key)
    _match_searches_to_tune(settings)
    for prefix, block in searchable_blocks(settings).items():
        for name in list(block.get("search", ())):  # a value that the user typed is not searched
            asked = {f"{prefix}.search", f"{prefix}.search.{name}"} & applied
            if f"{prefix}.{name}" in applied and not asked:
                del block["search"][name]

    return Job(choices, settings, preset.name, changed, changed.keys() & swept), applied


def _match_searches_to_tune(settings: Settings) -> None:
    """The model and each extractor have a search space if there is a search, and only then."""
    for block in searchable_blocks(settings).values():
        if settings.get("tune"):
            block["search"] = block.get("search") or {}
        else:
            block.pop("search", None)


def _check_no_features(job: Job, preset: Preset, overrides: Sequence[Override]) -> None:
    """Refuse features for a model that reads the texts itself."""
    typed = {o.key: as_options(o.value) for o in overrides if o.key in GROUPS}
    # A typed model sets the preset's features aside, as it does the preset's model.
    named = typed if "model" in typed else preset.choices | typed
    if named.get("features", UNNAMED) != UNNAMED:
        raise SommelierError(
            f"model={job.choice('model')} uses no features. Leave them out, or change the model."
        )


def _resolved(job: Job, number: int, now: datetime) -> Job:
    """The job with its `${...}` filled in, and with the experiment that the environment names."""
    described = ",".join(
        f"{k}={_brief(k, v)}" for k, v in job.changed.items() if k not in FREE_TEXT
    )
    choices = {group: job.choice(group) for group in GROUPS} | {PRESETS: job.preset}
    hydra = {
        "job": {"name": "sommelier", "num": number, "override_dirname": literal(described)},
        "runtime": {"cwd": literal(str(Path.cwd())), "choices": choices},
    }
    settings = resolved(job.settings, now, hydra)
    tracking = settings.get("tracking")
    if isinstance(tracking, dict) and not tracking.get("experiment"):
        tracking["experiment"] = os.environ.get("MLFLOW_EXPERIMENT_NAME") or None
    changed = {k: v if k in GROUPS else select(settings, k) for k, v in job.changed.items()}
    return replace(job, settings=settings, changed=changed)


def _brief(key: str, value: Any) -> str:
    """A value as it would be typed, a file by its name, and a long one without its middle."""
    if isinstance(value, str):
        text = Path(value).name if key.endswith("path") else value
    else:
        compact = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
        text = compact.replace('"', "")
    half = _LONGEST_VALUE // 2
    return text if len(text) <= _LONGEST_VALUE else f"{text[:half]}…{text[-half:]}"
