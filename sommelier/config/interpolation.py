"""`${...}` in settings: OmegaConf's, with Hydra's `${now:...}` and `${hydra:...}`.

Hydra registers those two for the whole process, which may be the caller's. Here they are
rewritten instead.
"""

import re
from datetime import datetime
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from sommelier.config.settings import Settings, leaves, map_texts
from sommelier.errors import SommelierError


def literal(text: str) -> str:
    """Text that OmegaConf will not read as an interpolation."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def resolved(settings: Settings, now: datetime, hydra: Settings) -> Settings:
    """The settings with every interpolation filled in. `hydra` is what `${hydra:...}` reads."""
    if not re.search(r"\$\{|\?\?\?", repr(settings)):
        return settings

    def rewritten(text: str) -> str:
        text = re.sub(r"(?<!\\)\$\{now:([^}]*)\}", lambda m: now.strftime(m[1].strip("'\"")), text)
        return re.sub(r"(?<!\\)\$\{hydra:", "${hydra.", text)

    try:
        config = OmegaConf.create(map_texts(settings, rewritten) | {"hydra": hydra})
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except MissingMandatoryValue as error:
        raise SommelierError(f"{error.full_key} has no value. Set it.") from None
    except OmegaConfBaseException as error:
        cause = str(error).splitlines()[0]
        names = ", ".join(key for key, _ in leaves(hydra) if ".choices." not in key)
        offer = f" ${{hydra:...}} has {names} and runtime.choices.GROUP." * ("'hydra." in cause)
        raise SommelierError(
            f"{error.full_key} cannot be filled in: {cause}.{offer} "
            "Correct it, or write \\${ for plain text."
        ) from None
    return {key: values[key] for key in settings}
