"""Saved models rely on these outputs. To change one, add a version of the step in saving/kinds.py.

Sommelier 0.1 made them, but for `punctuation`, which it did not have.
"""

import json
import os
from itertools import pairwise
from pathlib import Path

import pytest

from sommelier.saving import kinds

PINNED = json.loads(Path(__file__).with_name("step_outputs.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("step", PINNED["steps"], ids=lambda step: step["kind"])
def test_a_version_of_a_step_keeps_its_outputs(step):
    if step["kind"] == "content_words" and "NLTK_DATA" not in os.environ:
        pytest.skip("needs NLTK's data")
    fitted = kinds.restore(step["kind"], step["version"], step["settings"]).fit([])
    made = fitted.transform(PINNED["texts"])
    if step["kind"] != "mask":
        made = [" ".join(made.words[i] for i in made.ids[a:b]) for a, b in pairwise(made.offsets)]
    assert made == step["outputs"]
