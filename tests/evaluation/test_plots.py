import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sommelier.evaluation.confusion_plot import confusion_picture
from sommelier.evaluation.trials_plot import trials_picture

pytestmark = pytest.mark.filterwarnings("error")
AWKWARD = [r"$\broken{$", "日本語", "हिन्दी", "two\nlines", "x" * 500, ""]


def brightness(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("L"), dtype=int)


@pytest.mark.parametrize("count", [2, 6, 77, 1000])
def test_a_cell_is_drawn_at_its_true_row_and_predicted_column(count):
    classes = [*AWKWARD, *map(str, range(count))][:count]
    confusion = np.eye(count, dtype=int) * 40
    before = brightness(confusion_picture(confusion, classes, "$ title $"))
    confusion[-1] = np.roll(confusion[-1], 1)
    change = brightness(confusion_picture(confusion, classes, "$ title $")) - before
    darker, lighter = (np.argwhere(side > 100).mean(axis=0) for side in (-change, change))
    assert darker[0] == pytest.approx(lighter[0], abs=3)
    assert darker[1] < lighter[1]
    assert max(before.shape) < 2200


def test_labels_that_the_font_lacks_become_class_numbers():
    def picture(first, second):
        return brightness(confusion_picture(np.eye(2, dtype=int), [first, second], ""))[-200:, :400]

    assert (picture("赤", "白") == picture("class 1", "白")).all()
    assert not np.array_equal(picture("красное", "白"), picture("class 1", "白"))


@pytest.mark.parametrize(
    "settings",
    [
        {"C": [0.1, 1, 10, 100]},
        {"C": [1, 1, 5, 5], "gamma": ["scale", 0.1, "scale", 0.1]},
        {"C": [0.3, 2.1, 7.7, 9], "weight": [None, "balanced"] * 2, "$": AWKWARD[:4]},
    ],
)
def test_trials_are_drawn_for_any_settings(settings):
    trials = pd.DataFrame(settings | {"mean": [0.4, 0.6, np.nan, 0.5], "std": 0.01})
    first = trials_picture(trials, "f1_macro")
    assert brightness(first).std() > 10
    assert first != trials_picture(trials.assign(mean=[0.6, 0.4, np.nan, 0.5]), "f1_macro")
