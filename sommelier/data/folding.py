"""Treating labels that differ only in case or spacing as one."""

import re
import unicodedata
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

_WHOLE_DECIMAL = re.compile(r"^(-?(?:0|[1-9]\d*))\.0$")


def _respaced(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())


def spelling_key(label: str) -> str:
    """Equal for labels that differ in case or spacing, or as 1 and 1.0 do."""
    return _WHOLE_DECIMAL.sub(r"\1", _respaced(label).casefold())


def spelt_as(names: Mapping[str, str]) -> Callable[[str], str]:
    """A function that gives each key's value for the key in any spelling, and keeps other names."""
    by_key = {spelling_key(old): new for old, new in names.items()}
    return lambda name: by_key.get(spelling_key(name), name)


def unify_spellings(labels: pd.Series) -> pd.Series:
    """Give labels that share a spelling key their commonest spelling."""
    codes, typed = pd.factorize(labels)
    spellings, commonest = typed.tolist(), dict[str, str]()
    for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
        label = spellings[code]
        spellings[code] = commonest.setdefault(spelling_key(label), _respaced(label))
    return pd.Series(pd.array(spellings, "str")[codes], labels.index, name=labels.name)
