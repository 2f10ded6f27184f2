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
    table.loc[::10, "vendor"], table.loc[1::10, "vendor"] = "", "no idea"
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
