import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage

import sommelier
from sommelier.evaluation import drawing, pictures
from sommelier.evaluation.pictures import confusion_picture, scatter_picture, trials_picture
from sommelier.tasks.metrics import F1, MAE

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
AWKWARD = [r"$\broken{$", "日本語", "हिन्दी", "two\nlines", "x" * 500, ""]


def heading(png):
    return Image.open(io.BytesIO(png)).text["Description"].splitlines()


def plot_area(png):
    """The shades inside the frame, which is the largest figure of its colour."""
    pixels = np.asarray(Image.open(io.BytesIO(png)))
    figures = ndimage.find_objects(ndimage.label(pixels == drawing.RULE)[0])
    return max((pixels[box] for box in figures), key=np.size)[1:-1, 1:-1].astype(int)


def shades(png, rows, columns):
    """Each cell's shade, read at its corner, where no letter is."""
    area = plot_area(png)
    return area[:: len(area) // rows, :: area.shape[1] // columns]


@pytest.fixture
def letters(monkeypatch):
    """Each text that is drawn, with the place of its centre."""
    placed, lettering, centre = [], drawing._lettering, drawing._centre

    def named(text, size):
        (mask := lettering(text, size)).info["text"] = text
        return mask

    def noted(picture, mask, x, y, *ink):
        placed.append((mask.info["text"], x, y))
        centre(picture, mask, x, y, *ink)

    monkeypatch.setattr(drawing, "_lettering", named)
    monkeypatch.setattr(drawing, "_centre", noted)
    return placed


@pytest.mark.parametrize("count", [2, 6, 77, 1000])
def test_cells_are_shaded_by_their_share_of_the_true_class(count):
    classes = [*AWKWARD, *map(str, range(count))][:count]
    confusion = np.diag(np.arange(1, count + 1))
    confusion[-1, [0, -1]] = 36, 64
    expected = np.eye(count)
    expected[-1, [0, -1]] = 0.6, 0.8
    png = confusion_picture(confusion, classes, "$ title $")
    found = shades(png, count, count)
    np.testing.assert_allclose(found / found.max(), expected, atol=0.01)
    assert heading(png)[0] == "$ title $"
    assert max(Image.open(io.BytesIO(png)).size) < 2500


def test_counts_and_class_names_stand_in_their_rows_and_columns(letters):
    confusion_picture(np.array([[11, 12], [21, 22]]), ["red", "white"], "")
    counts = sorted((y, x, text) for text, x, y in letters if text.isdigit())
    assert [text for *_, text in counts] == ["11", "12", "21", "22"]
    (below, beside), (next_below, next_beside) = (
        [(x, y) for text, x, y in letters if text == name] for name in ("red", "white")
    )
    assert beside[0] < below[0] < next_below[0] and beside[1] < next_beside[1] < below[1]


def test_a_label_that_no_font_has_is_spelt_in_latin_letters(monkeypatch):
    def picture(label):
        return confusion_picture(np.eye(2, dtype=int), [label, "other"], "")

    if drawing.font_for("красное"):
        assert picture("красное") != picture("krasnoe")
    monkeypatch.setattr(drawing, "font_for", lambda text: None)
    assert picture("красное") == picture("krasnoe") != picture("beloe")


@pytest.mark.parametrize("count", [3, 30])
def test_every_letter_of_a_wide_label_is_drawn(count):
    def picture(label):
        return confusion_picture(np.eye(count, dtype=int), [label, *map(str, range(1, count))], "")

    label = "WRONG_AMOUNT_WITHDRAWN_" * 3
    changed = [label[:at] + "#" + label[at + 1 :] for at in (0, 34, 68)]
    assert len({picture(each) for each in [label, *changed]}) == 4
    edges = np.asarray(Image.open(io.BytesIO(picture(label))))
    assert edges[:, 0].max() == edges[-1].max() == drawing.PAPER


@pytest.mark.parametrize(
    "values", [(-5, 0, 5), (1, 1e3, 1e6), (1, 1e150, 1e300), (-1e300, -5e299, 0)]
)
def test_a_prediction_is_drawn_above_its_true_value(values):
    low, middle, _ = values
    frame = pd.DataFrame({"true": values, "predicted": [middle, np.nan, low]}, dtype=float)
    area = plot_area(scatter_picture(frame, "title"))
    squares, count = ndimage.label(area > drawing.RULE)
    found = ndimage.center_of_mass(squares > 0, squares, range(1, count + 1))
    np.testing.assert_allclose(np.array(found) / len(area), [[0.5, 0.03], [0.97, 0.97]], atol=0.01)


@pytest.mark.parametrize(("metric", "best"), [(F1, 1), (MAE, 0)])
def test_the_best_trial_is_named_and_darkest(metric, best, letters):
    grid = {"C": [1, 1, 1, 5, 5, 5], "gamma": ["scale", 0.1, None] * 2}
    trials = pd.DataFrame(grid | {"mean": [0.4, 0.6, 0.5, 0.45, np.nan, 0.55], "std": 0.01})
    png = trials_picture(trials, metric)
    assert heading(png)[:2] == [
        f"Best of 5 trials: {metric.title} {trials['mean'][best]:.3f}",
        f"C=1, gamma={grid['gamma'][best]}",
    ]
    assert shades(png, 2, 3).argmax() == 1 - best  # numbers come before words
    assert {"C=1", "C=5", "scale", "null", "0.5500"} <= {text for text, *_ in letters}


@pytest.mark.parametrize("others", [{}, {"weight": [None, "balanced"] * 2, "$": AWKWARD[:4]}])
def test_trials_off_a_grid_stand_in_the_order_of_their_values(others, letters):
    scores = {"mean": [0.5, 0.4, np.nan, 0.6], "std": 0.01}
    png = trials_picture(pd.DataFrame({"C": [10, 2.1, 7.7, 0.3]} | others | scores), MAE)
    from_left = [text for text, *_ in sorted(letters, key=lambda each: each[1])]
    assert [text for text in from_left if text.endswith("000")] == ["0.6000", "0.4000", "0.5000"]
    assert shades(png, 3 if others else 1, 3).max(axis=0).argsort().tolist() == [0, 2, 1]


def test_a_picture_that_fails_costs_no_run(workdir, monkeypatch):
    monkeypatch.setattr(pictures, "confusion_shades", lambda _: 1 / 0)
    result = sommelier.run(["data=demo", "features=length", "model=majority"])
    assert result.status == "FINISHED" and len(result.model.predict(["dry"])) == 1
    with pytest.raises(FileNotFoundError):
        result.artifact("confusion_matrix.png")
