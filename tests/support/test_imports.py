import sys

from sommelier.support.imports import follow_imports
from tests.programs import write

START = """
import json, shop.prices as prices  # import commented_out
from . import (
    first,  # a comment (with brackets)
    second as other,
)
from .space.deep import *
try: import optional
except ImportError: pass

def later():
    x = 1; from yaml import \\
        safe_load
raise SystemExit("never run")
"""


def test_every_form_of_import_is_followed_without_running_it(workdir, monkeypatch):
    monkeypatch.syspath_prepend(workdir)
    for name in ("__init__", "prices", "second", "unused", "space/deep"):
        write(f"shop/{name}.py", "")
    write("shop/first.py", "from shop import start\nimport numpy.linalg\n")
    write("shop/start.py", START)
    found = follow_imports(["shop.start.Class"], lambda top: top == "shop")
    imported = ["shop", "shop.prices", "shop.first", "shop.second", "shop.space.deep"]
    assert list(found.files) == [*imported, "shop.start"]
    assert found.libraries == {"json", "numpy", "optional", "yaml"}
    assert "shop" not in sys.modules
