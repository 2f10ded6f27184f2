"""One run on the screen: which data, the rows at each step, then the scores."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from sommelier.cli import scores
from sommelier.cli.terminal import Terminal
from sommelier.config import user_code
from sommelier.config.building import build
from sommelier.config.planning import Job
from sommelier.config.run_config import RunConfig
from sommelier.data.dataset import Dataset
from sommelier.errors import first_few
from sommelier.runs import pipeline
from sommelier.support import progress
from sommelier.tracking import schema
from sommelier.tracking.store import open_store
from sommelier.tracking.stored_run import StoredRun


def run_single(job: Job) -> int:
    terminal = Terminal()
    screen = RunScreen(terminal)
    with progress.listening(terminal), user_code.importable(), ThreadPoolExecutor(1) as thread:
        config = build(job)
        show_source(terminal, config)
        # The rows are prepared while MLflow starts. The context carries the screen's listener.
        store = thread.submit(copy_context().run, open_store, config.general.tracking.uri)
        result = pipeline.run(config, store, screen)
    if result.reused:
        terminal.say("Already run with this config, data and code. Add rerun=true to run it again.")
        screen.scored(result)
    terminal.say()
    terminal.say(f"Run {result.run_id} in experiment {result.experiment}")
    terminal.show_commands(config.general.tracking.uri and store.result().location)
    return 0


def show_source(terminal: Terminal, config: RunConfig) -> None:
    source, rules = config.recipe.source, config.recipe.rules
    terminal.say(f"Data: {source.origin}", "bold")
    if rules.off:
        switches = ", ".join(f"rules.{name}" for name in rules.off)
        terminal.say(f"RULES OFF: {switches}. Leaks may flatter these scores.", "bold red")


class RunScreen(pipeline.Observer):
    def __init__(self, terminal: Terminal) -> None:
        self.say = terminal.say

    def prepared(self, dataset: Dataset) -> None:
        self.say(dataset.summary())

    def scored(self, result: StoredRun) -> None:
        metrics, kind = result.metrics, result.kind
        self.say()
        self.say(f"{result.name} ({metrics['seconds_total']:.1f} s)", "bold")
        if found := result.tags.get(schema.SEARCH_TAG):
            self.say(found)
        if result.part + kind.ranking.name not in metrics:
            self.say(
                "No score: too few rows are labelled to test on, so this run is not ranked and "
                "offers no precision. Its model predicts. To score it, set data.test_path.",
                "yellow",
            )
            return
        parts = [part for part in schema.PART_NAMES if part + kind.ranking.name in metrics]
        rows = [(schema.PART_NAMES[part], metrics, part) for part in parts]
        baseline = f"{kind.baseline_prefix.replace('_', ' ')}baseline"
        heading, *lines, last = scores.table(
            kind, [*rows, (baseline, metrics, result.part + kind.baseline_prefix)]
        )
        self.say(heading, "dim")
        self.say("\n".join(lines), "bold")
        self.say("\n".join([last, *scores.extras(kind, metrics, result.part)]))
        if result.never_predicted:
            self.say(f"Never predicted: {first_few(result.never_predicted, 12)}.", "yellow")
        if rare := result.rare_classes:
            self.say(f"Too few scored rows to trust: {first_few(rare, 12)}.", "yellow")
