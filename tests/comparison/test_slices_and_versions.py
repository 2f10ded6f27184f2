"""Paired tests on some of the rows: a slice, or the rows that two versions of a table share."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import sommelier
from sommelier import SommelierError
from sommelier.comparison import exports
from sommelier.comparison.leaderboard import build
from sommelier.tracking import schema
from tests.comparison.test_leaderboard import column, rewrite, said
from tests.programs import distinct_reviews


def f1(true, predicted):
    return f1_score(true, predicted, average="macro", labels=np.unique(true))


def bootstrap(true, *sides, tails=0.05):
    """A percentile interval of one side's macro F1, or of the first side's less the second's."""
    weights = np.random.default_rng(1).multinomial(len(true), [1 / len(true)] * len(true), 20_000)
    actual = np.asarray(true)[:, None] == np.unique(true)
    scores = []
    for side in sides:
        given = np.asarray(side)[:, None] == np.unique(true)
        both = actual.astype(int) + given
        scores.append((2 * (weights @ (actual & given)) / (weights @ both)).mean(axis=1))
    return np.quantile(scores[0] - sum(scores[1:]), [tails / 2, 1 - tails / 2])


def keep(stored, **columns):
    rewrite(stored, lambda frame: frame.assign(**columns))


def test_slices_agree_with_a_bootstrap_and_find_where_a_model_fails(run):
    best, other = run("a", 0.8, rows=range(1200)), run("b", 0.8, rows=range(1200))
    chat = np.arange(1200) >= 800
    failing = np.where(chat & (np.arange(1200) % 5 < 2), "red", other.predictions["predicted"])
    rewrite(other, lambda frame: frame.assign(predicted=failing))
    other.metrics["f1_macro"] = 0.7
    keep(other, channel=np.where(chat, "chat", "mail"))
    board = build([best, other], by="channel")

    true, predicted = best.predictions["true"], best.predictions["predicted"]
    found = board.records[1]["slices"]
    for own, rows in zip(found, (chat, ~chat), strict=True):
        sides = true[rows], failing[rows], predicted[rows]
        assert own["f1_macro"] == pytest.approx(f1(*sides[:2]))
        assert own["difference"] == pytest.approx(f1(*sides[:2]) - f1(*sides[::2]))
        ends = [own["f1_macro_low"], own["f1_macro_high"]]
        assert ends == pytest.approx(bootstrap(*sides[:2]), abs=0.005)
        ends = [own["difference_low"], own["difference_high"]]
        assert ends == pytest.approx(bootstrap(*sides, tails=0.05 / 2), abs=0.005)
        assert own["p_value"] == pytest.approx(min(1, 2 * own["p_uncorrected"]), abs=0)
    assert [(own["slice"], own["slice_rows"], own["verdict"]) for own in found] == [
        ("chat", 400, "worse"),
        ("mail", 800, "cannot tell apart"),
    ]
    assert board.frame()[["features", "slice"]].sum(axis=1).tolist() == [
        *("achat", "amail", "bchat", "bmail")
    ]
    assert f"| {found[0]['f1_macro']:.3f} ↓ |" in exports.as_markdown(board)


def sizes(runs, by):
    return {own["slice"]: own["slice_rows"] for own in build(runs, by=by).records[0]["slices"]}


@pytest.mark.parametrize("kind", ["classes", "number", "label_sets"])
def test_slices_go_by_month_by_length_or_by_value(run, kind):
    run.kind = kind
    runs = [run("a", 0.9, rows=range(60)), run("b", 0.5, rows=range(60))]
    days = pd.Series(pd.date_range("2024-01-15", periods=60)).mask(np.arange(60) == 0)
    keep(runs[0], day=days, shop=np.arange(60).clip(5).astype(str), key=np.arange(60).astype(str))
    assert sizes(runs, "day") == {"(empty)": 1, "2024-01": 16, "2024-02": 29, "2024-03": 14}
    assert sum(sizes(runs, "shop").values()) == 60 and sizes(runs, "shop")["(the 5 rarest)"] == 5
    with pytest.raises(SommelierError, match="No two scored rows"):
        sizes(runs, "key")
    with pytest.raises(SommelierError, match=r"data.keep=\[chanel\].*day, shop, key, length"):
        sizes(runs, "chanel")


def test_length_is_cut_into_quarters(run):
    rewrite(only := run(rows=range(80)), lambda f: f.assign(text=["x" * n for n in range(1, 81)]))
    assert sizes([only], "length") == {
        f"{n + 1} to {n + 20} characters": 20 for n in (0, 20, 40, 60)
    }


