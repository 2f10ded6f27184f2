"""docs/python.md gives every public name, with its true parameters and defaults."""

import inspect
from pathlib import Path

import sommelier
from sommelier import features
from sommelier.prediction.model import Model

PAGE = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")


def as_documented(function):
    parameters = [
        name if each.default is each.empty else f"{name}={each.default!r}"
        for name, each in inspect.signature(function).parameters.items()
        if name != "self"
    ]
    return f"`{function.__name__}({', '.join(parameters)})`"


def test_every_public_function_and_class_has_its_signature():
    public = [getattr(home, name) for home in (sommelier, features) for name in home.__all__]
    public.remove(sommelier.SommelierError)
    public += [Model.predict, Model.predict_proba, Model.answers, Model.threshold]
    assert [text for text in map(as_documented, public) if text not in PAGE] == []
