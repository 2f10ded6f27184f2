"""A run's description, which MLflow's UI renders as Markdown at the top of the run's page."""

import html
import re

from sommelier.errors import first_few
from sommelier.tracking import names, schema
from sommelier.tracking.stored_run import StoredRun

_PARTS = {schema.VALIDATION_PREFIX: "Validation", "": "Test"}
_LONGEST_TEXT = 2500
_USE = """In the project's folder, or with `MLFLOW_TRACKING_URI` set to this store:

```python
import sommelier
model = sommelier.load_model("{run_id}")
model.predict(["Your text"])
```

Or `sommelier predict --run {run_id} "Your text"`, or `mlflow.pyfunc.load_model("{uri}")`."""


def paragraph(text: str, heading: str = "") -> str:
    """Text that may be a user's. Markdown leaves an HTML block alone, so it stays text."""
    if not text:
        return ""
    escaped = re.sub(r"\r\n?|\n", "<br>", html.escape(text, quote=False))
    lead = f"<b>{heading}</b> " if heading else ""
    return f"<p>{lead}{names.fit(escaped, _LONGEST_TEXT)}</p>"


def of_finished(run: StoredRun, has_model: bool) -> str:
    """The run's note, then its scores, its cautions, and how to use its model."""
    blocks = [run.tags.get(schema.NOTE_TAG, ""), *_scores(run)]
    blocks.append(paragraph(run.tags.get(schema.SEARCH_TAG, "")))
    blocks.append(paragraph("\n".join(cautions(run)), "Caution."))
    if has_model:
        blocks.append(_USE.format(run_id=run.run_id, uri=run.model_uri))
    return "\n\n".join(filter(None, blocks))


def of_unfinished(note: str, status: str, cause: str) -> str:
    return f"{paragraph(cause, f'{status.capitalize()}.')}\n\n{note}".strip()


def cautions(run: StoredRun) -> list[str]:
    """What a reader should know before trusting the run's scores."""
    found = []
    if rules := run.tags.get(schema.RULES_OFF_TAG):
        found.append(f"Rules off: {rules.replace(',', ', ')}. Leaks may inflate these scores.")
    metric = run.kind.ranking
    for part in _scored_parts(run)[-1:]:
        baseline = run.metrics.get(part + run.kind.baseline_prefix + metric.name)
        score = run.metrics[part + metric.name]
        if baseline is not None and metric.merit(score) <= metric.merit(baseline) + 1e-12:
            found.append(f"{run.kind.baseline_title} does at least as well.")
    if run.never_predicted:
        found.append(f"Never predicted: {first_few(run.never_predicted, 12)}.")
    if run.rare_classes:
        found.append(f"Too few scored rows to trust: {first_few(run.rare_classes, 12)}.")
    return found


def _scored_parts(run: StoredRun) -> list[str]:
    return [part for part in _PARTS if part + run.kind.ranking.name in run.metrics]


def _scores(run: StoredRun) -> list[str]:
    kind, metrics, lines = run.kind, run.metrics, []
    for part in _scored_parts(run):
        name = part + kind.ranking.name
        line = f"**{_PARTS[part]} rows: {kind.ranking.title} {metrics[name]:.3f}**"
        if f"{name}_low" in metrics:
            line += f" (95% interval {metrics[f'{name}_low']:.3f} to {metrics[f'{name}_high']:.3f})"
        for other in kind.headline:
            if other != kind.ranking and part + other.name in metrics:
                line += f", {other.title} {metrics[part + other.name]:.3f}"
        if (baseline := metrics.get(part + kind.baseline_prefix + kind.ranking.name)) is not None:
            line += f". {kind.baseline_title} scores {baseline:.3f}"
        lines.append(f"{line}.")
    return lines
