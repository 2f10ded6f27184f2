"""Fitting any name or value into MLflow's limits, so that different ones stay different."""

import re
from collections.abc import Mapping

from sommelier.support.digests import digest
from sommelier.tracking.credentials import redact

# The narrowest columns among the databases that MLflow supports.
NAME_LIMIT = 240
VALUE_LIMIT = 6000


def fit(text: object, limit: int = VALUE_LIMIT) -> str:
    storable = redact(str(text)).replace("\0", "\\0").encode(errors="backslashreplace").decode()
    if len(storable) <= limit:
        return storable
    return f"{storable[: limit - 10]}… {digest(storable)[:8]}"


def key(name: str) -> str:
    plain = re.sub(r"[^\w.\- ]|^\.", "_", redact(name))
    if plain == name and 0 < len(name) <= NAME_LIMIT:
        return name
    return f"{plain[: NAME_LIMIT - 7]}_{digest(name)[:6]}"


def fit_all(values: Mapping[str, object]) -> dict[str, str]:
    return {key(name): fit(value) for name, value in values.items()}


def folder(name: str) -> str:
    words = re.findall(r"[a-z0-9]+", name.lower())
    return "-".join([*words, ""])[:40] + digest(name)[:6]
