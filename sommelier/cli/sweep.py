"""A sweep on the screen: each job as it ends, then the leaderboard and the failures."""

from collections.abc import Sequence
from contextlib import suppress

from sommelier.cli import leaderboard
from sommelier.cli.single import show_source
from sommelier.cli.terminal import Terminal
from sommelier.comparison.leaderboard import build
from sommelier.comparison.run_settings import shapes_task
from sommelier.comparison.wording import counted
from sommelier.config.planning import Job
from sommelier.errors import SommelierError
from sommelier.runs.launchers import Launcher, Outcome
from sommelier.runs.sweep import Sweep
from sommelier.support import progress
from sommelier.tracking import schema
from sommelier.tracking.store import Store, open_store


def run_sweep(jobs: Sequence[Job], launcher: Launcher) -> int:
    terminal = Terminal()
    outcomes: list[Outcome] = []
    with progress.listening(terminal):
        sweep = Sweep(jobs)
        for config in {(c.recipe.source.origin, c.recipe.rules): c for c in sweep.configs}.values():
            show_source(terminal, config)
        total = len(sweep.configs)
        count = counted(total, "job")
        terminal.say(f"{count}: {len(sweep.done)} already done, {len(sweep.pending)} to run.")
        try:
            for outcome in sweep.outcomes(launcher.run(sweep.pending, sweep.store.uri)):
                if outcome.rows and all(outcome.rows != earlier.rows for earlier in outcomes):
                    terminal.say(outcome.rows)
                outcomes.append(outcome)
                line = f"[{len(outcomes)}/{total}] {outcome.job.name}: {_summary(outcome)}"
                terminal.say(line, "red" if outcome.error else None)
        finally:
            launcher.close()
            with suppress(SommelierError):
                open_store(sweep.store.uri)  # marks the runs whose process was killed
    try:
        _show_leaderboards(terminal, sweep.store, outcomes)
    finally:
        if failures := [f"  {each.job.name}: {each.error}" for each in outcomes if each.error]:
            terminal.say(f"\n{len(failures)} of {total} jobs failed:", "bold red")
            terminal.say("\n".join(failures), "red")
    terminal.say()
    terminal.show_commands(jobs[0].settings["tracking"]["uri"] and sweep.store.location)
    return 1 if failures else 0


def _summary(outcome: Outcome) -> str:
    parts = []
    if result := outcome.result:
        metric = result.kind.ranking
        for prefix, rows in ((schema.VALIDATION, "validation "), ("", "")):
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
