"""`sommelier [-m] [setting=value ...]`: one run, or a sweep."""

import argparse
import os
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NoReturn

from omegaconf import OmegaConf

from sommelier import __version__
from sommelier.cli.help import help_text
from sommelier.cli.process import worker_process
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import Job, plan
from sommelier.errors import SommelierError
from sommelier.runs.launchers.choosing import launcher_for
from sommelier.tracking.credentials import redact


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SommelierError(f"{message}. See sommelier --help.")


def main(argv: list[str]) -> int:
    parser = _Parser(prog="sommelier", add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-c", "--cfg", choices=["job"])
    parser.add_argument("-cd", "--config-dir", type=Path, action="append", default=[])
    parser.add_argument("--version", action="version", version=f"sommelier {__version__}")
    arguments = parser.parse_intermixed_args(argv)

    catalogue = Catalogue([folder.expanduser() for folder in arguments.config_dir])
    if arguments.help:
        print(help_text(catalogue))
        return 0
    jobs = plan(arguments.overrides, catalogue, arguments.multirun, can_launch=True)
    if arguments.cfg:
        print(redact("---\n".join(OmegaConf.to_yaml(job.settings) for job in jobs)), end="")
        return 0
    _check_can_be_honoured(jobs)

    # What follows is imported late: it brings pandas and scikit-learn.
    launch = jobs[0].launch
    if len(jobs) == 1 and not launch and not arguments.multirun:
        from sommelier.cli.single import run_single

        return run_single(jobs[0])
    setup = partial(worker_process, show_progress=not launch)
    with closing(launcher_for(launch, catalogue, setup, len(jobs))) as launcher:
        from sommelier.cli.sweep import run_sweep

        return run_sweep(jobs, launcher)


def _check_can_be_honoured(jobs: list[Job]) -> None:
    if any(job.launch != jobs[0].launch for job in jobs):
        raise SommelierError("These presets launch their jobs differently. Run each by itself.")
    if os.environ.get("MLFLOW_EXPERIMENT_ID") and not jobs[0].settings["tracking"]["experiment"]:
        raise SommelierError(
            "MLFLOW_EXPERIMENT_ID is set, but Sommelier finds experiments by name. Unset it, or "
            "name the experiment in tracking.experiment or MLFLOW_EXPERIMENT_NAME."
        )
