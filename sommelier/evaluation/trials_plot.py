"""A search's trials as a picture."""

import io
import warnings
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WINE, ROSE = "#962448", "#d9a0ae"
MOST_TICKS = 20


def trials_picture(trials: pd.DataFrame, metric: str) -> bytes:
    """A heat map for a grid over two settings; otherwise the score against each setting."""
    from matplotlib.figure import Figure

    trials = trials[trials["mean"].notna()].reset_index(drop=True)
    searched = [name for name in trials.columns if name not in ("mean", "std")]
    settings = {name: _levels(trials[name]) for name in searched}
    varied = {name: found for name, found in settings.items() if len(found.categories) > 1}
    shown = varied or settings
    figure = Figure(layout="constrained", dpi=110)
    cells = np.prod([len(found.categories) for found in shown.values()])
    if len(shown) == 2 and 1 < cells <= 1.25 * len(trials):
        _heat_map(figure, trials, shown, metric)
    elif shown and len(trials):
        _panels(figure, trials, shown, metric)

    title = "No trial has a score"
    if len(trials):
        best = int(trials["mean"].argmax())
        chosen = ", ".join(f"{name}={found[best]}" for name, found in settings.items())
        title = f"Best of {len(trials)} trials: {metric} {trials['mean'][best]:.3f}\n{chosen}"
    figure.suptitle(_plain(title), fontsize=11, wrap=True)
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format="png")
    return file.getvalue()


def _heat_map(
    figure: "Figure", trials: pd.DataFrame, settings: dict[str, pd.Categorical], metric: str
) -> None:
    (down, rows), (across, columns) = sorted(settings.items(), key=lambda s: len(s[1].categories))
    scores = np.full((len(rows.categories), len(columns.categories)), np.nan)
    np.fmax.at(scores, (rows.codes, columns.codes), trials["mean"].to_numpy())
    figure.set_size_inches(np.clip(3 + 0.5 * scores.shape[1], 6.5, 13), 5.5)
    axes = figure.subplots()
    image = axes.imshow(scores, cmap="RdPu", aspect="auto", origin="lower")
    figure.colorbar(image, label=_plain(metric))
    if scores.shape[1] <= MOST_TICKS:
        for (row, column), score in np.ndenumerate(scores):
            if not np.isnan(score):
                colour = "white" if score > (np.nanmin(scores) + np.nanmax(scores)) / 2 else "black"
                text = f"{score:.3f}"
                axes.text(column, row, text, ha="center", va="center", size=8, color=colour)
    best = int(trials["mean"].argmax())
    x, y = columns.codes[best] + np.array([-0.5, 0.5]), rows.codes[best] + np.array([-0.5, 0.5])
    axes.plot(x[[0, 1, 1, 0, 0]], y[[0, 0, 1, 1, 0]], color="gold", linewidth=2.5)
    _name_axis(axes, "x", across, columns)
    _name_axis(axes, "y", down, rows)


def _panels(
    figure: "Figure", trials: pd.DataFrame, settings: dict[str, pd.Categorical], metric: str
) -> None:
    across = min(len(settings), 3)
    down = -(-len(settings) // across)
    figure.set_size_inches(2.5 + 3.7 * across, 1 + 3.4 * down)
    best = int(trials["mean"].argmax())
    for number, (name, found) in enumerate(settings.items()):
        axes = figure.add_subplot(down, across, number + 1)
        axes.errorbar(found.codes, trials["mean"], trials["std"].fillna(0), fmt="o", color=ROSE)
        axes.plot(found.codes[best], trials["mean"][best], "o", color=WINE, markersize=9, zorder=3)
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_xlim(-0.6, len(found.categories) - 0.4)
        axes.grid(axis="y", alpha=0.3)
        _name_axis(axes, "x", name, found)
        if number % across == 0:
            axes.set_ylabel(_plain(f"{metric} (mean ± sd over folds)"))


def _levels(values: pd.Series) -> pd.Categorical:
    """A setting's values as labels: numbers in order, then anything else as it came."""
    items = [None if value is pd.NA or value != value else value for value in values.tolist()]
    numbers = sorted({item for item in items if isinstance(item, Real)})
    order = dict.fromkeys(map(_label, [*numbers, *items]))
    return pd.Categorical([_label(item) for item in items], categories=list(order))


def _label(value: object) -> str:
    if value is None:
        return "null"
    return f"{value:.4g}" if isinstance(value, float) else str(value)[:30]


def _name_axis(axes: "Axes", side: str, name: str, levels: pd.Categorical) -> None:
    axis = axes.xaxis if side == "x" else axes.yaxis
    step = -(-len(levels.categories) // MOST_TICKS)
    labels = [_plain(label) for label in levels.categories[::step]]
    crowded = side == "x" and sum(map(len, labels)) > 35
    axis.set_ticks(range(0, len(levels.categories), step), labels, fontsize=9)
    if crowded:
        axis.set_ticklabels(labels, rotation=45, ha="right")
    axis.set_label_text(_plain(name))


def _plain(text: str) -> str:
    """matplotlib reads text between dollar signs as a formula."""
    return text.replace("$", r"\$")
