"""A sweep on the screen: each job as it ends, then the leaderboard and the failures."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from sommelier import progress, records
from sommelier.cli import leaderboard
from sommelier.cli.process import worker_process
from sommelier.cli.single import show_source
from sommelier.cli.terminal import Terminal
from sommelier.config.catalogue import Catalogue
from sommelier.config.planning import Job
from sommelier.errors import SommelierError
from sommelier.evaluation.leaderboard import build
from sommelier.launching import Launcher
from sommelier.sweeping import Outcome, Sweep, attempt
from sommelier.tracking.store import Store, open_store


def run_sweep(jobs: Sequence[Job], catalogue: Catalogue, hydra_overrides: Sequence[str]) -> int:
    terminal = Terminal()
    setup = partial(worker_process, os.getpid())
    launcher = Launcher(catalogue, hydra_overrides, setup) if hydra_overrides else None
    outcomes: list[Outcome] = []
    with progress.listening(terminal):
        sweep = Sweep(jobs)
        for config in {(c.recipe.source.origin, c.recipe.rules): c for c in sweep.configs}.values():
            show_source(terminal, config)
        total, uri = len(sweep.configs), sweep.store.uri
        terminal.say(f"{total} jobs: {len(sweep.done)} already done, {len(sweep.pending)} to run.")
        with terminal.task("Sweep", total) as advance:

            def report(outcome: Outcome) -> None:
                outcomes.append(outcome)
                style = "red" if outcome.error else None
                terminal.say(f"[{len(outcomes)}/{total}] {_summary(outcome)}", style)
                advance(1)

            for outcome in sweep.done:
                report(outcome)
            if launcher and launcher.name != "basic":
                try:
                    launcher.run(sweep.pending, uri, report)
                finally:
                    with suppress(SommelierError):
                        open_store(uri)  # marks the runs of workers that were killed
            else:
                for job in sweep.pending:
                    report(attempt(job, uri))

    failures = [outcome for outcome in outcomes if outcome.error]
    try:
        _show_leaderboards(terminal, sweep.store, outcomes)
    finally:
        if failures:
            terminal.say(f"\n{len(failures)} of {total} jobs failed:", "bold red")
        for failure in failures:
            terminal.say(f"  {failure.job.name}: {failure.error}", "red")
    terminal.show_commands(sweep.store, jobs[0].settings["tracking"]["uri"])
    return 1 if failures else 0


def _summary(outcome: Outcome) -> str:
    parts = []
    if result := outcome.result:
        for prefix, label in ((records.VALIDATION_PREFIX, "validation macro F1"), ("", "macro F1")):
            if f"{prefix}f1_macro" in result.metrics:
                parts.append(f"{label} {result.metrics[f'{prefix}f1_macro']:.3f}")
        parts.append(
            "already done" if result.reused else f"{result.metrics['seconds_total']:.1f} s"
        )
    if outcome.error:
        parts.append(f"FAILED: {outcome.error}")
    return f"{outcome.job.name}: {', '.join(parts)}"


def _show_leaderboards(terminal: Terminal, store: Store, outcomes: Sequence[Outcome]) -> None:
    stored = [outcome for outcome in outcomes if outcome.result and not outcome.error]
    names = list(dict.fromkeys(outcome.result.experiment for outcome in stored if outcome.result))
    across_splits = any("split.seed" in outcome.job.swept for outcome in stored)
    for group in [names] if across_splits else [[name] for name in names]:
        runs = [run for name in group for run in store.runs(name)]
        terminal.say()
        leaderboard.show(build(runs, across_splits=across_splits), terminal.console)
