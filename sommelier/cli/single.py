"""One run on the screen: which data, the rows at each step, then the scores."""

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

SCORES = ("precision_macro", "recall_macro", "f1_macro", "accuracy")
EXTRAS = {
    "within_one_accuracy": "within one band",
    "quadratic_kappa": "quadratic kappa",
    "mae": "MAE",
    "r2": "R²",
    "f1_macro_fold_std": "spread of F1 over folds",
}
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
        metrics = result.metrics
        self.say()
        self.say(f"{result.name} ({metrics['seconds_total']:.1f} s)", "bold")
        if tuned := [f"{k[6:]}={v}" for k, v in result.params.items() if k.startswith("tuned.")]:
            self.say(f"The search chose {', '.join(tuned)}.")
        self.say(f"{'':<21}macro P  macro R  macro F1  accuracy  95% interval of F1", "dim")
        for prefix, label in ((schema.VALIDATION_PREFIX, "validation"), ("", "test")):
            if f"{prefix}f1_macro" in metrics:
                low, high = (metrics[f"{prefix}f1_macro_{end}"] for end in ("low", "high"))
                self.say(f"{_row(label, metrics, prefix)}  {low:.3f} to {high:.3f}", "bold")
                last = prefix
        self.say(_row("majority baseline", metrics, f"{last}majority_"))
        extras = [f"{n} {metrics[last + k]:.3f}" for k, n in EXTRAS.items() if last + k in metrics]
        if extras:
            self.say(f"  Also: {', '.join(extras)}.")
        self._classes("Never predicted", result.never_predicted)
        self._classes("Too few scored rows to trust", result.rare_classes)

    def _classes(self, heading: str, classes: list[str]) -> None:
        if classes:
            more = f" and more (see {schema.PER_CLASS})" if len(classes) > NAMED_CLASSES else ""
            self.say(f"{heading}: {', '.join(classes[:NAMED_CLASSES])}{more}.", "yellow")


def _row(label: str, metrics: dict[str, float], prefix: str) -> str:
    cells = zip(SCORES, (9, 9, 10, 10), strict=True)
    return f"  {label:<17}" + "".join(f"{metrics[prefix + name]:>{w}.3f}" for name, w in cells)
