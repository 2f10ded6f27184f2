"""`sommelier [-m] [setting=value ...]`: one run, or a sweep."""

import argparse
import os
from functools import partial
from pathlib import Path
from typing import NoReturn

from omegaconf import OmegaConf

from sommelier import __version__
from sommelier.cli.help import help_text
from sommelier.cli.process import worker_process
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import plan
from sommelier.errors import SommelierError
from sommelier.runs.launchers.hydra_launcher import HydraLauncher, launcher_name
from sommelier.runs.launchers.in_turn import InTurn
from sommelier.runs.launchers.processes import stop_children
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
    for_hydra = [o for o in arguments.overrides if o.lstrip("+~").startswith(("hydra.", "hydra/"))]
    multirun = arguments.multirun or "hydra.mode=MULTIRUN" in for_hydra
    jobs = plan([o for o in arguments.overrides if o not in for_hydra], catalogue, multirun)
    if arguments.cfg:
        print(redact("---\n".join(OmegaConf.to_yaml(job.settings) for job in jobs)), end="")
        return 0

    # What follows is imported late: it brings scikit-learn and MLflow.
    in_turn = not for_hydra or launcher_name(catalogue, for_hydra) == "basic"
    if len(jobs) == 1 and in_turn and not multirun:
        from sommelier.cli.single import run_single

        return run_single(jobs[0])
    setup = partial(worker_process, os.getpid(), in_turn)
    try:
        launcher = InTurn(setup) if in_turn else HydraLauncher(catalogue, for_hydra, setup)
        from sommelier.cli.sweep import run_sweep

        return run_sweep(jobs, launcher)
    finally:
        stop_children()
