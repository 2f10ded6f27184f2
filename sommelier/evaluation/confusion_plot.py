"""The confusion matrix as a picture, for a run's artifacts and for the report."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from sommelier.evaluation import drawing
from sommelier.evaluation.drawing import MARGIN, MUTED, centre, lettering
from sommelier.evaluation.outcomes import ratio

DARKEST_CELL = 205
LONGEST_LABEL = 100
MOST_LABELLED = 120


def confusion_picture(
    confusion: np.ndarray, classes: Sequence[str], title: str = "", zoom: int = 1
) -> bytes:
    """Rows are true classes, shaded by their share of the row. Cells show counts that fit."""
    count = len(classes)
    labels = shown_labels(classes)
    cell = zoom * int(np.clip(320 // count, np.clip(600 // count, 20, 46), 90))
    size, gap = int(np.clip(cell // 2, 12 * zoom, 14 * zoom)), 8 * zoom
    if count <= MOST_LABELLED:
        names = dict(enumerate(_wrapped(labels, size, cell)))
        cell = max(cell, *(name.height + 2 for name in names.values()))
    else:
        cell = max(1, 1400 // count)
        names = {n: lettering(labels[n], size) for n in range(0, count, 10 * -(-3 // cell))}
    widest = max(name.width for name in names.values())
    upright = widest < cell - 6

    side, left = cell * count, (MARGIN if title else 0) + 4 * gap + widest
    below = (
        gap + side + 2 * gap + (max(name.height for name in names.values()) if upright else widest)
    )
    picture = Image.new("L", (left + side + MARGIN, below + 3 * gap + MARGIN))
    ImageDraw.Draw(picture).rectangle((left - 1, gap - 1, left + side, gap + side), drawing.RULE)
    picture.paste(_cells(np.asarray(confusion), cell, zoom), (left, gap))
    for number, name in names.items():
        middle = number * cell + cell // 2
        centre(picture, name, left - gap - name.width // 2, gap + middle)
        name = name if upright else name.rotate(90, expand=True)
        centre(picture, name, left + middle, side + 2 * gap + name.height // 2)
    upwards = lettering("True", 15 * zoom).rotate(90, expand=True)
    centre(picture, upwards, left - widest - 2.7 * gap, gap + side // 2, MUTED)
    centre(picture, lettering("Predicted", 15 * zoom), left + side // 2, below + gap, MUTED)

    captions = ["Counts, shaded by their share of the true class."]
    if labels != [drawing.one_line(name) for name in classes]:
        captions.append("Class numbers are rows of the per-class table.")
    return drawing.png(picture, title, *captions)


def shown_labels(classes: Sequence[str]) -> list[str]:
    """Each class's name; with its number if the name is too long or no installed font has it."""
    if len(classes) > MOST_LABELLED:
        return [str(number + 1) for number in range(len(classes))]
    labels = []
    for number, name in enumerate(classes, start=1):
        shown = drawing.drawable(name[:LONGEST_LABEL])
        whole = shown == drawing.one_line(name)
        labels.append(shown if whole else drawing.one_line(f"class {number} {shown}"))
    return labels


def _wrapped(labels: Sequence[str], size: int, cell: int) -> list[Image.Image]:
    """Large cells have room for several short lines; small ones get one long line."""
    widest = 16 * size if cell >= 4 * size else 24 * size if cell >= 2.5 * size else None
    return [lettering(label, size, widest, "right") for label in labels]


def _cells(confusion: np.ndarray, cell: int, zoom: int) -> Image.Image:
    # The square root keeps the small shares of mistakes visible beside a strong diagonal.
    shares = ratio(confusion, confusion.sum(axis=1, keepdims=True))
    shades = (np.sqrt(shares) * DARKEST_CELL).astype(np.uint8)
    pixels = shades.repeat(cell, axis=0).repeat(cell, axis=1)
    if cell < 20:
        return Image.fromarray(pixels)
    pixels[::cell] = pixels[:, ::cell] = drawing.FAINT
    picture = Image.fromarray(pixels)
    size = int(np.clip(cell // 2.8, 9 * zoom, 17 * zoom))
    masks = {count: lettering(str(count), size) for count in np.unique(confusion).tolist()}
    for row, column in np.argwhere(confusion).tolist():
        mask = masks[confusion[row, column]]
        if mask.width <= cell:
            ink = drawing.PAPER if shades[row, column] > 125 else drawing.INK
            centre(picture, mask, (column + 0.5) * cell, (row + 0.5) * cell, ink)
    return picture