def test_runs_on_overlapping_rows_are_paired_by_the_ranked_runs_labels(run):
    old, new = run("old", 0.7, rows=range(1000)), run("new", 0.8, rows=range(200, 1300))
    before, today = old.predictions[200:], new.predictions[:800]
    stale = {"true": "white", "predicted": old.predictions["predicted"].replace("red", "rouge")}
    rewrite(old, lambda frame: frame.assign(**stale).iloc[::-1].assign(row=range(1000)))
    new = replace(new, params=new.params | {"target.rename": '{"Rouge": "red"}'})

    board = build([old, new])
    row, sides = board.records[1], (today["true"], before["predicted"], today["predicted"])
    assert (row["rank"], row["paired_rows"], row["verdict"]) == (None, 800, "worse")
    assert row["difference"] == pytest.approx(f1(*sides[:2]) - f1(*sides[::2]))
    ends = [row["difference_low"], row["difference_high"]]
    assert ends == pytest.approx(bootstrap(*sides), abs=0.004)
    assert "the 800 rows that both held out" in said(board)

    turned = build([old, new], baseline="old")
    assert column(turned, "verdict") == ["better", "baseline"]
    assert turned.records[0]["difference"] == pytest.approx(-row["difference"])
    assert "the 800 rows that both held out" in exports.as_latex(turned)


def test_renamed_labels_are_renamed_in_an_older_runs_sets(run):
    run.kind = "label_sets"
    old, new = run("old", noise=9, rows=range(300)), run("new", noise=9, rows=range(300))
    french = old.predictions["predicted"].map(lambda own: [x.replace("dry", "sec") for x in own])
    rewrite(old, lambda frame: frame.assign(predicted=french))
    old.tags[schema.TASK_TAG], new.params["target.rename"] = "last month", '{"sec": "dry"}'
    assert build([old, new]).records[1]["difference"] == 0


@pytest.mark.parametrize("old_name", ["rouge", "RED"])
def test_a_class_that_was_renamed_in_the_file_is_no_mistake(run, old_name):
    old, new = run("old", noise=9, rows=range(300)), run("new", noise=9, rows=range(300))
    rewrite(old, lambda frame: frame.replace("red", old_name))
    old.tags[schema.TASK_TAG] = "last month"
    assert build([old, new]).records[1]["difference"] == 0


def test_a_merge_that_is_redirected_leaves_its_old_class_alone(run):
    old, new = run("old", noise=9, rows=range(300)), run("new", noise=9, rows=range(300))
    old.tags[schema.TASK_TAG], old.params["target.rename"] = "last month", '{"pink": "red"}'
    new.params["target.rename"] = '{"pink": "white"}'
    assert build([old, new]).records[1]["difference"] == 0


def test_a_baseline_is_passed_over_in_a_slice_that_it_lacks(run):
    old, new = run("old", rows=range(200)), run("new", rows=range(300))
    keep(new, month=np.where(np.arange(300) < 200, "first", "second"))
    found = build([old, new], baseline="old", by="month").records[0]["slices"]
    assert [each["paired_rows"] for each in found] == [200, None]


def test_no_shared_rows_or_another_target_is_no_pair(run):
    others = (
        run("apart", rows=range(700, 900)),
        run("other", rows=range(99), params={"target": "x"}),
        run("recut", rows=range(98), params={"target.cuts": "[3]"}),
    )
    runs = [*others, run()]
    assert column(build(runs), "verdict") == ["best", *["other test rows"] * 3]
    with pytest.raises(SommelierError, match="scored rows in common"):
        build(runs, baseline="apart")


def test_compare_finds_the_best_run_on_an_earlier_version_of_the_table(workdir):
    reviews, common = distinct_reviews(900), ["filter=none", "features=bow", "split=cv"]
    runs = {}
    for name, rows, model in (
        ("january", reviews[:400], "nb"),
        ("january", reviews[:400], "majority"),
        ("unrelated", reviews[600:], "nb"),
        (
            "regraded",
            reviews[:400].assign(points=np.where(reviews[:400]["points"] > 87, 81, 99)),
            "nb",
        ),
        ("february", reviews[100:600], "nb"),
    ):
        rows.to_csv(f"{name}.csv")
        runs[name, model] = sommelier.run([f"data.path={name}.csv", f"model={model}", *common])
    new, old, weak = runs["february", "nb"], runs["january", "nb"], runs["january", "majority"]
    shared = len(set(old.predictions["text"]) & set(new.predictions["text"]))
    board = sommelier.compare()
    assert board["run_id"].tolist() == [new.run_id, old.run_id]
    assert board["paired_rows"][1] == shared > 250
    assert sommelier.compare(baseline=weak.run_id[:8])["verdict"].tolist()[:2] == [
        "better",
        "baseline",
    ]
    assert sommelier.compare(old.experiment)["run_id"].tolist() == [old.run_id, weak.run_id]
