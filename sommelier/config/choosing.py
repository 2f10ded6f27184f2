"""Which option of each group a job takes: those that were named, and those that settings imply."""

from collections.abc import Sequence
from dataclasses import dataclass

from sommelier.config.catalogue import GROUPS, Catalogue, as_options
from sommelier.config.presets import Preset
from sommelier.config.settings import Override, Settings
from sommelier.errors import SommelierError

FEATURES_KEY = "_features_"
"""In a model's file: `none` if it reads the texts itself, `auto` if it can pick its features."""
UNNAMED = ["auto"]
"""As the choice of features: leave them to the model, or else take the default."""


@dataclass(frozen=True)
class Chosen:
    choices: dict[str, list[str]]
    settings: Settings
    """As the options' files have them."""
    features_named: bool


def choose(preset: Preset, overrides: Sequence[Override], catalogue: Catalogue) -> Chosen:
    typed = [override for override in overrides if override.key in GROUPS]
    keys = [override.key for override in [*preset.settings, *overrides] if override not in typed]
    named = dict(preset.choices)
    if catalogue.root_is_own:
        named.setdefault("features", catalogue.defaults["features"])
    edits = [o for o in typed if o.key == "features" and (o.adds or o.removes)]
    named |= _named([override for override in typed if override not in edits], catalogue)
    if named.get("features") == UNNAMED and UNNAMED[0] not in catalogue.options("features"):
        del named["features"]

    if "data" not in named and (lacking := _lacking("data", keys, catalogue.compose(named)[1])):
        as_file = named | {"data": ["file"]}
        if _lacking("data", keys, catalogue.compose(as_file)[1]) != lacking:
            named = as_file
    choices, settings = catalogue.compose(named)
    # A search, or a setting that model=auto lacks, is meant for the model of config.yaml.
    auto_by_default = "model" not in named and _own_features(settings) == "auto"
    if auto_by_default and (
        catalogue.root_is_own or settings["tune"] or _lacking("model", keys, settings)
    ):
        named["model"] = catalogue.defaults["model"]
        choices, settings = catalogue.compose(named)

    own_features = _own_features(settings)
    mentioned = {key.split(".")[1] for key in keys if key.startswith("features.")}
    features = list(choices["features"])
    if own_features == "auto" and "features" not in named and mentioned.isdisjoint(features):
        features = []
    if edits:
        features = _edited(features, edits)
        choices, settings = catalogue.compose(named | {"features": features})
    if own_features:
        del settings["model"][FEATURES_KEY]
    features_named = bool(edits or "features" in named or not mentioned.isdisjoint(features))
    if own_features == "none" or not features:
        features, settings["features"] = [str(own_features)], {}
    chosen = {group: list(choices[group]) for group in GROUPS} | {"features": features}
    return Chosen(chosen, settings, features_named)


def _named(overrides: Sequence[Override], catalogue: Catalogue) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for override in overrides:
        if override.removes or override.key in named:
            options = ", ".join(catalogue.options(override.key))
            raise SommelierError(
                f"{override.key} takes exactly one option, so none can be added or removed. Write "
                f"{override.key}=... once, with one of: {options}."
            )
        named[override.key] = as_options(override.value)
    return named


def _edited(features: list[str], edits: Sequence[Override]) -> list[str]:
    """The features after `+features=lda` and `~features=bow`."""
    for edit in edits:
        names = as_options(edit.value)
        rest = [name for name in features if name not in names]
        if edit.removes and (not rest or not set(names) <= set(features)):
            raise SommelierError(
                "~features must name some of the chosen features, and leave one. List those that "
                "you want, as in 'features=[bow,lda]'."
            )
        features = rest if edit.removes else as_options(features + names)
    return features


def _own_features(settings: Settings) -> str | None:
    value = (settings.get("model") or {}).get(FEATURES_KEY)
    if value not in (None, "auto", "none"):
        raise SommelierError(
            f"{FEATURES_KEY} in a model's file cannot be {value}. Use auto or none."
        )
    return value


def _lacking(group: str, keys: Sequence[str], settings: Settings) -> set[str]:
    """Those of the keys that are in this group, and that its chosen option does not have."""
    parts = (key.split(".") for key in keys)
    wanted = {"".join(rest[:1]) for first, *rest in parts if first == group}
    return wanted - set(settings.get(group) or ())
