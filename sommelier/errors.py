import difflib
import traceback
from collections.abc import Collection, Sequence


class SommelierError(ValueError):
    """A problem that the user can fix. Its message names the cause and the cure."""


def describe(error: Exception) -> str:
    """One message for any error; for an unforeseen one, with where it arose."""
    if isinstance(error, SommelierError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"


def suggestion(typed: str, known: Collection[str]) -> str:
    by_lower_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(typed.lower(), by_lower_case, n=1, cutoff=0.75)
    return f" Did you mean {by_lower_case[close[0]]}?" if close else ""


def first_few(names: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and 3 more"."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
