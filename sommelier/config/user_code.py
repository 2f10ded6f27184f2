"""Importing the classes that users name as `_target_` from their own modules.

Such code can be edited between two runs of one process, and may be absent where a model is loaded.
So it is digested for the cache, reloaded after an edit, and pickled with its source.
"""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType

import cloudpickle
import psutil

from sommelier.support.digests import digest, file_digest
from sommelier.support.imports import follow_imports, is_installed, locations, versions

# Sommelier's own digests cover the versions of these.
_BUILT_IN = {"sommelier", "sklearn", "numpy", "scipy", "pandas", *sys.stdlib_module_names}
_imported_digests: dict[str, str] = {}


@contextmanager
def importable() -> Iterator[None]:
    """Within the block, modules of the working folder can be imported and pickled by value."""
    folder, registered = str(Path.cwd()), cloudpickle.list_registry_pickle_by_value()
    sys.path.append(folder)
    try:
        yield
    finally:
        # The last entry: the caller may have the same folder further up.
        if places := [index for index, entry in enumerate(sys.path) if entry == folder]:
            del sys.path[places[-1]]
        for name in cloudpickle.list_registry_pickle_by_value() - registered:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])


def load(target: str) -> dict[str, str]:
    """Import a target as it is on disk now. Returns its files' digests and libraries' versions."""
    if target.startswith("__main__."):
        return {target: _notebook_digest(target)}
    if target.partition(".")[0] in _BUILT_IN:
        return {}
    importlib.invalidate_caches()
    found = follow_imports([target], _is_own)
    digests = {name: file_digest(path) for name, path in found.files.items()}
    imported = [name for name in found.files if name in sys.modules]
    edited = any(_was_edited(name, found.files[name], digests[name]) for name in imported)
    # Bytecode is trusted for a file of the same size and second, so it could hide an edit.
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        for name in imported if edited else ():
            importlib.reload(sys.modules[name])
        resolve_name(target)
    finally:
        sys.dont_write_bytecode = writes_bytecode
    _imported_digests.update(digests)
    for name in found.files.keys() & sys.modules.keys():
        cloudpickle.register_pickle_by_value(sys.modules[name])
    for library in found.libraries - _BUILT_IN:
        digests |= versions(library)
    return digests


def _is_own(top: str) -> bool:
    return top not in _BUILT_IN and any(not is_installed(place) for place in locations(top))


def _was_edited(name: str, path: Path, current_digest: str) -> bool:
    """Whether a module's file may have changed since it was imported."""
    if name in _imported_digests:
        return _imported_digests[name] != current_digest
    status = path.stat()
    return bool(max(status.st_mtime, status.st_ctime) >= psutil.Process().create_time() - 1)


def _notebook_digest(target: str) -> str:
    """A notebook's class has no file, so it is identified by its pickle, helpers included."""
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        own = name.partition(".")[0] not in {*_BUILT_IN, "__main__"}
        if file and own and module.__name__ == name and not is_installed(Path(file)):
            cloudpickle.register_pickle_by_value(module)
    return digest(cloudpickle.dumps(resolve_name(target)).hex())
