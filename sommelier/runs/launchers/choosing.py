"""Making the launcher that `hydra/launcher` and `hydra.launcher.*` describe."""

from typing import Any

from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sommelier.config.catalogue import Catalogue
from sommelier.config.hydra_internals import config_loader
from sommelier.config.hydra_settings import Launch
from sommelier.errors import SommelierError, suggestion
from sommelier.runs.launchers import Launcher
from sommelier.runs.launchers.workers import Setup, Workers
from sommelier.support.parallel import cores


def launcher_for(launch: Launch | None, catalogue: Catalogue, setup: Setup, jobs: int) -> Launcher:
    if not launch:
        return Workers(setup, 1)
    settings = _settings(launch, catalogue)
    if "submitit" in settings["_target_"]:
        from sommelier.runs.launchers.submitit_jobs import SubmititJobs  # needs the slurm extra

        return SubmititJobs(setup, settings)
    if "joblib" not in settings["_target_"] or launch.settings.keys() - {"n_jobs"}:
        raise SommelierError(
            "The launchers are joblib, whose one setting is n_jobs, submitit_slurm and "
            "submitit_local. Choose one of them, and leave out any other setting of joblib."
        )
    wanted = settings["n_jobs"]  # as in joblib, -1 is every core and -2 all but one
    return Workers(setup, max(min(wanted if wanted > 0 else cores() + 1 + wanted, jobs), 1))


def _settings(launch: Launch, catalogue: Catalogue) -> Any:
    """The launcher's defaults from Hydra's own config, with the user's settings on top."""
    setup_globals()
    overrides = [f"hydra/launcher={launch.name}", "hydra.job.name=sommelier"]
    try:
        loader = config_loader(catalogue.folders)
        config = loader.load_configuration(None, overrides, RunMode.RUN).hydra.launcher
        known = [str(name) for name in config if name != "_target_"]
        for key, value in launch.settings.items():
            if (name := key.partition(".")[0]) not in known:
                raise SommelierError(
                    f'hydra/launcher={launch.name} has no setting "{name}".'
                    f"{suggestion(name, known)} It has: {', '.join(known)}."
                )
            OmegaConf.update(config, key, value, force_add=True)
        if "${hydra.sweep.dir}" in str(config):  # a sweep has no output folder
            config.submitit_folder = ""
        return OmegaConf.to_container(config, resolve=True)
    except (HydraException, OmegaConfBaseException) as error:
        cause = str(error.__cause__ or error).split("Config search path")[0].strip()
        hint = ' The submitit launchers need the "slurm" extra.' if "submitit" in cause else ""
        raise SommelierError(f"A hydra setting is not valid.{hint}\n{cause}") from None
