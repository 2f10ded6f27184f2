"""Which option of each group a job takes: those that were named, and those that settings imply."""

from collections.abc import Sequence

from sommelier.config.catalogue import GROUPS, Catalogue, Choices, as_options
from sommelier.config.presets import Preset
from sommelier.config.settings import Override, Settings
from sommelier.errors import SommelierError

FEATURES_KEY = "_features_"
"""In a model's file: `none` if it reads the texts itself, `auto` if it can pick its features."""
UNNAMED = ["auto"]
"""As the choice of features: leave them to the model, or else take the default."""


def choose(
    preset: Preset, overrides: Sequence[Override], catalogue: Catalogue
) -> tuple[Choices, Settings]:
    """Each group's options, and the settings that their files give."""
    typed = [override for override in overrides if override.key in GROUPS]
    edits = [o for o in typed if o.key == "features" and (o.adds or o.removes)]
    keys = [override.key for override in [*preset.settings, *overrides] if override not in typed]
    named = {"features": catalogue.defaults["features"]} if catalogue.root_is_own else {}
    named |= preset.choices | _named([o for o in typed if o not in edits], catalogue)
    if named.get("features") == UNNAMED and UNNAMED[0] not in catalogue.options("features"):
        del named["features"]
    if "data" not in named and _means_file(named, keys, catalogue):
        named["data"] = ["file"]
    if "model" not in named and _means_usual_model(named, keys, catalogue):
        named["model"] = catalogue.defaults["model"]

    choices, settings = catalogue.compose(named)
    features, needs = choices["features"], _features_needed(settings)
    has_settings = any(key.split(".")[:2] == ["features", n] for key in keys for n in features)
    if needs == "auto" and "features" not in named and not has_settings:
        features = []
    if edits:
        features = _edited(features, edits)
        choices, settings = catalogue.compose(named | {"features": features})
    if needs:
        del settings["model"][FEATURES_KEY]
        if needs == "none" or not features:
            choices["features"], settings["features"] = [needs], {}
    return choices, settings


def _means_file(named: Choices, keys: Sequence[str], catalogue: Catalogue) -> bool:
    """Whether a setting is given that only data=file has, such as data.label or target.classes."""
    settings, of_file = catalogue.compose(named)[1], catalogue.settings_of("data", "file")
    return any(_lacking(g, keys, settings) & of_file[g].keys() for g in ("data", "target"))


def _means_usual_model(named: Choices, keys: Sequence[str], catalogue: Catalogue) -> bool:
    """Whether config.yaml's model stays, although the data's option would switch to model=auto.

    It does for a search, for a setting that model=auto lacks, and in the user's own config.yaml.
    """
    settings = catalogue.compose(named)[1]
    reason = catalogue.root_is_own or settings["tune"] or _lacking("model", keys, settings)
    return _features_needed(settings) == "auto" and bool(reason)


def _named(overrides: Sequence[Override], catalogue: Catalogue) -> Choices:
    named: Choices = {}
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


def _features_needed(settings: Settings) -> str | None:
    value = (settings.get("model") or {}).get(FEATURES_KEY)
    if value not in (None, "auto", "none"):
        raise SommelierError(
            f"{FEATURES_KEY} in a model's file cannot be {value}. Use auto or none."
        )
    return value


def _lacking(group: str, keys: Sequence[str], settings: Settings) -> set[str]:
    """The settings of this group that the keys name, but that its chosen option does not have."""
    wanted = {key.split(".")[1] for key in keys if key.startswith(f"{group}.")}
    return wanted - set(settings.get(group) or ())
