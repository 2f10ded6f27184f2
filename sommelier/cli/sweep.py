"""A sweep on the screen: each job as it ends, then the leaderboard and the failures."""

from collections.abc import Sequence
from contextlib import suppress

from sommelier.cli import leaderboard
from sommelier.cli.single import show_source
from sommelier.cli.terminal import Terminal
from sommelier.comparison.leaderboard import build
from sommelier.comparison.run_settings import shapes_task
from sommelier.config.planning import Job
from sommelier.errors import SommelierError
from sommelier.runs.launchers.hydra_launcher import HydraLauncher
from sommelier.runs.launchers.in_turn import InTurn
from sommelier.runs.outcome import Outcome
from sommelier.runs.sweep import Sweep
from sommelier.support import progress
from sommelier.support.processes import stop_workers
from sommelier.tracking import schema
from sommelier.tracking.store import Store, open_store


def run_sweep(jobs: Sequence[Job], launcher: InTurn | HydraLauncher) -> int:
    terminal = Terminal()
    with progress.listening(terminal):
        sweep = Sweep(jobs)
        screen = SweepScreen(terminal, sweep)
        try:
            launcher.run(sweep.pending, sweep.store.uri, screen.report)
        finally:
            stop_workers()
            with suppress(SommelierError):
                open_store(sweep.store.uri)  # marks the runs whose process was killed
    try:
        _show_leaderboards(terminal, sweep.store, screen.outcomes)
    finally:
        screen.show_failures()
    terminal.say()
    terminal.show_commands(jobs[0].settings["tracking"]["uri"] and sweep.store.location)
    return 1 if screen.failures else 0


class SweepScreen:
    def __init__(self, terminal: Terminal, sweep: Sweep) -> None:
        self.say = terminal.say
        self.total = len(sweep.configs)
        self.outcomes: list[Outcome] = []
        for config in {(c.recipe.source.origin, c.recipe.rules): c for c in sweep.configs}.values():
            show_source(terminal, config)
        jobs = "1 job" if self.total == 1 else f"{self.total} jobs"
        self.say(f"{jobs}: {len(sweep.done)} already done, {len(sweep.pending)} to run.")
        for outcome in sweep.done:
            self.report(outcome)

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.error]

    def report(self, outcome: Outcome) -> None:
        if outcome.rows and all(outcome.rows != earlier.rows for earlier in self.outcomes):
            self.say(outcome.rows)
        self.outcomes.append(outcome)
        line = f"[{len(self.outcomes)}/{self.total}] {outcome.job.name}: {_summary(outcome)}"
        self.say(line, "red" if outcome.error else None)

    def show_failures(self) -> None:
        if self.failures:
            self.say(f"\n{len(self.failures)} of {self.total} jobs failed:", "bold red")
        for failure in self.failures:
            self.say(f"  {failure.job.name}: {failure.error}", "red")


def _summary(outcome: Outcome) -> str:
    parts = []
    if result := outcome.result:
        metric = result.kind.ranking
        for prefix, rows in ((schema.VALIDATION_PREFIX, "validation "), ("", "")):
            if (score := result.metrics.get(prefix + metric.name)) is not None:
                parts.append(f"{rows}{metric.title} {score:.3f}")
        seconds = result.metrics["seconds_total"]
        parts.append("already done" if result.reused else f"{seconds:.1f} s")
    if outcome.error:
        parts.append(f"FAILED: {outcome.error}")
    return ", ".join(parts)


def _show_leaderboards(terminal: Terminal, store: Store, outcomes: Sequence[Outcome]) -> None:
    stored = [(each.job, each.result) for each in outcomes if each.result and not each.error]
    names = list(dict.fromkeys(result.experiment for _, result in stored))
    swept = {key for job, _ in stored for key in job.swept}
    several_tasks = "data.path" in swept or any(map(shapes_task, swept))
    across_splits = "split.seed" in swept and not several_tasks
    for together in [names] if across_splits else [[name] for name in names]:
        runs = [run for name in together for run in store.runs(name)]
        terminal.say()
        leaderboard.show(build(runs, across_splits=across_splits), terminal.console)
