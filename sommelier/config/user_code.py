"""Classes from the user's own modules: importing them, noticing edits, saving them by value."""

import ast
import importlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata, util
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType

import cloudpickle

from sommelier.support.digests import digest, file_digest

_KNOWN = {"sommelier", "sklearn", "numpy", "scipy", "pandas", *sys.stdlib_module_names}
_loaded: dict[str, str] = {}


@contextmanager
def importable() -> Iterator[None]:
    """Let `_target_` name modules of the working folder, as it can under `python -m`."""
    folder, registered = str(Path.cwd()), cloudpickle.list_registry_pickle_by_value()
    sys.path.append(folder)
    try:
        yield
    finally:
        sys.path.remove(folder)
        for name in cloudpickle.list_registry_pickle_by_value() - registered:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])


def load(target: str) -> dict[str, str]:
    """Import the code behind a target as it is on disk now, and give its digests and versions."""
    if target.startswith("__main__."):
        return {target: _digest_in_memory(target)}
    if target.partition(".")[0] in _KNOWN:
        return {}
    importlib.invalidate_caches()
    files: dict[str, Path] = {}
    versions: dict[str, str] = {}
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        _follow(target, files, versions, set())
        digests = {name: file_digest(path) for name, path in files.items()}
        edited = any(_loaded.get(name) != value for name, value in digests.items())
        for name in [name for name in files if edited and name in sys.modules]:
            importlib.reload(sys.modules[name])
        resolve_name(target)
    finally:
        sys.dont_write_bytecode = writes_bytecode
    _loaded.update(digests)
    for name in files.keys() & sys.modules.keys():
        cloudpickle.register_pickle_by_value(sys.modules[name])
    return digests | versions


def _digest_in_memory(target: str) -> str:
    """A notebook's class has no file, so it is identified by its pickle, helpers included."""
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        own = name.partition(".")[0] not in {*_KNOWN, "__main__"}
        if file and own and module.__name__ == name and not _is_installed(Path(file)):
            cloudpickle.register_pickle_by_value(module)
    return digest(cloudpickle.dumps(resolve_name(target)).hex())


def _is_installed(path: Path) -> bool:
    folders = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return any(path.is_relative_to(folder) for folder in folders)


def _follow(dotted: str, files: dict[str, Path], versions: dict[str, str], seen: set[str]) -> None:
    """Collect the modules that `dotted` passes through, each after the ones it imports."""
    parts = dotted.split(".")
    for name in (".".join(parts[:end]) for end in range(1, len(parts) + 1)):
        if name in seen:
            continue
        try:
            spec = None if name in _KNOWN else util.find_spec(name)
        except (ImportError, ValueError):
            spec = None
        if spec is None:
            return
        if spec.origin is None:
            continue
        path = Path(spec.origin)
        if _is_installed(path):
            versions |= {owner: metadata.version(owner) for owner in _owners().get(parts[0], [])}
            return
        seen.add(name)
        for imported in _imports(path, spec.parent or "") if path.suffix == ".py" else ():
            _follow(imported, files, versions, seen)
        files[name] = path


def _imports(path: Path, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes(), str(path))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


_owners = cache(metadata.packages_distributions)
