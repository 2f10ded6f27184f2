"""The packages that a saved model needs in order to predict."""

import sys
from importlib import metadata

from sommelier.support.user_modules import local_code, versions

_ALWAYS = (
    "cloudpickle filelock mlflow-skinny numpy pandas platformdirs regex scikit-learn scipy "
    "threadpoolctl"
)
_BY_MODULE = {
    "sommelier.encoders.onnx_encoder": "onnxruntime tokenizers",
    "sommelier.encoders.torch_encoder": "safetensors tokenizers torch transformers",
    "sommelier.features.lda": "numba",
    "sommelier.models.svm": "numba",
    "sommelier.models.transformer": "safetensors tokenizers torch transformers",
    "sommelier.prediction.prompted": "openai",
    "sommelier.text.content_words": "nltk numba",
}
"""What else the classes in a module or package of Sommelier need."""
_KNOWN = {"numpy", "pandas", "scipy", "sklearn", "sommelier", *sys.stdlib_module_names}


def modules_of(value: object) -> set[str]:
    """The modules that an object, class or function needs, with those of its base classes."""
    owners = [value, *type(value).__mro__]
    found = {name for each in owners if isinstance(name := getattr(each, "__module__", 0), str)}
    stems = "sommelier.text.base" in found and getattr(value, "stem", None)
    return found | {"nltk"} if stems else found


def pinned_requirements(modules: set[str]) -> list[str]:
    """Pins for these modules and, if some are a user's own, for the libraries that those import."""
    names = set(_ALWAYS.split())
    for own, more in _BY_MODULE.items():
        if any(module.startswith(own) for module in modules):
            names.update(more.split())
    pins = {name: metadata.version(name) for name in names}
    for top in {module.partition(".")[0] for module in modules} - _KNOWN:
        for library in local_code(top).libraries - _KNOWN:
            pins |= versions(library)
    return sorted((f"{name}=={v.partition('+')[0]}" for name, v in pins.items()), key=str.lower)
