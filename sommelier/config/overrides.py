"""Command-line overrides. Hydra parses them, once the words that it cannot read are quoted."""

import os
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override as Parsed
from hydra.core.override_parser.types import Quote, QuotedString, ValueType
from hydra.errors import HydraException

from sommelier.config.hydra_internals import swept_values
from sommelier.config.settings import LABEL_MAPPINGS, Override, literal
from sommelier.errors import SommelierError

MAX_JOBS = 10_000
FREE_TEXT = {"name", "note", "tracking.uri", "tracking.experiment"}
CELL_VALUES = (
    "filter.keep.",
    "filter.drop.",
    "target.order",
    "target.names",
    "target.mask_terms",
    *LABEL_MAPPINGS,
)
"""Settings whose values are a table's text, where 1.10 is not 1.1."""

_OVERRIDE = re.compile(r"(?P<prefix>~|\+{0,2})(?P<key>[^=]+)(=(?P<text>.*))?", re.DOTALL)
_QUOTED = r""""[^"]*"|'[^']*'"""
_ITEM = re.compile(rf"(?:{_QUOTED}|(?![\s\[])(?:\(.*?\)|\[.*?\]|\{{.*?\}}|[^\[\],])+)")
"""One item of a list or a sweep. Commas inside its own brackets belong to it."""
_BRACED = rf"\{{((?:{_QUOTED}|[^{{}}])*)\}}"
_NAME = rf"(?:{_QUOTED}|[^:,]+?)"
_PAIR = rf"\s*({_NAME})\s*:\s*({_QUOTED}|.*?)\s*(?:,(?=\s*{_NAME}\s*:)|,?\s*$)"
"""A comma ends a value only before the next name and its colon."""


def parse(argument: str, options: Callable[[str], Iterable[str]] = lambda _: ()) -> list[Override]:
    """One override per value that the argument sweeps over. `glob()` picks from `options(key)`."""
    match = _OVERRIDE.fullmatch(argument)
    if not match or (match["text"] is None and match["prefix"] != "~"):
        raise SommelierError(
            f'"{argument}" is neither a command nor a setting. The commands are compare, ui, '
            "predict, evaluate, export, cache and gc; a setting looks like features=lda, with "
            "no spaces around the sign. Put a value with spaces in quotes."
        )
    key, prefix = match["key"].strip(), match["prefix"]
    if not (values := _values(key, match["text"] or "", options)):
        raise SommelierError(
            f"{argument} gives no values. A range must not be empty, and glob() must match "
            "options of a group, as in model=glob(*)."
        )
    return [Override(key, value, prefix.startswith("+"), prefix == "~") for value in values]


def _values(key: str, text: str, options: Callable[[str], Iterable[str]]) -> list[Any]:
    is_prose = key == "model.instructions" and not re.fullmatch(f"(?:(?:{_QUOTED}),?)+", text)
    if key in FREE_TEXT or is_prose:
        return [None if text in {"", "null"} else _plain(_unquoted(text))]
    if key.endswith("path") and os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111
        return [literal(text)]
    if key in LABEL_MAPPINGS and text.startswith("{"):
        return [_mapping(key, inner) for inner in re.findall(_BRACED, text)] or [_plain(text)]
    if key.startswith(CELL_VALUES) and text != "null":
        parsed = _parsed(_ITEM.sub(lambda item: _quoted(item[0]), text))
    else:
        parsed = _parsed(text) or _parsed(
            _ITEM.sub(lambda item: item[0] if _parsed(item[0]) else _quoted(item[0]), text)
        )
    if parsed is None:
        return [_plain(text)]
    if parsed.is_interval_sweep():
        raise SommelierError(
            f"{key}={text} cannot be swept, as an interval has no list of values. List them, use "
            "range(), or search between two decimals, as in tune=random 'model.search.C=[0.1,10]'."
        )
    if parsed.value_type == ValueType.GLOB_CHOICE_SWEEP:
        glob: Any = parsed.value()
        return list(glob.filter(list(options(key))))
    if parsed.is_sweep_override():
        return list(islice(swept_values(parsed), MAX_JOBS + 1))
    return [parsed.value()]


def _mapping(key: str, text: str) -> dict[str, str]:
    """Labels and their texts. Hydra allows no accents, brackets or quotes in a mapping's keys."""
    if re.sub(_PAIR, "", text, flags=re.DOTALL).strip():
        raise SommelierError(f"{key}={{{text}}} lacks a colon. Write it as {{name: text, ...}}.")
    pairs = re.findall(_PAIR, text, re.DOTALL)
    return {_unquoted(name): _plain(_unquoted(value)) for name, value in pairs}


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


def _parsed(text: str) -> Parsed | None:
    try:
        return OverridesParser.create().parse_override(f"key={text}")
    except HydraException:
        return None


def _quoted(item: str) -> str:
    if re.fullmatch(_QUOTED, item):
        return item
    return QuotedString(_plain(item.strip()), Quote.single).with_quotes()


def _plain(text: str) -> str:
    """Text in which `${` starts an interpolation only before a name, so "${5}" stays as typed."""
    return re.sub(r"\\*\$\{(?![^\W\d]|\.)", lambda found: literal(found[0]), text)
