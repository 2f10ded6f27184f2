import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import sommelier
from tests.programs import TICKETS, in_process

pytestmark = pytest.mark.usefixtures("workdir")
QUEUE = ["data.label=queue", "data.text=body"]
ANSWERS = ["model=answers", "model.column=vendor"]


def test_a_vendor_s_answers_are_ranked_and_paired_but_never_served():
    table = pd.read_csv(TICKETS)
    table["vendor"] = table["queue"].str.upper().replace({"BILLING": "money"})
    table.loc[::10, "vendor"], table.loc[1::10, "vendor"] = "", '{"error": "x", "at": "y"}'
    settings = [*QUEUE, "target.rename={money: billing}"]
    own = sommelier.run([*settings, "model=majority"], table)
    vendor = sommelier.run([*settings, *ANSWERS], table)

    made = vendor.predictions
    expected = made["true"].mask(made["row"] % 10 < 2, "")
    assert list(made["predicted"]) == list(expected)
    assert vendor.metrics["n_unanswered"] == (expected == "").sum() > 0
    reference = f1_score(made["true"], expected, labels=made["true"].unique(), average="macro")
    assert vendor.metrics["f1_macro"] == pytest.approx(reference)
    assert list(sommelier.compare()["verdict"]) == ["best", "worse"]
    assert own.run_id[:8] in in_process("predict", "Hello").err
    with pytest.raises(sommelier.SommelierError, match="no saved model"):
        sommelier.load_model(vendor.run_id)


def test_numbers_and_label_sets():
    texts = pd.read_csv(TICKETS)["body"][:100]
    numbers = pd.DataFrame({"text": texts, "label": np.arange(100) / 2})
    numbers["vendor"] = numbers["label"] + 3
    assert sommelier.run([*ANSWERS, "target=number"], numbers).metrics["mae"] == 3
    sets = pd.DataFrame({"text": texts, "label": ["a;b", "b"] * 50, "vendor": ["b; A", "b"] * 50})
    assert sommelier.run([*ANSWERS, "target.separator=;"], sets).metrics["f1_macro"] == 1


def test_only_the_test_file_needs_the_column_and_a_wrong_one_is_refused():
    table = pd.read_csv(TICKETS)
    test = table[180:].assign(vendor=table["queue"])
    assert sommelier.run([*QUEUE, *ANSWERS], table[:180], test_data=test).metrics["f1_macro"] == 1
    for column, message in (
        ("subject", "No cell of"),
        ("vendr", "model.column"),
        ("null", "needs"),
    ):
        with pytest.raises(sommelier.SommelierError, match=message):
            sommelier.run([*QUEUE, "model=answers", f"model.column={column}"], table)


@pytest.mark.parametrize(
    ("cells", "settings"),
    [
        ([[1, 0, 1], [0, 1, 0], [0, 1, 1], [1, 0, 0]], []),
        ([["a"], ["b"], ["c"], ["a"]], []),
        (
            [{"a": 1, "b": 0}, {"a": 1, "b": 1}, {"a": 0, "b": 1}, {"a": 0, "b": 0}],
            ["target.keep_empty=true"],
        ),
        (["[a]", "[1]", "(b)", "{}"], ["target.as_classes=true"]),
        ([81, 85.5, 90, 97], ["target=bands", "target.cuts=[85,90]"]),
    ],
)
def test_answers_are_read_in_the_form_of_the_labels(cells, settings):
    table = pd.DataFrame({"text": pd.read_csv(TICKETS)["body"][:100], "label": cells * 25})
    run = sommelier.run([*ANSWERS, *settings], table.assign(vendor=table["label"]))
    assert run.metrics["f1_macro"] == 1


def test_the_screen_and_the_leaderboard_count_the_blank_answers():
    table = pd.read_csv(TICKETS)
    table.assign(vendor=table["queue"].mask(table.index % 2 == 0)).to_csv("t.csv", index=False)
    shown = in_process("run", "data.path=t.csv", *QUEUE, *ANSWERS, "split=cv").out
    assert "120 blank or unknown" in shown and "120 blank or unknown" in in_process("compare").out


def test_an_absurd_number_is_no_answer():
    table = pd.DataFrame({"text": pd.read_csv(TICKETS)["body"][:100], "label": np.arange(100) / 2})
    table["vendor"] = table["label"].mask(table.index % 2 == 0, 1e300)
    metrics = sommelier.run([*ANSWERS, "target=number", "split=cv"], table).metrics
    assert metrics["n_unanswered"] == 50 and metrics["mae_high"] < 50
