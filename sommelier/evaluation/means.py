from sommelier.tasks.outcomes import SCORE_PREFIX  # noqa: F401
