from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sommelier import SommelierError
from sommelier.comparison.leaderboard import build
from sommelier.comparison.ranking import rank
from sommelier.tracking import schema


def column(board, name):
    return [record[name] for record in board.records()]


def said(board):
    return " ".join(board.warnings + board.notes)


def test_runs_are_ranked_and_set_against_the_best(run):
    runs = [run("lda", 0.5), run("bow", 0.8, noise=9), run("tfidf", 0.795, noise=9)]
    board = build(runs)
    assert column(board, "features") == ["bow", "tfidf", "lda"]
    assert column(board, "verdict") == ["best", "cannot tell apart", "worse"]
    last = board.frame().iloc[-1]
    gap = runs[0].metrics["f1_macro"] - runs[1].metrics["f1_macro"]
    assert last["difference_low"] < last["difference"] == pytest.approx(gap)
    assert last["difference"] < last["difference_high"] < 0
    assert last["p_value"] == pytest.approx(3 * last["p_uncorrected"], abs=0)
    assert "optimistic" not in said(board)


def test_rows_pair_by_their_number_not_their_position(run):
    a, b = run("bow", noise=9), run("lda", noise=9)
    path = b.artifact(schema.PREDICTIONS)
    pd.read_parquet(path).sample(frac=1, random_state=0).to_parquet(path)
    difference = build([a, b]).rows[1].difference
    assert (difference.low, difference.high, difference.p_value) == (0, 0, 1)


def test_only_the_top_is_tested_but_every_pair_is_corrected_for(run):
    board = build([run(f"f{number}", 0.9 - number / 10) for number in range(5)], top=2)
    assert column(board, "verdict") == ["best", "worse"] + ["not tested"] * 3
    difference = board.rows[1].difference
    assert difference.p_value == pytest.approx(10 * difference.p_uncorrected, abs=0)
    assert "optimistic" in said(board)
    with pytest.raises(SommelierError, match="1 or more"):
        build([], top=0)


def test_seeds_become_one_row_that_does_not_rest_on_the_luckiest(run):
    seeds = [
        run("lda", accuracy, params={"seed": seed, "model.random_state": seed, "tuned.C": seed})
        for seed, accuracy in (("10", 0.9), ("2", 0.5), ("3", 0.55))
    ]
    board = build([*seeds, steady := run("bow", 0.78)])
    scores = [each.metrics["f1_macro"] for each in seeds]
    row = board.records()[1]
    assert (row["n_runs"], row["run_id"]) == (3, seeds[1].run_id)
    assert row["f1_macro"] == pytest.approx(np.mean(scores))
    assert row["f1_macro_std"] == pytest.approx(np.std(scores, ddof=1))
    assert row["difference"] == pytest.approx(np.mean(scores) - steady.metrics["f1_macro"])
    assert row["verdict"] == "cannot tell apart"
    assert rank([*seeds, steady]).best_run() is steady


def test_a_repeated_config_counts_once_with_its_latest_run(run):
    runs = [run(test=0.9), run(test=0.6)]
    board = build(runs)
    assert column(board, "run_ids") == [[runs[1].run_id]]
    assert "1 earlier run" in said(board)


def test_changed_data_is_no_repeat(run):
    board = build([run(test=0.9), run(test=0.6, tags={schema.DATA_HASH_TAG: "b" * 12})])
    assert column(board, "settings") == ["data.content=aaaaaaaa", "data.content=bbbbbbbb"]
    assert "data changed" in said(board)


def test_only_settings_that_differ_within_an_option_are_shown(run):
    board = build(
        [
            run("bow+lda", 0.9, params={"model.C": "1", "features.lda.topics": "50"}),
            run("lda", 0.8, params={"model.C": "5", "features.lda.topics": "50"}),
            run("bow", 0.7, params={"model": "logreg", "model.C": "9"}),
            run("bow", 0.6, params={"model": "nb"}),
            run("bow", 0.5, params={"model": "nb", "model.added": "1"}),
        ]
    )
    assert column(board, "settings") == ["model.C=1", "model.C=5", "", "", "model.added=1"]


def test_other_test_rows_are_never_paired(run):
    leaky = run("lda", 0.99, rows=range(300), tags={schema.RULES_OFF_TAG: "mask_label"})
    runs = [leaky, run("bow", 0.6)]
    board = build(runs)
    assert column(board, "verdict") == ["best", "other test rows"]
    assert column(board, "p_value") == [None, None]
    assert column(board, "rules_off") == ["", "mask_label"]
    assert "different test rows" in said(board)
    assert rank(runs).best_run() is runs[1]
    assert "Rules off: mask_label" in said(build([leaky]))


