"""The confusion matrix as a picture. Every run draws one, and Pillow does so in less time than
matplotlib takes to import."""

import io
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sommelier.evaluation.outcomes import ratio

PAPER, FAINT, MUTED, INK = 0, 14, 190, 255  # positions on the one colour ramp
RAMP = [(255, 255, 255), (226, 150, 165), (150, 36, 72), (45, 8, 24)]
DARKEST_CELL = 205
MARGIN = 24
LONGEST_LABEL = 36
MOST_LABELLED = 120


def confusion_picture(confusion: np.ndarray, classes: Sequence[str], title: str) -> bytes:
    """Rows are true classes, shaded by their share of the row. Cells show counts that fit."""
    confusion = np.asarray(confusion)
    count = len(classes)
    labelled = count <= MOST_LABELLED
    cell = int(np.clip(720 // count, 20, 130)) if labelled else max(1, 1400 // count)
    size = int(np.clip(cell // 2, 12, 16))
    step = 1 if labelled else 10 * -(-3 // cell)
    names = {
        index: _stamp(_label(classes[index], index) if labelled else str(index + 1), size)
        for index in range(0, count, step)
    }
    widest = max(name.width for name in names.values())
    upright = widest < cell - 6
    headings = [
        _stamp(_drawable_part(title)[:110], 20),
        _stamp("Counts, shaded by their share of the true class.", 13),
    ]
    if not labelled or any(_drawable_part(name) != _one_line(name) for name in classes):
        headings.append(_stamp("Class numbers are rows of the per-class table.", 13))

    side = cell * count
    left = MARGIN + 36 + widest
    top = MARGIN + sum(heading.height + 4 for heading in headings) + 12
    below = top + side + 16 + (size + 4 if upright else widest)
    width = max(left + side, *(MARGIN + heading.width for heading in headings)) + MARGIN
    picture = Image.new("L", (width, below + 20 + MARGIN), PAPER)

    y = MARGIN
    for number, heading in enumerate(headings):
        picture.paste(MUTED if number else INK, (MARGIN, y), heading)
        y += heading.height + 4
    ImageDraw.Draw(picture).rectangle((left - 1, top - 1, left + side, top + side), outline=60)
    picture.paste(_cells(confusion, cell), (left, top))
    for index, name in names.items():
        middle = index * cell + cell // 2
        _centre(picture, name, left - 8 - name.width // 2, top + middle, INK)
        name = name if upright else name.rotate(90, expand=True)
        _centre(picture, name, left + middle, top + side + 8 + name.height // 2, INK)
    _centre(picture, _stamp("True", 15).rotate(90, expand=True), MARGIN + 8, top + side // 2, MUTED)
    _centre(picture, _stamp("Predicted", 15), left + side // 2, below + 10, MUTED)
    return _png(picture)


def _cells(confusion: np.ndarray, cell: int) -> Image.Image:
    # The square root keeps the small shares of mistakes visible beside a strong diagonal.
    shares = ratio(confusion, confusion.sum(axis=1, keepdims=True))
    shades = (np.sqrt(shares) * DARKEST_CELL).astype(np.uint8)
    pixels = shades.repeat(cell, axis=0).repeat(cell, axis=1)
    if cell >= 20:
        pixels[::cell] = pixels[:, ::cell] = FAINT
    picture = Image.fromarray(pixels)
    if cell >= 20:
        size = int(np.clip(cell // 3, 9, 20))
        stamps = {count: _stamp(str(count), size) for count in np.unique(confusion).tolist()}
        for row, column in np.argwhere(confusion).tolist():
            stamp = stamps[confusion[row, column]]
            if stamp.width < cell:
                ink = PAPER if shades[row, column] > 125 else INK
                _centre(picture, stamp, column * cell + cell // 2, row * cell + cell // 2, ink)
    return picture


def _label(name: str, index: int) -> str:
    shown = _drawable_part(name)
    if shown != _one_line(name):
        shown = f"class {index + 1} {shown}".strip()
    half = LONGEST_LABEL // 2
    return shown if len(shown) <= LONGEST_LABEL else f"{shown[:half]}…{shown[1 - half :]}"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _drawable_part(text: str) -> str:
    return "".join(filter(_has_glyph, _one_line(text)))


@cache
def _has_glyph(character: str) -> bool:
    if character.isascii():
        return character.isprintable()
    return _stamp(character, 12).tobytes() != _stamp("\uffff", 12).tobytes()


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """The font that matplotlib ships, found without importing matplotlib."""
    package = find_spec("matplotlib")
    assert package and package.origin
    fonts = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(fonts / "DejaVuSans.ttf", size)


def _stamp(text: str, size: int) -> Image.Image:
    font = _font(size)
    stamp = Image.new("L", (int(font.getlength(text)) + 1, sum(font.getmetrics())))
    ImageDraw.Draw(stamp).text((0, 0), text, fill=255, font=font)
    return stamp


def _centre(picture: Image.Image, stamp: Image.Image, x: int, y: int, ink: int) -> None:
    picture.paste(ink, (x - stamp.width // 2, y - stamp.height // 2), stamp)


def _png(picture: Image.Image) -> bytes:
    stops = np.linspace(0, 255, len(RAMP))
    channels = [np.interp(np.arange(256), stops, channel) for channel in zip(*RAMP, strict=True)]
    picture.putpalette(np.column_stack(channels).astype(np.uint8).tobytes())
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=3)
    return file.getvalue()
