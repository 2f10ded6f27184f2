"""Finding a saved model. One in a folder needs neither a store nor MLflow."""

import re
from os import PathLike
from pathlib import Path

from sommelier.errors import SommelierError
from sommelier.prediction.model import Model
from sommelier.saving import folder


def load_model(source: str | PathLike[str], tracking_uri: str | None = None) -> Model:
    """The model in a folder, of a run given by its id, or at an MLflow model URI.

    A model with components of your own, or of format 1, runs their code as it loads.
    """
    path = Path(source).expanduser()
    if path.is_dir():
        return folder.read(path)
    run = re.fullmatch(r"runs:/(\w+)/model/?|([0-9a-fA-F]+)", str(source))
    if not run and not re.match(r"[\w-]{2,}:/", str(source)):
        raise SommelierError(
            f"There is no folder {path.absolute()}. Give the folder that `sommelier export` "
            "wrote, a run's id, or an MLflow model URI such as models:/name/1."
        )
    from sommelier.tracking.store import open_store

    store = open_store(tracking_uri, create=False)
    if run:
        return store.run(run[1] or run[2]).model
    return folder.read(store.model_folder(str(source)))
