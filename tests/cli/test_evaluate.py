"""`evaluate` with several contenders, and the closing line of `predict --input`."""

import json
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score

import sommelier
from sommelier import SommelierError
from tests.cli.test_production import NB, tickets
from tests.programs import in_process

pytestmark = pytest.mark.usefixtures("workdir")


def evaluated(*arguments):
    found = json.loads(in_process("evaluate", *arguments, "--json").out)
    return {each["name"]: each for each in found} if isinstance(found, list) else found


def trained(table, name, *settings):
    table.to_csv(f"{name}.csv", index=False)
    return sommelier.run([*NB, f"data.path={name}.csv", f"name={name}", *settings])


def macro_f1(true, predicted):
    return f1_score(true, predicted, labels=np.unique(true), average="macro")


def test_contenders_are_tested_on_the_rows_that_none_trained_on(monkeypatch):
    first, second, new = tickets(60), tickets(600, seed=1), tickets(900, seed=2)
    old, later = trained(first, "old", "split=cv"), trained(second, "later", "split=cv")
    in_process("export", "shipped", "--run", old.run_id)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path.cwd()}/mlflow.db")
    mlflow.register_model(later.model_uri, "router")
    vendor = new["label"].str.upper().mask(new.index % 4 == 0, "").mask(new.index % 10 == 1, "spam")
    pd.concat([first, second, new.assign(vendor=vendor)]).to_csv("all.csv", index=False)

    three = ["--run", later.run_id, "--model", "shipped", "--answers", "vendor"]
    found = evaluated("all.csv", *three, "--csv", "t.csv", "--latex", "t.tex", "--html", "t.html")
    answers = {"later": later.model.predict(new["text"]), "vendor": vendor.str.lower().to_numpy()}
    answers["shipped"] = old.model.predict(new["text"])
    true = new["label"].to_numpy()
    expected = {name: macro_f1(true, own) for name, own in answers.items()}
    best, *others = sorted(expected, key=expected.get, reverse=True)
    assert list(found) == [best, *others] == pd.read_csv("t.csv")["name"].tolist()
    assert {name: each["f1_macro"] for name, each in found.items()} == pytest.approx(expected)
    assert {(each["n_test"], each["n_twins"]) for each in found.values()} == {(900, 660)}
    assert found["vendor"]["n_unanswered"] == 225 + 90 and found[best]["p_value"] is None
    assert all("shipped" in Path(name).read_text() for name in ("t.tex", "t.html"))

    codes = pd.factorize(np.r_[true, *answers.values()])[0].reshape(4, -1)
    coded = dict(zip(["true", *answers], codes, strict=True))
    drawn = np.random.default_rng(0).integers(900, size=(1000, 900))

    def resampled(name):
        t, p = (coded[each][drawn, None] == np.arange(3) for each in ("true", name))
        return (2 * (t & p).sum(axis=1) / (t.sum(axis=1) + p.sum(axis=1))).mean(axis=1)

    for name in others:
        gap, error = expected[name] - expected[best], np.std(resampled(name) - resampled(best))
        margin = stats.norm.isf(0.025 / 3) * error
        ends = [found[name][f"difference_{end}"] for end in ("low", "high")]
        assert ends == pytest.approx([gap - margin, gap + margin], abs=0.1 * margin)
        assert (found[name]["p_value"] < 0.05) == (abs(gap) > margin)

    assert evaluated("all.csv", "--model", "models:/router/1")["n_twins"] == 600
    assert evaluated("all.csv", "--answers", "vendor")["n_test"] == 1560
    assert "vs best" in in_process("evaluate", "all.csv", *three).out
    with pytest.raises(SommelierError, match="file to score"):
        evaluated("all.csv", *three, "--csv", "all.csv")


def test_renamed_and_merged_classes_are_no_mistakes():
    names = {"billing": "money", "account": "money"}
    old = trained(tickets(300), "old")
    new = tickets(400, seed=1)
    expected = macro_f1(
        new["label"].replace(names), pd.Series(old.model.predict(new["text"])).replace(names)
    )
    new.assign(label=new["label"].replace({"billing": "Money"}), vendor=new["label"]).to_csv(
        "new.csv"
    )
    renames = ["--rename", "billing=money", "--rename", "account=money"]
    found = evaluated("new.csv", "--run", old.run_id, "--answers", "vendor", *renames)
    assert (found["old"]["f1_macro"], found["vendor"]["f1_macro"]) == (pytest.approx(expected), 1)
    assert found["old"]["n_unseen"] == 0 and found["old"]["log_loss"] < 0.5

    later = trained(tickets(300, seed=2), "later", "target.rename={billing: money, account: money}")
    for runs in ([old, later], [later, old]):
        found = evaluated("new.csv", *(f"--run={run.run_id}" for run in runs))
        assert found["old"]["f1_macro"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "answers", "expected"),
    [
        (["['a', 'b']", "['a']", "['b']"], ["['B', 'a']", "a", "['c']"], {"f1_micro": 6 / 7}),
        (np.arange(30) + 0.5, ["$1.5", *np.arange(1, 29) + 0.5, "no idea"], {"mae": (1 + 29) / 30}),
    ],
)
def test_answers_need_no_model_or_store(labels, answers, expected):
    pd.DataFrame(
        {"text": [f"t{n}" for n in range(len(labels))], "gold": labels, "said": answers}
    ).to_csv("new.csv")
    found = evaluated("new.csv", "--answers", "said", "--label", "gold")
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["n_unanswered"] == 1


