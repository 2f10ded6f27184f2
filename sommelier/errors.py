import traceback


class SommelierError(ValueError):
    """A problem that the user can fix. Its message names the cause and the cure."""


def describe(error: Exception) -> str:
    """One message for any error; for an unforeseen one, with where it arose."""
    if isinstance(error, SommelierError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
