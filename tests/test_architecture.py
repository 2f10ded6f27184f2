import ast
import re
import sys
import tomllib
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).parents[1]
FILES = sorted((ROOT / "sommelier").rglob("*.py"))
LAYERS = (
    "errors support tables text leaks encoders features models tasks prediction evaluation data "
    "wine learners saving tracking comparison config runs api estimators cli"
)


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer(path):
    return path.relative_to(ROOT / "sommelier").parts[0].removesuffix(".py")


def test_imports_point_one_way():
    order = ["__version__", "load_model", *LAYERS.split(), "__init__", "__main__"]
    upward = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in FILES
        for name in imports(path)
        if name.startswith("sommelier.")
        and order.index(name.split(".")[1]) > order.index(layer(path))
    ]
    assert upward == []


def test_the_architecture_page_lists_the_layers_from_the_top():
    listed = re.findall(r"^  (\w+)(?:/|\.py) ", (ROOT / "docs/architecture.md").read_text(), re.M)
    assert listed == LAYERS.split()[::-1]


def test_only_tasks_and_their_statistics_spell_the_ranking_metric():
    assert {layer(path) for path in FILES if "f1_macro" in path.read_text()} <= {
        "tasks",
        "evaluation",
    }


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        each
        for name, own in project["optional-dependencies"].items()
        if name != "dev"
        for each in own
    ]
    declared = {
        re.match(r"[\w-]+", line)[0].replace("-", "_") for line in project["dependencies"] + extras
    }
    providers = metadata.packages_distributions()
    libraries = {name.partition(".")[0] for path in FILES for name in imports(path)}
    undeclared = {
        library
        for library in libraries - sys.stdlib_module_names - declared
        if not declared & {name.lower().replace("-", "_") for name in providers.get(library, [])}
    }
    assert undeclared == set()
