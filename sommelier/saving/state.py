"""Fitted objects as a JSON tree, with their arrays, vocabularies and files set aside.

In the tree, a list is a list, and anything else that JSON lacks is an object that says what it is.
"""

import io
import pickle
import re
from dataclasses import dataclass, field
from pathlib import PurePath
from types import ModuleType
from typing import IO, Any

import cloudpickle
import numpy as np
import pandas as pd
from scipy import sparse

from sommelier.errors import SommelierError
from sommelier.saving import kinds
from sommelier.saving.requirements import modules_of

_PLAIN = {type(None), bool, int, float, str}
_SPARSE = {
    each.__name__: each
    for each in (sparse.csr_matrix, sparse.csc_matrix, sparse.csr_array, sparse.csc_array)
}
_LONG = 50


@dataclass
class Parts:
    """What a tree refers to by name."""

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    vocabularies: dict[str, list | dict] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)


class _Pickler(cloudpickle.Pickler):
    """Notes the modules that loading will need, and saves Sommelier's own objects as kinds."""

    def __init__(self, file: IO[bytes], modules: set[str]) -> None:
        super().__init__(file)
        self.modules = modules

    def reducer_override(self, value: Any) -> Any:
        self.modules |= {value.__name__} if isinstance(value, ModuleType) else modules_of(value)
        if kind := kinds.kind_of(value):
            return kinds.restore, (kind, kinds.KINDS[kind].version, kinds.fields_of(value, kind))
        return super().reducer_override(value)


class Encoder:
    def __init__(self) -> None:
        self.parts = Parts()
        self.modules: set[str] = set()
        """Those that loading will import."""
        self._steps: dict[int, tuple[int, Any]] = {}
        """Each step's number by its `id`. Holding the step keeps that id from being reused."""
        self._names = 0

    def encode(self, value: Any, name: str = "") -> Any:
        if type(value) in _PLAIN:
            return value
        if kind := kinds.kind_of(value):
            return self._step(value, kind)
        if isinstance(value, PurePath | np.str_):
            return str(value)
        if isinstance(value, np.generic):
            return {"scalar": value.item(), "type": value.dtype.name}
        if type(value) is np.ndarray and value.dtype != object:
            return {"array": self._aside(self.parts.arrays, name, value)}
        if type(value) is np.ndarray and value.ndim == 1:
            return {"objects": self.encode(value.tolist(), name)}
        if type(value) in _SPARSE.values():
            arrays = self.encode((value.data, value.indices, value.indptr), name)
            return {"sparse": arrays, "type": type(value).__name__, "shape": value.shape}
        if type(value) is bytes:
            return {"file": self._aside(self.parts.files, name, value)}
        if type(value) is pd.DataFrame:
            return {"table": self.encode(value.to_dict("list"), name)}
        if type(value) is tuple:
            return {"tuple": self.encode(list(value), name)}
        if type(value) in (list, dict):
            return self._collection(value, name)
        return self._pickled(value, name)

    def _collection(self, value: Any, name: str) -> Any:
        is_dict = type(value) is dict
        if is_dict and set(map(type, value)) - {str}:
            return {"pairs": self.encode([list(item) for item in value.items()], name)}
        if len(value) > _LONG and set(map(type, value.values() if is_dict else value)) <= _PLAIN:
            return {"vocabulary": self._aside(self.parts.vocabularies, name, value)}
        return {"dict": self._each(value)} if is_dict else [self.encode(v, name) for v in value]

    def _each(self, named: dict[str, Any]) -> dict[str, Any]:
        return {name: self.encode(value, name) for name, value in named.items()}

    def _step(self, value: Any, kind: str) -> dict[str, Any]:
        if id(value) in self._steps:
            return {"same_as": self._steps[id(value)][0]}
        self._steps[id(value)] = (number := len(self._steps)), value
        self.modules |= modules_of(value)
        fields = self._each(kinds.fields_of(value, kind))
        return {"kind": kind, "version": kinds.KINDS[kind].version, "id": number, "state": fields}

    def _pickled(self, value: Any, name: str) -> dict[str, str]:
        try:
            _Pickler(file := io.BytesIO(), self.modules).dump(value)
        except (pickle.PicklingError, TypeError) as error:
            raise SommelierError(
                f"The model cannot be saved: {error}. "
                "Keep open files, locks and generators out of your components' attributes."
            ) from error
        return {"pickle": self._aside(self.parts.files, f"{name}.pkl", file.getvalue())}

    def _aside(self, shelf: dict[str, Any], name: str, value: Any) -> str:
        self._names += 1
        key = f"{self._names}-" + re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII).strip("_")
        shelf[key] = value
        return key


class Decoder:
    def __init__(self, parts: Parts, format: int) -> None:
        self.parts = parts
        self.format = format
        self._steps: dict[int, Any] = {}

    def decode(self, tree: Any) -> Any:
        match tree:
            case list():
                return [self.decode(item) for item in tree]
            case {"kind": kind, "version": version}:
                fields = tree.get("settings", {}) | tree["state"]  # format 2 keeps them apart
                self._steps[tree["id"]] = kinds.restore(kind, version, self._each(fields))
                return self._steps[tree["id"]]
            case {"same_as": number}:
                return self._steps[number]
            case {"scalar": value, "type": name}:
                return np.dtype(name).type(value)
            case {"array": name}:
                return self.parts.arrays[name]
            case {"objects": items}:
                return np.fromiter(self.decode(items), object)
            case {"sparse": arrays, "type": name, "shape": shape}:
                return _SPARSE[name](self.decode(arrays), shape=tuple(shape))
            case {"file": name}:
                return self.parts.files[name]
            case {"table": columns}:
                return pd.DataFrame(self.decode(columns))
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"pairs": pairs}:
                return dict(self.decode(pairs))
            case {"vocabulary": name}:
                return self.parts.vocabularies[name]
            case {"dict": named}:
                return self._each(named)
            case {"pickle": name}:
                return self._unpickled(self.parts.files[name])
        return tree

    def _unpickled(self, content: bytes) -> Any:
        if self.format > 2 or b"sommelier." not in content:
            return pickle.loads(content)
        from sommelier.saving import old_pickles  # late: it imports most kinds

        return old_pickles.upgraded(pickle.loads(content))

    def _each(self, named: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decode(value) for name, value in named.items()}
