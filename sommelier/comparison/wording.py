"""How counts, numbers and settings are written."""

from pathlib import PurePath

LONGEST_VALUE = 40


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def number(value: float, beside: float = 1.0, sign: str = "") -> str:
    """Format a value to three decimals, or to fewer or more `beside` a score far from 1."""
    size = abs(beside)
    if max(size, abs(value)) >= 1e15 or 0 < size < 1e-11:
        return f"{value:{sign}.3g}"
    decimals = 0 if size >= 1000 else 1 if size >= 100 else 2 if size >= 10 else 3
    while 0 < size < 10 ** (1 - decimals):
        decimals += 1
    return f"{value:{sign if value else ''},.{decimals}f}"


def amount(value: float) -> str:
    """A cost, to two significant digits or in whole numbers."""
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}" if value >= 0.001 else "<0.001"


def printable(text: str) -> str:
    """One line without control characters."""
    return "".join(character if character.isprintable() else " " for character in text)


def settings_text(settings: dict[str, str], *, short: bool = False) -> str:
    """`short` writes lists as typed, data files by name, and long values without their middle."""
    return " ".join(f"{name}={_short(name, v) if short else v}" for name, v in settings.items())


def _short(name: str, value: str) -> str:
    value = PurePath(value).name if name.startswith("data.") and name.endswith("path") else value
    value = value.replace('"', "").replace(", ", ",") if value.startswith("[") else value
    return value if len(value) <= LONGEST_VALUE else f"{value[:10]}...{value[-27:]}"
