"""A table of scores, for one run or one evaluation."""

from collections.abc import Mapping, Sequence

from sommelier.comparison.wording import number
from sommelier.tasks import Task

Row = tuple[str, Mapping[str, float], str]
"""A label, some metrics, and the prefix of those to show."""


def table(kind: type[Task], rows: Sequence[Row]) -> list[str]:
    """The heading, then a line for each row."""
    ranking = kind.ranking
    headings = {
        m.name: m.title if len(m.title) < 10 else f"macro {m.heading}" for m in kind.searchable
    }
    indent = max(17, *(len(label) for label, _, _ in rows))
    lines = [f"  {'':<{indent}}" + "".join(f"{text:>10}" for text in headings.values())]
    lines[0] += f"  95% interval of {ranking.heading}"
    for label, metrics, prefix in rows:
        cells = "".join(f" {_shown(metrics[prefix + name]):>9}" for name in headings)
        ends = [metrics.get(f"{prefix}{ranking.name}_{end}") for end in ("low", "high")]
        interval = " to ".join(_shown(end) for end in ends if end is not None)
        lines.append(f"  {label:<{indent}}{cells}  {interval}".rstrip())
    return lines


def extras(kind: type[Task], metrics: Mapping[str, float], prefix: str) -> list[str]:
    names = {metric.name: metric.title for metric in kind.metrics if metric not in kind.searchable}
    names[f"{kind.ranking.name}_fold_std"] = f"spread of {kind.ranking.heading} over folds"
    found = [
        f"{title} {_shown(metrics[prefix + name])}"
        for name, title in names.items()
        if prefix + name in metrics
    ]
    lines = [f"  Also: {', '.join(found)}."] if found else []
    if blank := metrics.get(f"{prefix}n_unanswered"):
        lines.append(f"  {blank:,.0f} blank or unknown answers count as misses.")
    return lines


def _shown(value: float) -> str:
    return f"{value:.3f}" if abs(value) < 1e9 else number(value, value)
