"""All that knows format 1, whose configs name classes by module and whose models are pickles."""

_MOVED = {
    "sommelier.data.sources.auto": "sommelier.wine.sources.auto",
    "sommelier.data.sources.winemag": "sommelier.wine.sources.winemag",
    "sommelier.data.sources.Demo": "sommelier.wine.sources.Demo",
    "sommelier.data.sources.WineReviews": "sommelier.wine.sources.WineReviews",
    "sommelier.data.targets.Color": "sommelier.wine.targets.Color",
    "sommelier.data.targets.Country": "sommelier.wine.targets.Country",
    "sommelier.data.targets.Price": "sommelier.wine.targets.Price",
    "sommelier.data.targets.Score": "sommelier.wine.targets.Score",
    "sommelier.data.targets.Variety": "sommelier.wine.targets.Variety",
    "sommelier.tuning.GridSearch": "sommelier.learners.search.GridSearch",
    "sommelier.tuning.RandomSearch": "sommelier.learners.search.RandomSearch",
}


def current_name(target: str) -> str:
    """Where the class or function that a config's `_target_` names lives now."""
    return _MOVED.get(target, target)
