import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from sommelier.evaluation.scorecard import score_rows
from sommelier.tasks import Classes, LabelSets, Number, Predictions
from sommelier.tasks.outcomes import Outcomes

CLASSES = ["low", "middle", "high", "top"]
pairs = st.tuples(st.sampled_from(CLASSES), st.sampled_from(CLASSES))


@given(st.lists(pairs, min_size=1, max_size=30))
def test_scores_equal_scikit_learns(rows):
    frame = pd.DataFrame(rows, columns=["true", "predicted"])
    true, predicted = frame["true"], frame["predicted"]
    result = score_rows(Classes(CLASSES, ordered=False), frame)
    scores = result.metrics
    expected = metrics.precision_recall_fscore_support(
        true, predicted, labels=true.unique(), average="macro", zero_division=0
    )
    found = [scores[f"{name}_macro"] for name in ("precision", "recall", "f1")]
    assert found == pytest.approx(expected[:3])
    assert scores["accuracy"] == pytest.approx((true == predicted).mean())
    assert 0 <= scores["f1_macro_low"] <= scores["f1_macro"] <= scores["f1_macro_high"] <= 1
    assert (
        Outcomes.of(frame, CLASSES).confusion
        == metrics.confusion_matrix(true, predicted, labels=CLASSES)
    ).all()
    assert result.tables["per_class.csv"]["f1"].mean() == pytest.approx(scores["f1_macro"])
    assert "quadratic_kappa" not in scores


def test_ordered_and_numeric_scores_equal_scikit_learns():
    random = np.random.default_rng(0)
    value = random.uniform(0, 4, 200)
    guess = np.clip(value + random.normal(0.3, 1, 200), 0, 3.9)
    true, predicted = np.array(CLASSES)[value.astype(int)], np.array(CLASSES)[guess.astype(int)]
    frame = pd.DataFrame(
        {"true": true, "predicted": predicted, "value": value, "predicted_value": guess}
    )
    scores = score_rows(Classes(CLASSES, ordered=True), frame).metrics
    kappa = metrics.cohen_kappa_score(true, predicted, labels=CLASSES, weights="quadratic")
    assert scores["quadratic_kappa"] == pytest.approx(kappa)
    assert scores["within_one_accuracy"] == np.mean(abs(value // 1 - guess // 1) <= 1)
    assert scores["mae"] == pytest.approx(metrics.mean_absolute_error(value, guess))
    assert scores["r2"] == pytest.approx(metrics.r2_score(value, guess))


def test_per_class_table_and_named_classes():
    rows = [("low", "low")] * 30 + [("middle", "low")] * 10 + [("high", "high")] * 10
    frame = pd.DataFrame(rows, columns=["true", "predicted"])
    result = score_rows(Classes(CLASSES, ordered=False), frame)
    table = result.tables["per_class.csv"]
    assert table["class"].tolist() == CLASSES
    assert table["share_of_truth"].tolist() == [0.6, 0.2, 0.2, 0]
    assert table["share_of_predictions"].tolist() == [0.8, 0, 0.2, 0]
    assert table["share_of_correct"].tolist() == [0.75, 0, 0.25, 0]
    assert result.never_predicted == ["middle"]
    assert result.rare == ["middle", "high"]
    assert score_rows(Classes(CLASSES, ordered=False), frame[::-1]).metrics == result.metrics


def test_every_mistake_is_listed_the_surest_first():
    frame = pd.DataFrame({"row": range(400), "true": "low", "predicted": ["top", "low"] * 200})
    found = score_rows(Classes(CLASSES), frame.assign(confidence=frame["row"] / 400))
    assert found.tables["mistakes.csv"]["row"].tolist() == list(range(398, -1, -2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("task", "true", "answers", "expected"),
    [
        (
            Classes(CLASSES, ordered=True),
            ["low", "low", "top", "top"],
            ["low", "", "other", "top"],
            {"accuracy": 0.5, "precision_macro": 1, "recall_macro": 0.5, "quadratic_kappa": 0}
            | {"within_one_accuracy": 0.5},
        ),
        (
            LabelSets(CLASSES),
            [("low",), (), ("top",), ("top",)],
            [("low",), None, ("top", "other"), ("top",)],
            {"precision_macro": 1, "recall_macro": 0.75, "f1_micro": 0.8},
        ),
        (Number(), [0.0, 2, 7, 10], [0, np.nan, np.inf, 10], {"mae": (8 + 7) / 4}),
    ],
)
def test_a_blank_or_unknown_answer_is_a_counted_miss(task, true, answers, expected):
    made = Predictions.of_answers(task, pd.Series(answers))
    frame = pd.DataFrame({"row": range(4), "true": true, "predicted": made.predicted})
    found = score_rows(task, frame)
    assert {name: found.metrics[name] for name in expected} == pytest.approx(expected)
    assert found.metrics["n_unanswered"] == 2
    assert found.tables["mistakes.csv"]["row"].tolist() == [1, 2]
    y = task.encode(frame["true"])
    assert made.right(y).tolist() == [True, False, False, True]
    assert task.measure(y, task.decide(made.scores)).items() <= found.metrics.items()
