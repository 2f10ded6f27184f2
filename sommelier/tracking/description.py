"""A run's description, which MLflow's UI renders as Markdown at the top of the run's page."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sommelier.errors import first_few
from sommelier.tracking import names, schema
from sommelier.tracking.stored_run import StoredRun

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
    blocks = [run.tags.get(schema.NOTE_TAG, "")]
    blocks += [_scores(run, part, name.title()) for part, name in schema.PART_NAMES.items()]
    blocks.append(paragraph(run.tags.get(schema.SEARCH_TAG, "")))
    blocks.append(paragraph("\n".join(_cautions(run)), "Caution."))
    if has_model:
        blocks.append(_USE.format(run_id=run.run_id, uri=run.model_uri))
    return "\n\n".join(filter(None, blocks))


def of_evaluation(run: StoredRun, metrics: Mapping[str, float]) -> str:
    """The scores of the run's model on other data."""
    return _scores(replace(run, metrics=dict(metrics)), "", "Evaluated")


def of_unfinished(note: str, status: str, cause: str) -> str:
    return f"{paragraph(cause, f'{status.capitalize()}.')}\n\n{note}".strip()


def _scores(run: StoredRun, part: str, rows: str) -> str:
    scores = ", ".join(f"{title} {score}" for title, score in run.headline(part).items())
    return scores and f"**{rows} rows:** {scores}."


def _cautions(run: StoredRun) -> Iterator[str]:
    """What a reader should know before trusting the run's scores."""
    if rules := run.tags.get(schema.RULES_OFF_TAG):
        yield f"Rules off: {rules.replace(',', ', ')}. Leaks may inflate these scores."
    kind, metric = run.kind, run.kind.ranking
    if (baseline := run.metrics.get(run.part + kind.baseline_prefix + metric.name)) is not None:
        score = run.metrics[run.part + metric.name]
        if metric.merit(score) <= metric.merit(baseline) + 1e-12:
            yield f"{kind.baseline_title} does at least as well."
    if run.never_predicted:
        yield f"Never predicted: {first_few(run.never_predicted, 12)}."
    if run.rare_classes:
        yield f"Too few scored rows to trust: {first_few(run.rare_classes, 12)}."
