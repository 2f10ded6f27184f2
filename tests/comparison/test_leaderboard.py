from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sommelier import SommelierError
from sommelier.comparison.leaderboard import build
from sommelier.comparison.pairing import UnstoredRun
from sommelier.comparison.ranking import rank
from sommelier.evaluation.scorecard import score_rows
from sommelier.tasks import Classes
from sommelier.tracking import schema


def column(board, name):
    return [record[name] for record in board.records]


def said(board):
    return " ".join(map(str, board.notes))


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


def test_frames_in_memory_are_ranked_and_tested_as_stored_runs_are(run):
    runs = [run("lda", 0.7), run("bow", 0.75)]
    scored = {each.name: score_rows(Classes(run.classes), each.predictions) for each in runs}
    board = build([UnstoredRun.of(name, each, "new.csv") for name, each in scored.items()])
    assert column(board, "name") == ["bow", "lda"]
    assert board.standings.rows[1].difference == build(runs).standings.rows[1].difference
    assert board.summary == "new.csv: macro F1 on 600 test rows"


def rewrite(stored, change):
    path = stored.artifact(schema.PREDICTIONS)
    change(pd.read_parquet(path)).to_parquet(path)


def with_ids(frame):
    return frame.assign(id=frame["row"] * -7919 % 1009)


@pytest.mark.parametrize("ids", ["both", "first", "neither"])
def test_a_row_added_at_the_top_of_the_file_changes_no_interval(run, ids):
    runs = [run("bow", 0.75, noise=9), run("lda", 0.7, noise=9)]
    before = build(runs).standings.rows[1].difference
    for stored in runs[: {"both": 2, "first": 1, "neither": 0}[ids]]:
        rewrite(stored, with_ids)
    moved = np.random.default_rng(0).permutation(600) if ids == "both" else np.arange(600) + 1
    rewrite(runs[1], lambda frame: frame.assign(row=moved))
    assert astuple(build(runs).standings.rows[1].difference) == pytest.approx(astuple(before))


