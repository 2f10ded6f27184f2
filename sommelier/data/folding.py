"""Treating labels that differ only in case or spacing as one."""

import re
import unicodedata

import numpy as np
import pandas as pd

_WHOLE_DECIMAL = re.compile(r"^(-?(?:0|[1-9]\d*))\.0$")


def _respaced(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())


def spelling_key(label: str) -> str:
    """Equal for labels that differ in case or spacing, or as 1 and 1.0 do."""
    return _WHOLE_DECIMAL.sub(r"\1", _respaced(label).casefold())


def unify_spellings(labels: pd.Series) -> pd.Series:
    """Give labels that share a spelling key their commonest spelling."""
    codes, typed = pd.factorize(labels)
    spellings, commonest = typed.tolist(), dict[str, str]()
    for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
        label = spellings[code]
        spellings[code] = commonest.setdefault(spelling_key(label), _respaced(label))
    return pd.Series(pd.array(spellings, "str")[codes], labels.index, name=labels.name)
