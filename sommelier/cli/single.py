"""One run on the screen: which data, the rows at each step, then the scores."""

from sommelier.cli import scores
from sommelier.cli.terminal import Terminal
from sommelier.config import user_code
from sommelier.config.building import build
from sommelier.config.planning import Job
from sommelier.config.run_config import RunConfig
from sommelier.data.dataset import Dataset
from sommelier.runs import pipeline
from sommelier.support import progress
from sommelier.tracking import schema
from sommelier.tracking.store import open_store
from sommelier.tracking.stored_run import StoredRun

NAMED_CLASSES = 12


def run_single(job: Job) -> int:
    terminal = Terminal()
    screen = RunScreen(terminal)
    with progress.listening(terminal), user_code.importable():
        config = build(job)
        show_source(terminal, config)
        store = open_store(config.general.tracking.uri)
        result = pipeline.run(config, store, screen)
    if result.reused:
        terminal.say("Already run with this config, data and code. Add rerun=true to run it again.")
        screen.scored(result)
    terminal.say()
    terminal.say(f"Run {result.run_id} in experiment {result.experiment}")
    terminal.show_commands(config.general.tracking.uri and store.location)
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
        parts = (("validation", schema.VALIDATION_PREFIX), ("test", ""))
        rows = [
            (name, metrics, part) for name, part in parts if part + kind.ranking.name in metrics
        ]
        baseline = f"{kind.baseline_prefix.replace('_', ' ')}baseline"
        heading, *lines, last = scores.table(
            kind, [*rows, (baseline, metrics, result.part + kind.baseline_prefix)]
        )
        self.say(heading, "dim")
        self.say("\n".join(lines), "bold")
        self.say("\n".join([last, *scores.extras(kind, metrics, result.part)]))
        self._classes("Never predicted", result.never_predicted)
        self._classes("Too few scored rows to trust", result.rare_classes)

    def _classes(self, heading: str, classes: list[str]) -> None:
        if classes:
            more = f" and more (see {schema.PER_CLASS})" if len(classes) > NAMED_CLASSES else ""
            self.say(f"{heading}: {', '.join(classes[:NAMED_CLASSES])}{more}.", "yellow")
