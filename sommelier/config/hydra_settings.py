"""The `hydra` settings of config.yaml, a preset or a command. Each works or is refused."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sommelier.config.catalogue import listed_choices
from sommelier.config.overrides import parse
from sommelier.config.settings import Settings, leaves
from sommelier.errors import SommelierError

# Values that ask for what Sommelier does anyway.
_ALREADY_SO: dict[str, list[Any]] = {
    "hydra/sweeper": ["basic"],
    "hydra/hydra_logging": ["none", "disabled"],
    "hydra/job_logging": ["none", "disabled"],
    "hydra.output_subdir": [None],
    "hydra.job.chdir": [False],
    "hydra.mode": ["RUN", None],
}
_CURES = {
    ("hydra.run.", "hydra.sweep.", "hydra.output_subdir", "hydra/output", "hydra.job.chdir"): (
        "A run has no output folder: its files go to the MLflow store that tracking.uri names."
    ),
    ("hydra/sweeper", "hydra.sweeper."): "To search, use tune=grid or tune=random.",
    ("hydra.searchpath",): "Use --config-dir.",
    ("hydra.job.name",): "Use name for the run, or hydra.launcher.name for Slurm's job.",
    ("hydra",): "Sommelier takes hydra/launcher, hydra.launcher, hydra.mode, hydra.sweeper.params.",
}


@dataclass(frozen=True)
class Launch:
    """The Hydra launcher that is to run a job."""

    name: str
    settings: Settings


@dataclass
class HydraSettings:
    """What one file or command says under `hydra`. `a | b` combines two of them."""

    launcher: str | None = None
    launcher_settings: Settings = field(default_factory=dict)
    """By dotted key, below `hydra.launcher`."""
    sweep: dict[str, str] = field(default_factory=dict)
    multirun: bool = False

    @classmethod
    def of_file(cls, content: Settings) -> "HydraSettings":
        chosen = {g: v[0] for g, v in listed_choices(content).items() if g.startswith("hydra/")}
        return cls._of([*chosen.items(), *leaves({"hydra": content.get("hydra") or {}})])

    @classmethod
    def of_command(cls, arguments: Iterable[str]) -> "HydraSettings":
        pairs = []
        for argument in arguments:
            first, *others = parse(argument)
            if first.key.startswith("hydra.sweeper.params."):
                pairs.append((first.key, argument.partition("=")[2]))
            elif others or first.removes:
                raise SommelierError(f"{first.key} takes exactly one value. Give it one.")
            else:
                pairs.append((first.key, first.value))
        return cls._of(pairs)

    @classmethod
    def _of(cls, pairs: Iterable[tuple[str, Any]]) -> "HydraSettings":
        found = cls()
        for key, value in pairs:
            if key == "hydra/launcher":
                found.launcher = str(value)
            elif key.startswith("hydra.launcher."):
                found.launcher_settings[key.removeprefix("hydra.launcher.")] = value
            elif key.startswith("hydra.sweeper.params."):
                found.sweep[key.removeprefix("hydra.sweeper.params.")] = str(value)
            elif (key, value) == ("hydra.mode", "MULTIRUN"):
                found.multirun = True
            elif value != {} and value not in _ALREADY_SO.get(key, ()):
                cure = next(cure for starts, cure in _CURES.items() if key.startswith(starts))
                raise SommelierError(f"{key} is not supported, so leave it out. {cure}")
        return found

    def __or__(self, later: "HydraSettings") -> "HydraSettings":
        """`later` wins. The settings of a launcher that it replaces go with that launcher."""
        replaced = later.launcher == "basic" or (
            self.launcher and later.launcher and later.launcher != self.launcher
        )
        return HydraSettings(
            later.launcher or self.launcher,
            ({} if replaced else self.launcher_settings) | later.launcher_settings,
            self.sweep | later.sweep,
            self.multirun or later.multirun,
        )

    def launch(self) -> Launch | None:
        if self.launcher and self.launcher != "basic":
            return Launch(self.launcher, self.launcher_settings)
        if self.launcher_settings:
            raise SommelierError(
                f"hydra.launcher.{min(self.launcher_settings)} is set, but no launcher is chosen. "
                "Add hydra/launcher=joblib or hydra/launcher=submitit_slurm."
            )
        return None