def test_unfinished_runs_are_counted_not_ranked(run):
    broken = [run("a", 0.99, status="FAILED"), run("b", None, status="RUNNING")]
    board = build([run(), *broken])
    assert len(board.rows) == 1
    assert "2 unfinished runs (1 failed, 1 running)" in said(board)
    assert build(broken).frame().empty
    with pytest.raises(SommelierError, match="No run has finished"):
        rank(broken).best_run()


def test_validation_scores_do_the_ranking(run):
    runs = [
        run("lucky", 0.9, val=0.5),
        run("chosen", 0.7, val=0.8),
        run("sealed", None, val=0.6),
        run("unvalidated", 0.95),
        run("elsewhere", 0.7, val=0.99, tags={schema.VALIDATION_TAG: "other"}),
    ]
    board = build(runs)
    assert dict(zip(column(board, "features"), column(board, "verdict"), strict=True)) == {
        "chosen": "best",
        "sealed": "worse",
        "lucky": "worse",
        "elsewhere": "other validation rows",
        "unvalidated": "no validation score",
    }
    assert column(board, "rank") == [1, 2, 3, None, None]
    assert column(board, "f1_macro")[:2] == [runs[1].metrics["f1_macro"], None]
    assert "optimistic" not in said(board)
    assert rank([replace(each, artifact=None) for each in runs]).best_run().name == "chosen"


def test_one_stray_validated_run_does_not_win_by_default(run):
    runs = [run("a", 0.8), run("b", 0.7), run("c", 0.6), run("stray", 0.4, val=0.4)]
    board = build([*runs, run("sealed", None, val=0.9)])
    assert column(board, "features") == ["a", "b", "c", "stray", "sealed"]
    assert column(board, "verdict")[-2:] == ["worse", "no test score"]


def test_across_splits_averages_and_pairs_within_each_split(run):
    def on_split(features, accuracy, seed, **params):
        rows = range(600 * seed, 600 * seed + 600)
        return run(features, accuracy, rows=rows, params={"split.seed": str(seed), **params})

    other_target = on_split("bow", 0.99, 7, target="variety")
    bow = [on_split("bow", 0.8 - seed / 10, seed) for seed in range(3)]
    lda = [on_split("lda", 0.65 - seed / 10, seed) for seed in range(3)]
    easiest_only = on_split("w2v", 0.78, 0)
    board = build([other_target, *bow, *lda, easiest_only], across_splits=True)
    assert column(board, "features") == ["bow", "lda", "w2v", "bow"]
    assert column(board, "verdict") == ["best", "worse", "cannot tell apart", "other test rows"]
    assert column(board, "rank") == [1, 2, None, None]
    bow_scores, lda_scores = ([each.metrics["f1_macro"] for each in runs] for runs in (bow, lda))
    assert column(board, "f1_macro")[0] == pytest.approx(np.mean(bow_scores))
    assert column(board, "difference")[1:3] == pytest.approx(
        [
            np.mean(lda_scores) - np.mean(bow_scores),
            easiest_only.metrics["f1_macro"] - bow_scores[0],
        ]
    )


def test_splits_that_score_the_same_rows_add_no_evidence(run):
    runs = [
        run(features, accuracy, noise=noise, params={"split.seed": seed})
        for seed in "012"
        for features, accuracy, noise in (("bow", 0.75, 8), ("lda", 0.7, 9))
    ]
    one, three = build(runs[:2]), build(runs, across_splits=True)
    assert column(three, "n_runs") == [3, 3]
    assert column(three, "p_value")[1] == pytest.approx(column(one, "p_value")[1])


def test_missing_or_damaged_predictions_leave_the_ranking(run):
    runs = [run("a", 0.9), run("b", 0.7), run("c", 0.6), run("d", 0.5)]
    runs[1].artifact(schema.PREDICTIONS).unlink()
    runs[2].artifact(schema.PREDICTIONS).write_bytes(b"cut short")
    assert column(build(runs), "verdict") == ["best", "no predictions", "no predictions", "worse"]


def test_a_rare_class_is_named(run):
    assert "to trust: rosé (19)." in said(build([run(rows=range(59))]))
    assert "to trust" not in said(build([run(rows=range(60))]))