def test_slices_and_the_audit_of_a_precision():
    run, new = trained(tickets(2000), "router"), tickets(800, seed=1)
    new["sent"] = np.where(new.index < 400, "2024-01-15", "2024-02-15")
    new.to_csv("new.csv", index=False)
    found = evaluated("new.csv", "--precision", "0.9", "--by", "sent")
    answers = run.model.predict(new["text"], 0.9)
    assert found["answered_share"] == (answers != "").mean()
    assert found["answered_precision"] == (answers == new["label"])[answers != ""].mean() > 0.9
    january = macro_f1(new["label"][:400], run.model.predict(new["text"][:400]))
    assert [each["slice"] for each in found["slices"]] == ["2024-01", "2024-02"]
    assert found["slices"][0]["f1_macro"] == pytest.approx(january)

    new.assign(label=new["label"].mask(new.index < 400, "account")).to_csv("new.csv")
    assert "BROKEN" in in_process("evaluate", "new.csv", "--precision", "0.9").out
    assert "out of reach" in in_process("evaluate", "new.csv", "--precision", "0.9999").out


def test_errors_name_their_cause():
    table = tickets(200).assign(size=np.linspace(0.5, 99, 200), urgent=["yes", "no"] * 100)
    queue = trained(table, "queue", "split=cv")
    table.assign(text=tickets(200, seed=1)["text"]).to_csv("new.csv")
    cases = [
        (["new.csv", "--answers", "vendor"], 'No column "vendor".*--answers'),
        (["new.csv", "--by", "channel"], 'No column "channel".*--by'),
        (["new.csv", "--rename", "billing"], "OLD=NEW"),
        (["queue.csv"], "no row to score: 200 are twins"),
    ]
    for column, more in (("size", ["target=number", "model=linear_svm"]), ("urgent", [])):
        other = trained(table, column, f"data.label={column}", *more)
        cases.append((["new.csv", "--run", other.run_id], "different tasks.*" + column))
    for arguments, message in cases:
        with pytest.raises(SommelierError, match=message):
            in_process("evaluate", *arguments, "--run", queue.run_id)


def test_predict_ends_by_setting_the_file_beside_the_held_out_rows():
    run, new = trained(tickets(2000), "router"), tickets(500, seed=1)
    new.to_csv("new.csv", index=False)
    last = in_process("predict", "--input", "new.csv", "--output", "out.csv").err.splitlines()[-1]
    implied = pd.read_csv("out.csv")["confidence"].mean()
    assert "500 of 500 rows (100%)" in last and "unlike" not in last
    assert f"{implied:.3f}" in last and f"{run.metrics['accuracy']:.3f}" in last
    new.assign(text=new["text"].str.replace("invoice|courier", "hello", regex=True)).to_csv(
        "odd.csv"
    )
    last = in_process("predict", "--input", "odd.csv", "--precision", "0.9").err.splitlines()[-1]
    answered = (run.model.predict(pd.read_csv("odd.csv")["text"], 0.9) != "").sum()
    assert f"Answered {answered} of 500" in last and "unlike" in last


def test_corrections_count_and_copies_do_not_narrow_the_interval():
    trained(tickets(300), "router")
    new = tickets(200, seed=1)
    new.to_csv("once.csv")
    pd.concat([new] * 20).to_csv("copies.csv")
    stale = new[:50].assign(label=new["label"].map({"account": "billing"}).fillna("account"))
    pd.concat([stale, new[50:], new[:50]]).to_csv("corrected.csv")
    once, copies, corrected = (evaluated(f"{name}.csv") for name in ("once", "copies", "corrected"))
    assert (corrected["n_corrected"], corrected["f1_macro"]) == (
        50,
        pytest.approx(once["f1_macro"]),
    )
    for end in ("f1_macro_low", "f1_macro_high"):
        assert copies[end] == pytest.approx(once[end], abs=0.015)


def test_a_rename_follows_those_of_the_runs():
    old, later = (
        trained(tickets(300), "old"),
        trained(tickets(300), "later", "target.rename={billing: money}"),
    )
    tickets(300, seed=1).to_csv("new.csv")
    found = evaluated(
        "new.csv", "--run", old.run_id, "--run", later.run_id, "--rename", "money=cash"
    )
    assert found["old"]["f1_macro"] == pytest.approx(found["later"]["f1_macro"])
    assert found["old"]["n_unseen"] == 0


def test_a_text_with_a_row_for_each_label_is_scored_once():
    table = tickets(200)
    table["label"] = [[label, "urgent"][: 1 + row % 2] for row, label in enumerate(table["label"])]
    run = trained(table.explode("label"), "long", "model=logreg")
    found = evaluated("long.csv")
    assert found["n_test"] == run.metrics["n_test"]
    assert found["f1_micro"] == pytest.approx(run.metrics["f1_micro"])
