"""What to tell a user who typed a setting that no job has."""

from collections.abc import Sequence

from sommelier.config.catalogue import GROUPS, PRESETS, Catalogue, Choices, packaged_target
from sommelier.config.settings import Override, Settings, apply, leaves, searchable_blocks, select
from sommelier.errors import suggestion


def options_with(key: str, catalogue: Catalogue) -> list[str]:
    """The options that have this setting, the default first."""
    group, *path = key.split(".")
    if group not in GROUPS:
        return []
    if "search" in path[:-1]:
        key = key.replace(".search.", ".", 1)
    options = dict.fromkeys([*catalogue.defaults[group], *catalogue.options(group)])
    return [
        f"{group}={option}"
        for option in options
        if group != "features" or [option] == path[:1]
        if apply(Override(key, None), catalogue.settings_of(group, option))
    ]


def unknown_setting(
    key: str, jobs: Sequence[tuple[Choices, Settings]], catalogue: Catalogue
) -> str:
    """The cause and the cure, given each job's choices and settings."""
    blocks = {k: v for _, settings in jobs for k, v in searchable_blocks(settings).items()}
    parent, _, last = key.rpartition(".")
    if parent in blocks and last == "search":
        parent = key
    searched = parent.endswith(".search") and parent.removesuffix(".search") in blocks
    if searched and not any(settings["tune"] for _, settings in jobs):
        return f"{key} counts only in a search. Add tune=grid or tune=random."
    if key.startswith("features.") and all(choices["features"] == ["none"] for choices, _ in jobs):
        return f"This model reads the texts itself and uses no features. Leave {key} out."
    if parent == "blocks.weights":
        return f"{key} weights features that this command does not select. Add {last} to features."
    parent = parent.removesuffix(".search") if searched else parent
    can_add = any(_may_take_more(parent, *job, catalogue) for job in jobs)
    add = f" If the chosen class takes {last}, write +{key}=..." if can_add else ""
    if others := options_with(key, catalogue):
        chosen = {f"{g}={o}" for choices, _ in jobs for g in choices for o in choices[g]}
        if chosen.intersection(others):
            return f"The preset lists all settings of {parent}, without {last}. Write +{key}=..."
        return (
            f"{key} is a setting of {' and '.join(others)}, which this command does not select. "
            f"Add {others[0]}, or leave the setting out.{add}"
        )

    known = {name for _, settings in jobs for name, _ in leaves(settings) if "_target_" not in name}
    beside = {name.removeprefix(f"{parent}.") for name in known if name.startswith(f"{parent}.")}
    if parent == "features":
        example = next((name for name in blocks if name != "model"), "features.bow")
        cure = f"A setting belongs to one extractor, as in {example}.SETTING=..."
        cure += f" They have: {', '.join(sorted(beside))}." if beside else ""
    elif parent and (beside or parent in blocks):
        cure = f"{parent} has: {', '.join(sorted(beside)) or 'no settings'}.{add}"
    else:
        cure = f"The top level has: {', '.join(sorted({*jobs[0][1], PRESETS}))}."
    if parent == "data":  # a setting of data=file selects it
        known |= {f"data.{name}" for name in catalogue.settings_of("data", "file")["data"]}
    return f'There is no setting "{key}".{suggestion(key, {*known, *GROUPS, PRESETS})} {cure}'


def _may_take_more(block: str, choices: Choices, settings: Settings, catalogue: Catalogue) -> bool:
    """A packaged file lists all settings of a Sommelier class. Other files may leave some out."""
    group, _, extractor = block.partition(".")
    if group not in ("text", "features", "model") or not select(settings, f"{block}._target_"):
        return False
    option = extractor or choices[group][0]
    packaged = packaged_target(group, option) or ""
    return not (packaged.startswith("sommelier.") and catalogue.is_packaged(group, option))
