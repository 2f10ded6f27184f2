from sommelier.tasks.metrics import ratio  # noqa: F401
