import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sommelier.evaluation import drawing
from sommelier.evaluation.confusion_plot import confusion_picture, shown_labels
from sommelier.evaluation.scatter_plot import scatter_picture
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
    assert max(before.shape) < 2500


def test_labels_are_shown_whole_or_by_number(monkeypatch):
    japanese = "配送の遅延に関するお問い合わせ"
    names = ["красное", "W" * 100, "貴腐 wine", "x" * 500]
    with monkeypatch.context() as without_fonts:
        without_fonts.setattr(drawing, "_installed_fonts", list)
        assert shown_labels(names) == [*names[:2], "class 3 wine", "class 4 " + "x" * 100]
    if not shutil.which("fc-list") or not subprocess.check_output(["fc-list", ":lang=ja"]):
        pytest.skip("needs a Japanese font")
    assert shown_labels([japanese]) == [japanese]


@pytest.mark.parametrize("count", [3, 30])
def test_every_letter_of_a_wide_label_is_drawn(count):
    def picture(label):
        return confusion_picture(np.eye(count, dtype=int), [label, *map(str, range(1, count))])

    label = "WRONG_AMOUNT_WITHDRAWN_" * 3
    changed = [label[:at] + "#" + label[at + 1 :] for at in (0, 34, 68)]
    assert len({picture(each) for each in [label, *changed]}) == 4
    edges = brightness(picture(label))
    assert edges[:, 0].min() == edges[-1].min() == 255


@pytest.mark.parametrize("true", [np.linspace(-5, 5, 99), np.geomspace(1, 1e6, 99)])
def test_predictions_that_are_too_high_are_drawn_above_the_line(true):
    def centre_of_ink(predicted):
        return np.argwhere(brightness(scatter_picture(true, predicted)) < 200).mean(axis=0)

    assert centre_of_ink(np.full(99, true[-1]))[0] < centre_of_ink(np.full(99, true[0]))[0] - 50
    assert brightness(scatter_picture(np.zeros(1), np.zeros(1), "$")).std() > 1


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
