"""Text and colour for the pictures that every run draws.

They are drawn with Pillow, which takes less time than matplotlib takes to import.
"""

import io
from bisect import bisect
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

PAPER, FAINT, RULE, MUTED, INK = 0, 14, 60, 190, 255  # positions on the one colour ramp
RAMP = [(255, 255, 255), (226, 150, 165), (150, 36, 72), (45, 8, 24)]
MARGIN = 24


@cache
def font_for(text: str) -> str | None:
    """A font file with every character of the text: matplotlib's DejaVu, or an installed one."""
    package = find_spec("matplotlib")
    assert package and package.origin
    shipped = str(Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf")
    if text.isascii() or _covers(shipped, text):
        return shipped
    return next((path for path in _installed_fonts() if _covers(path, text)), None)


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def drawable(text: str) -> str:
    """The text on one line; if no font has all of it, the part that the usual font has."""
    text = one_line(text)
    return text if font_for(text) else "".join(c for c in text if font_for(c) == font_for(""))


def lettering(text: str, size: int, widest: int | None = None, align: str = "left") -> Image.Image:
    """Drawable text as a mask, wrapped to a width."""
    font = _font(font_for(text), size)
    lines = []
    while widest and font.getlength(text) > widest:
        end = max(
            1, bisect(range(len(text)), float(widest), key=lambda n: font.getlength(text[: n + 1]))
        )
        after_word = max(text.rfind(mark, 0, end) + 1 for mark in " _-/")
        end = after_word if after_word > end // 2 else end
        lines.append(text[:end].strip())
        text = text[end:].strip()
    lines += [text] if text or not lines else []
    lengths, leading = [font.getlength(line) for line in lines], round(1.25 * size)
    mask = Image.new("L", (int(max(lengths)) + 2, leading * len(lines) + 2))
    for number, (line, length) in enumerate(zip(lines, lengths, strict=True)):
        x = {"left": 0, "centre": 0.5, "right": 1}[align] * (max(lengths) - length)
        ImageDraw.Draw(mask).text((x, leading * number + size), line, 255, font, anchor="ls")
    return mask


def centre(picture: Image.Image, mask: Image.Image, x: float, y: float, ink: int = INK) -> None:
    picture.paste(ink, (int(x) - mask.width // 2, int(y) - mask.height // 2), mask)


def png(picture: Image.Image, title: str = "", *captions: str) -> bytes:
    """The picture in colour, under its title and captions if it has a title."""
    if title:
        room = max(picture.width, 640) - 2 * MARGIN
        masks = [lettering(drawable(title)[:200], 20, room)]
        masks += [lettering(caption, 13, room) for caption in captions]
        top = MARGIN + sum(mask.height + 4 for mask in masks)
        page = Image.new("L", (room + 2 * MARGIN, top + picture.height), PAPER)
        page.paste(picture, (0, top))
        for number, mask in reversed(list(enumerate(masks))):
            top -= mask.height + 4
            page.paste(MUTED if number else INK, (MARGIN, top), mask)
        picture = page
    stops = np.linspace(0, 255, len(RAMP))
    channels = [np.interp(np.arange(256), stops, channel) for channel in zip(*RAMP, strict=True)]
    picture.putpalette(np.column_stack(channels).astype(np.uint8).tobytes())
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=3)
    return file.getvalue()


@cache
def _installed_fonts() -> list[str]:
    """Plain sans-serif faces first."""
    from matplotlib.font_manager import findSystemFonts

    def order(path: str) -> tuple[bool, bool, str]:
        name = Path(path).name.lower()
        return any(style in name for style in ("bold", "ital", "obl")), "sans" not in name, name

    return sorted((path for path in findSystemFonts() if "LastResort" not in path), key=order)


def _covers(path: str, text: str) -> bool:
    return all(_has_glyph(path, character) for character in text)


@cache
def _has_glyph(path: str, character: str) -> bool:
    try:
        font = _font(path, 12)
        return character == " " or bytes(font.getmask(character)) != bytes(font.getmask("\uffff"))
    except OSError:  # a damaged font, or one of bitmaps in another size
        return False


@cache
def _font(path: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size)
