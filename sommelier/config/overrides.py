"""Hydra's override grammar, widened so that paths and names work as people type them."""

import os
import re
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from sommelier.errors import SommelierError

FREE_TEXT = {"name", "note", "tracking.uri", "tracking.experiment"}
CELL_VALUES = ("filter.keep.", "filter.drop.", "target.order", "target.names", "target.mask_terms")
"""Settings whose values are a table's text, where 1.10 is not 1.1."""

_QUOTED = r"""(?<!\w)(?:"[^"]*"|'[^']*')"""
_OVERRIDE = re.compile(r"(?P<prefix>~|\+{0,2})(?P<key>[^=]+)(=(?P<text>.*))?", re.DOTALL)


@dataclass(frozen=True)
class Override:
    key: str
    value: Any
    adds: bool = False
    removes: bool = False


def parse(argument: str) -> list[Override]:
    """One override per value that the argument sweeps over."""
    match = _OVERRIDE.fullmatch(argument)
    if not match or (match["text"] is None and match["prefix"] != "~"):
        raise SommelierError(
            f'"{argument}" is neither a command nor a setting. The commands are compare, ui, '
            "predict and cache; a setting looks like features=lda, with no spaces around the "
            "sign. Put a value with spaces in quotes."
        )
    key, prefix = match["key"].strip(), match["prefix"]
    values = _values(key, match["text"] or "")
    return [Override(key, value, prefix.startswith("+"), prefix == "~") for value in values]


def literal(text: str) -> str:
    """Text that OmegaConf will not read as an interpolation."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def _values(key: str, text: str) -> list[Any]:
    if key in FREE_TEXT:
        return [None if text in {"", "null"} else _unquoted(text)]
    if key.startswith(CELL_VALUES) and text != "null":
        return [_cells(part) for part in _split(text)]
    if key.endswith("path") and os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111
        return [literal(text)]
    try:
        parsed = OverridesParser.create().parse_override(f"key={text}")
        if parsed.is_discrete_sweep():
            return list(parsed.sweep_iterator(transformer=parsed._convert_value))
        if not parsed.is_sweep_override():
            return [parsed.value()]
    except HydraException:
        pass
    parts = _split(text)
    if len(parts) > 1 and all(parts):
        return [value for part in parts for value in _values(key, part)]
    if text.startswith("[") and text.endswith("]"):
        return [[value for part in _split(text[1:-1]) for value in _values(key, part)]]
    return [literal(text)]


def _cells(text: str) -> str | list[str]:
    if text.startswith("[") and text.endswith("]"):
        return [_unquoted(part) for part in _split(text[1:-1]) if part]
    return _unquoted(text)


def _unquoted(text: str) -> str:
    return literal(text[1:-1] if re.fullmatch(_QUOTED, text) else text)


def _split(text: str) -> list[str]:
    """The parts between commas that no bracket or quote encloses."""
    parts, depth = [""], 0
    for piece in re.findall(f"{_QUOTED}|.", text, re.DOTALL):
        depth += (piece in "([{") - (piece in ")]}")
        if piece == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts]
