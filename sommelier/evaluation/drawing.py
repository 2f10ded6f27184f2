"""A labelled heat map, drawn with Pillow in less time than a plotting library takes to import."""

import io
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from anyascii import anyascii
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

# Pictures are drawn in shades from 0 to 255, which RAMP turns into colours.
PAPER, RULE, MUTED, INK = 0, 60, 190, 255
RAMP = [(255, 255, 255), (226, 150, 165), (150, 36, 72), (45, 8, 24)]
MARGIN, GAP, LINE = 24, 8, 16
LONGEST_TEXT = 100
FONT_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts", "C:/Windows/Fonts"),
)


def cells(shares: np.ndarray, size: tuple[int, int], texts: Mapping = {}) -> Image.Image:
    """Cells of a width and height, shaded from 0 to 1, with the `texts[row, column]` that fit."""
    width, height = size
    shades = (205 * shares).astype(np.uint8)
    picture = Image.fromarray(shades.repeat(height, axis=0).repeat(width, axis=1))
    masks = {text: _lettering(text, np.clip(height // 3, 10, 16)) for text in set(texts.values())}
    for (row, column), text in texts.items():
        if masks[text].width <= width:
            ink = PAPER if shades[row, column] > 125 else INK
            _centre(picture, masks[text], (column + 0.5) * width, (row + 0.5) * height, ink)
    return picture


def with_axes(
    plot: Image.Image, x: Mapping[float, str], y: Mapping[float, str], x_title: str, y_title: str
) -> Image.Image:
    """The plot in a frame. Ticks are placed from 0 to 1, from the left and from the top."""
    across, down = _ticks(x, plot.width), _ticks(y, plot.height)
    if max(mask.width for mask in across.values()) + GAP > plot.width / len(across):
        across = {at: mask.rotate(90, expand=True) for at, mask in across.items()}
    left = MARGIN + LINE + 2 * GAP + max(mask.width for mask in down.values())
    below = plot.height + 3 * GAP + max(mask.height for mask in across.values())
    picture = Image.new("L", (left + plot.width + 2 * MARGIN, below + LINE + MARGIN))
    ImageDraw.Draw(picture).rectangle(
        (left - 1, GAP - 1, left + plot.width, GAP + plot.height), RULE
    )
    picture.paste(plot, (left, GAP))
    for at, mask in across.items():
        _centre(picture, mask, left + at, plot.height + 2 * GAP + mask.height / 2)
    for at, mask in down.items():
        _centre(picture, mask, left - GAP - mask.width / 2, GAP + at)
    _centre(picture, _lettering(x_title, 15), left + plot.width / 2, below + GAP, MUTED)
    upwards = _lettering(y_title, 15).rotate(90, expand=True)
    _centre(picture, upwards, MARGIN, GAP + plot.height / 2, MUTED)
    return picture


def png(picture: Image.Image, *heading: str) -> bytes:
    """The picture in colour, under a title and its captions. They are also in the file as text."""
    masks = [_lettering(line, 13 if number else 20) for number, line in enumerate(heading)]
    tops = np.cumsum([MARGIN, *(mask.height + 4 for mask in masks)]).tolist()
    width = max([picture.width, *(mask.width + 2 * MARGIN for mask in masks)])
    page = Image.new("L", (width, tops[-1] + picture.height))
    page.paste(picture, (0, tops[-1]))
    for number, mask in enumerate(masks):
        page.paste(MUTED if number else INK, (MARGIN, tops[number]), mask)
    stops = np.linspace(0, 255, len(RAMP))
    channels = [np.interp(np.arange(256), stops, channel) for channel in zip(*RAMP, strict=True)]
    page.putpalette(np.column_stack(channels).astype(np.uint8).tobytes())
    file, info = io.BytesIO(), PngImagePlugin.PngInfo()
    info.add_text("Description", "\n".join(heading))
    page.save(file, "PNG", compress_level=3, pnginfo=info)
    return file.getvalue()


@cache
def font_for(text: str) -> Path | None:
    """An installed font that has every character of the text, if there is one."""
    return next((path for path in _installed_fonts() if all(_has(path, c) for c in text)), None)


def _lettering(text: str, size: int) -> Image.Image:
    """One line as a mask. Text that no installed font has is spelt in Latin letters."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())[:LONGEST_TEXT]
    path = None if text.isascii() else font_for(text)
    text, font = text if path else anyascii(text), _font(path, int(size))
    mask = Image.new("L", (int(font.getlength(text)) + 2, round(1.3 * size)))
    ImageDraw.Draw(mask).text((0, size), text, 255, font, anchor="ls")
    return mask


def _ticks(labels: Mapping[float, str], length: int) -> dict[float, Image.Image]:
    """As many of the labels as there is room for, by their place in pixels."""
    shown = list(labels.items())[:: math.ceil(len(labels) * LINE / length)]
    return {at * length: _lettering(label, 13) for at, label in shown}


def _centre(picture: Image.Image, mask: Image.Image, x: float, y: float, ink: int = INK) -> None:
    picture.paste(ink, (int(x - mask.width / 2), int(y - mask.height / 2)), mask)


@cache
def _installed_fonts() -> list[Path]:
    """Plain sans-serif faces come first. macOS's LastResort has a box for every character."""
    folders = (Path(folder).expanduser() for folder in FONT_FOLDERS)
    found = (path for each in folders for path in each.rglob("*.[ot]t[fc]"))
    plain = (path for path in found if "LastResort" not in path.name)
    return sorted(plain, key=lambda path: ("sans" not in path.name.lower(), len(path.name), path))


@cache
def _has(path: Path, character: str) -> bool:
    try:
        font = _font(path, 12)
        return character == " " or bytes(font.getmask(character)) != bytes(font.getmask("\uffff"))
    except OSError:  # a damaged font, or one of bitmaps in another size
        return False


@cache
def _font(path: Path | None, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.truetype(path, size) if path else ImageFont.load_default(size)