@pytest.mark.parametrize("grouped", [0, 1])
def test_groups_count_if_either_run_has_them(run, grouped):
    runs = [run("bow", 0.75, noise=9), run("lda", 0.7, noise=9)]
    by_row = build(runs).standings.rows[1].difference
    rewrite(runs[grouped], lambda frame: frame.assign(group=frame["row"] // 50))
    by_group = build(runs).standings.rows[1].difference
    rewrite(runs[1 - grouped], lambda frame: frame.assign(group=99 - frame["row"] // 50))
    assert by_row != by_group == build(runs).standings.rows[1].difference


def test_only_the_top_is_tested_but_every_pair_is_corrected_for(run):
    board = build([run(f"f{number}", 0.9 - number / 10) for number in range(5)], top=2)
    assert column(board, "verdict") == ["best", "worse"] + ["not tested"] * 3
    difference = board.standings.rows[1].difference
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
    row = board.records[1]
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
    assert len(board.standings.rows) == 1
    assert "2 unfinished runs (1 failed, 1 running)" in said(board)
    assert build(broken).frame().empty
    with pytest.raises(SommelierError, match="No run has finished"):
        rank(broken).best_run()


def test_a_run_without_scores_is_listed_not_ranked(run):
    unscored = run("a", None, tags={schema.TASK_TAG: "none"})
    board = build([run("b"), unscored])
    assert (column(board, "rank"), column(board, "verdict")) == ([1, None], ["best", "no score"])
    assert column(build([unscored]), "verdict") == ["no score"]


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
    for moved, stored in enumerate(runs):
        rewrite(stored, lambda frame, moved=moved: frame.assign(row=frame["row"] + 7 * moved))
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


def test_intact_runs_are_tested_when_the_best_lost_its_predictions(run):
    runs = [run("a", 0.9), run("b", 0.7), run("c", 0.5)]
    runs[0].artifact(schema.PREDICTIONS).unlink()
    board = build(runs)
    assert column(board, "verdict") == ["no predictions", "baseline", "worse"]
    assert column(board, "tested_against") == [None, None, runs[1].run_id]
    assert "on 600 test rows" in board.summary


def test_a_later_run_with_a_rule_off_does_not_outrank_clean_ones(run):
    clean = run("bow", 0.6)
    leaky = run("lda", 0.99, tags={schema.RULES_OFF_TAG: "mask_label", schema.TASK_TAG: "other"})
    assert column(build([clean, leaky]), "rank") == [1, None]
    assert rank([clean, leaky]).best_run() is clean


def test_seeds_that_change_nothing_give_no_spread(run):
    board = build([run(noise=9, params={"seed": seed}) for seed in "012"])
    assert (column(board, "n_runs"), column(board, "f1_macro_std")) == ([3], [None])
    assert "every seed gave the same score" in said(board)
    assert "sweep split.seed" in said(board)


def test_another_metric_ranks_and_is_tested(run):
    a, b, c = run("a", 0.9), run("b", 0.7), run("c", 0.8)
    for stored, true_class in ((a, 0.4), (b, 0.8)):
        scores = {f"score_{name}": name for name in run.classes}
        frame = pd.read_parquet(stored.artifact(schema.PREDICTIONS))
        for key, name in scores.items():
            frame[key] = np.where(frame["true"] == name, true_class, (1 - true_class) / 2)
        frame.to_parquet(stored.artifact(schema.PREDICTIONS))
        stored.metrics["log_loss"] = -np.log(true_class)
    board = build([a, b, c], metric="log_loss")
    assert column(board, "features") == ["b", "a", "c"]
    assert column(board, "verdict") == ["best", "worse", "no such score"]
    assert column(board, "difference")[1] == pytest.approx(np.log(2))
    gap = build([a, b], metric="accuracy").standings.rows[1].difference.value
    assert gap == pytest.approx(b.metrics["accuracy"] - a.metrics["accuracy"])
    ends = [build([a], metric="accuracy").records[0][f"accuracy_{end}"] for end in ("low", "high")]
    exact = stats.binomtest(round(600 * a.metrics["accuracy"]), 600).proportion_ci()
    assert ends == pytest.approx(list(exact), abs=0.005)
    with pytest.raises(SommelierError, match=r"f1_macro, accuracy, .*log_loss"):
        build([a, b], metric="mae")


def test_a_chosen_baseline_is_what_the_others_are_tested_against(run):
    runs = [run("a", 0.9), run("b", 0.7), run("c", 0.5), run("d", 0.4)]
    for name in ("b", runs[1].run_id[:8]):
        board = build(runs, baseline=name)
        assert column(board, "verdict") == ["better", "baseline", "worse", "worse"]
    first = board.standings.rows[0].difference
    assert first.value == pytest.approx(runs[0].metrics["f1_macro"] - runs[1].metrics["f1_macro"])
    assert first.p_value == pytest.approx(3 * first.p_uncorrected, abs=0)
    for name, problem in (("svm", "4 rows match"), ("zz", "No row")):
        with pytest.raises(SommelierError, match=f"{problem}.*{runs[0].run_id[:8]}"):
            build(runs, baseline=name)


def test_the_time_is_what_a_config_costs_with_a_cold_cache(run):
    runs = [run("a", 0.9), run("b", 0.5)]
    runs[0].metrics["seconds_cost"] = 40
    assert column(build(runs), "seconds") == [40, 1.5]


@pytest.mark.parametrize(
    ("params", "advice"),
    [({"split.validation": "0"}, "add split.validation=0.1"), ({"split": "cv"}, "evaluate")],
)
def test_advice_fits_the_split(run, params, advice):
    text = said(build([run(name, params=params) for name in "abcd"]))
    assert advice in text and "split=holdout" not in text


def test_across_splits_is_suggested_only_where_it_would_help(run):
    def advised(**params):
        return "--across-splits" in said(build([run(rows=range(99), params=params), run()]))

    assert advised(**{"split.seed": "1"}) and not advised(target="variety")


def test_a_setting_that_format_1_lacked_neither_shows_nor_parts_the_splits(run):
    def made(version, accuracy, seed, **params):
        params |= {"split.seed": str(seed), "target": "column"}
        rows = range(seed, seed + 600)
        return run("bow", accuracy, rows=rows, params=params, tags={schema.FORMAT_TAG: version})

    runs = [made("1", 0.9, 0), made("1", 0.9, 1), made("2", 0.5, 1, **{"target.new": "null"})]
    board = build(runs, across_splits=True)
    assert (column(board, "settings"), column(board, "n_runs")) == (["format=1", ""], [2, 1])
    assert build([runs[0], runs[2]], across_splits=True).standings.rows[1].verdict == "other splits"
