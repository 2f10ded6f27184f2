class SommelierError(ValueError):
    """A problem that the user can fix. Its message names the cause and the cure."""
