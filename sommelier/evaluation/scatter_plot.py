"""Predicted against true numbers, as a picture."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from sommelier.evaluation import drawing
from sommelier.evaluation.drawing import MARGIN, MUTED, centre, lettering

SIDE, CELLS = 560, 112


def scatter_picture(
    true: np.ndarray, predicted: np.ndarray, title: str = "", covering: Sequence[float] = ()
) -> bytes:
    """Rows are counted in small squares, so that the time to draw does not grow with them.

    The axes also reach the values in `covering`, so that two pictures can share them.
    """
    values = np.array([true, predicted], dtype=float)
    ends = np.array([values.min(), values.max(), *covering])
    # A few values far above the rest, as with prices, would squeeze the others into a corner.
    stretched = values[0].min() >= 0 and values[0].max() > 20 * np.median(values[0]) > 0
    if stretched:
        least = values[0][values[0] > 0].min()
        values, ends = (np.log10(np.maximum(each, least)) for each in (values, ends))
    pad = np.ptp(ends) / 30 or 1.0
    low, high = ends.min() - pad, ends.max() + pad
    ticks = range(math.floor(low), math.ceil(high)) if stretched else round_ticks(low, high, 8)
    names = {
        tick: lettering(f"{10**tick if stretched else tick:,.10g}", 13)
        for tick in ticks
        if low <= tick <= high
    }

    counts = np.histogram2d(values[1], values[0], CELLS, [(low, high)] * 2)[0][::-1]
    shades = np.where(counts, 100 + 140 * np.log1p(counts) / np.log1p(max(counts.max(), 4)), 0)
    squares = Image.fromarray(shades.astype(np.uint8)).resize(
        (SIDE, SIDE), Image.Resampling.NEAREST
    )

    widest = max(name.width for name in names.values())
    left, top = MARGIN + 36 + widest, 12
    picture = Image.new("L", (left + SIDE + max(MARGIN, widest // 2), top + SIDE + 56 + MARGIN))
    picture.paste(squares, (left, top))
    pen = ImageDraw.Draw(picture)
    pen.rectangle((left, top, left + SIDE, top + SIDE), outline=drawing.RULE)
    pen.line((left, top + SIDE, left + SIDE, top), drawing.RULE)
    for tick, name in names.items():
        along = SIDE * (tick - low) / (high - low)
        centre(picture, name, left + along, top + SIDE + 16)
        centre(picture, name, left - 8 - name.width / 2, top + SIDE - along)
    scale = " (logarithmic)" if stretched else ""
    centre(picture, lettering(f"True{scale}", 15), left + SIDE / 2, top + SIDE + 44, MUTED)
    upwards = lettering(f"Predicted{scale}", 15).rotate(90, expand=True)
    centre(picture, upwards, MARGIN + 8, top + SIDE / 2, MUTED)
    return drawing.png(picture, title, "Darker squares hold more rows. On the line, both agree.")


def round_ticks(low: float, high: float, steps: int = 4) -> list[float]:
    """A few evenly spaced round numbers, from at most `low` to at least `high`."""
    span = high - low or abs(high) / 100 or 1.0
    power = 10 ** np.floor(np.log10(span / steps))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if steps * power * factor >= span)
    first = int(np.floor(low / step))
    last = max(int(np.ceil(high / step)), first + 1)
    return [float(f"{number * step:.15g}") for number in range(first, last + 1)]
