"""Following a module's imports through source files, without running any of them."""

import re
import site
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import machinery, metadata, util
from itertools import accumulate
from pathlib import Path

# A pattern, as parsing all of Sommelier's files would slow every run. It errs towards too much.
_STATEMENT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from[ \t]*([\w.]+)[ \t]+)?import\b[ \t]*(\([^)]*|[^;\n]*)", re.MULTILINE
)
_DISTRIBUTIONS = {"PIL": "pillow", "sklearn": "scikit-learn", "yaml": "PyYAML"}


@dataclass
class Imports:
    files: dict[str, Path] = field(default_factory=dict)
    """The modules that were followed, each after those that it imports."""
    libraries: set[str] = field(default_factory=set)
    """The top-level names that were imported, but not followed."""


def follow_imports(
    names: Iterable[str], follows: Callable[[str], bool], skipped: Iterable[str] = ()
) -> Imports:
    """All that these dotted names import, in functions too, within the packages to follow."""
    found, seen, follows = Imports(), set(skipped), cache(follows)

    @cache
    def find(name: str) -> tuple[Path | None, list[Path]]:
        """A module's file, and the folders that hold its submodules."""
        parent, _, last = name.rpartition(".")
        places = locations(name) if not parent else _candidates(find(parent)[1], last)
        files = [place / "__init__.py" if place.is_dir() else place for place in places]
        file = next((file for file in files if file.suffix and file.is_file()), None)
        return file, [place for place in places if place.is_dir()]

    def visit(dotted: str) -> None:
        parts = dotted.split(".")
        if not follows(parts[0]):
            found.libraries.add(parts[0])
            return
        for name in accumulate(parts, "{}.{}".format):
            if name not in seen and (path := find(name)[0]):
                seen.add(name)
                package = name if path.stem == "__init__" else name.rpartition(".")[0]
                for imported in _imported(path, package) if path.suffix == ".py" else ():
                    visit(imported)
                found.files[name] = path

    for name in sorted(filter(None, names)):
        visit(name)
    return found


def locations(top: str) -> list[Path]:
    """The file of a top-level module, or the folders of a package."""
    with suppress(ImportError, ValueError):
        if spec := util.find_spec(top):
            file = [spec.origin] if spec.origin and spec.has_location else []
            return [Path(place) for place in spec.submodule_search_locations or file]
    return []


def is_installed(path: Path) -> bool:
    """Whether a file belongs to Python or to an installed library."""
    folders = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return any(path.is_relative_to(folder) for folder in folders)


@cache
def versions(library: str) -> dict[str, str]:
    """The installed distributions that provide a top-level name, with their versions."""
    with suppress(metadata.PackageNotFoundError):  # spares a slow look through every distribution
        return _version(_DISTRIBUTIONS.get(library, library))
    providers = map(_version, _providers().get(library, []))
    return {name: version for each in providers for name, version in each.items()}


_providers = cache(metadata.packages_distributions)


def _version(distribution: str) -> dict[str, str]:
    about = metadata.metadata(distribution)
    return {about["Name"]: about["Version"]}


def _candidates(folders: list[Path], name: str) -> list[Path]:
    endings = ["", *machinery.all_suffixes()]
    return [folder / f"{name}{ending}" for folder in folders for ending in endings]


def _imported(path: Path, package: str) -> Iterator[str]:
    source = re.sub(r"#.*|\\\n", " ", path.read_text("utf-8", "replace"))
    for origin, members in _STATEMENT.findall(source):
        with suppress(ImportError):  # a relative import that leads nowhere
            module = origin and util.resolve_name(origin, package) + "."
            for name in re.findall(r"(?:^|[(,])\s*(\w[\w.]*|\*)", members):
                yield module + name
