"""Importing the classes that users name as `_target_` from their own modules.

Such code can be edited between two runs of one process, and may be absent where a model is loaded.
So it is digested for the cache, reloaded after an edit, and pickled with its source.
"""

import importlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType

import cloudpickle
import psutil

from sommelier.support.digests import digest, file_digest
from sommelier.support.user_modules import is_installed, local_code, versions

# Sommelier's own digests cover the versions of these.
_BUILT_IN = {"sommelier", "sklearn", "numpy", "scipy", "pandas", *sys.stdlib_module_names}
_imported_digests: dict[Path, str] = {}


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
    if (top := target.partition(".")[0]) in _BUILT_IN:
        return {}
    importlib.invalidate_caches()
    code = local_code(top)
    current = {file: file_digest(file) for files in code.files.values() for file in files}
    edited = any(_was_edited(file, content) for file, content in current.items())
    # Bytecode is trusted for a file of the same size and second, so it could hide an edit.
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        for module in _imported(code.files) if edited else ():
            importlib.reload(module)
        resolve_name(target)
    finally:
        sys.dont_write_bytecode = writes_bytecode
    _imported_digests.update(current)
    for module in _imported(code.files):
        cloudpickle.register_pickle_by_value(module)
    digests = {
        name: digest([current[file] for file in files]) for name, files in code.files.items()
    }
    for library in code.libraries - _BUILT_IN:
        digests |= versions(library)
    return digests


def _imported(tops: Iterable[str]) -> list[ModuleType]:
    """The loaded modules of these packages. Python lists a module after those that it imports."""
    loaded = list(sys.modules.items())
    return [module for top in tops for name, module in loaded if name.partition(".")[0] == top]


def _was_edited(file: Path, current_digest: str) -> bool:
    """Whether a module's file may have changed since it was imported."""
    if file in _imported_digests:
        return _imported_digests[file] != current_digest
    status = file.stat()
    return bool(max(status.st_mtime, status.st_ctime) >= psutil.Process().create_time() - 1)


def _notebook_digest(target: str) -> str:
    """A notebook's class has no file, so it is identified by its pickle, helpers included."""
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        own = name.partition(".")[0] not in {*_BUILT_IN, "__main__"}
        if file and own and module.__name__ == name and not is_installed(Path(file)):
            cloudpickle.register_pickle_by_value(module)
    return digest(cloudpickle.dumps(resolve_name(target)).hex())
