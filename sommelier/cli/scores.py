"""A table of scores, for one run or one evaluation."""

from collections.abc import Mapping

from sommelier.tasks import Task

Row = tuple[str, Mapping[str, float], str]
"""A label, some metrics, and the prefix of those to show."""


def table(kind: type[Task], rows: list[Row]) -> list[str]:
    """The heading, then a line for each row."""
    ranking = kind.ranking
    headings = {
        m.name: m.title if len(m.title) < 10 else f"macro {m.heading}" for m in kind.searchable
    }
    indent = max(17, *(len(label) for label, _, _ in rows))
    lines = [f"  {'':<{indent}}" + "".join(f"{text:>10}" for text in headings.values())]
    lines[0] += f"  95% interval of {ranking.heading}"
    for label, metrics, prefix in rows:
        cells = "".join(f" {metrics[prefix + name]:>9.3f}" for name in headings)
        low, high = (metrics.get(f"{prefix}{ranking.name}_{end}") for end in ("low", "high"))
        interval = "" if low is None else f"  {low:.3f} to {high:.3f}"
        lines.append(f"  {label:<{indent}}{cells}{interval}")
    return lines


def extras(kind: type[Task], metrics: Mapping[str, float], prefix: str) -> list[str]:
    names = {metric.name: metric.title for metric in kind.metrics if metric not in kind.searchable}
    names[f"{kind.ranking.name}_fold_std"] = f"spread of {kind.ranking.heading} over folds"
    found = [
        f"{title} {metrics[prefix + name]:.3f}"
        for name, title in names.items()
        if prefix + name in metrics
    ]
    return [f"  Also: {', '.join(found)}."] if found else []
