"""Confidence and --precision on fresh rows from the source of the table's latest rows."""

import numpy as np
import pandas as pd
import pytest

import sommelier

ROWS, FRESH = 1000, 3000
LINEAR = ["features=tfidf", "model=linear_svm"]
pytestmark = pytest.mark.usefixtures("workdir")


def tickets(random, topics, own=0.45):
    """Ten words each, some of the row's topic and the rest common to all."""
    shape = len(topics), 10
    of_topic = 10_000 * (1 + topics[:, None]) + random.zipf(1.5, shape) % 1000
    numbers = np.where(random.random(shape) < own, of_topic, random.zipf(1.2, shape) % 5000)
    words = {
        n: "".join(np.random.default_rng(n).choice(list("abcdefghijklmnopqrstuvwxyz"), 6))
        for n in np.unique(numbers)
    }
    texts = [" ".join(map(words.get, row)) for row in numbers]
    return pd.DataFrame({"text": texts, "label": [f"queue {topic}" for topic in topics]})


def steady(random):
    return tickets(random, random.integers(5, size=ROWS + FRESH)), []


def drift(random):
    """In the latest fifth, part of the first queue's tickets go to the second."""
    table, _ = steady(random)
    moved = (table.index >= 0.8 * ROWS) & (random.random(len(table)) < 0.6)
    table.loc[moved & (table["label"] == "queue 0"), "label"] = "queue 1"
    return table.assign(day=table.index), ["split=time", "split.column=day"]


def long_tail(random):
    table, _ = steady(random)
    rare = random.random(len(table)) < 0.1
    return table.assign(label=table["label"].mask(rare, "rare " + table.index.astype(str))), []


def repeats(random):
    """Ten messages make up a quarter of the rows, and half of their labels are random."""
    table, _ = steady(random)
    copies = random.random(len(table)) < 0.25
    labels = table["label"].copy()
    table[copies] = table.iloc[random.integers(10, size=copies.sum())].to_numpy()
    table["label"] = table["label"].mask(copies & (random.random(len(table)) < 0.5), labels)
    return table, []


def groups(random):
    """Eight customers, and then new ones. One in three gives a third of its labels at random."""
    table, _ = steady(random)
    customer = np.r_[np.arange(ROWS) % 8, 8 + np.arange(FRESH) % 300]
    noisy = (random.random(308) < 1 / 3)[customer] & (random.random(len(table)) < 1 / 3)
    table["label"] = table["label"].mask(noisy, random.permutation(table["label"]))
    return table.assign(customer=customer), ["data.group=customer", "split=cv"]


def trained(source, seed, model):
    table, settings = source(np.random.default_rng(seed))
    run = sommelier.run(["data.text=text", "data.label=label", *settings, *model], table[:ROWS])
    return run, table[:ROWS], table[ROWS:]


def precision_of(run, fresh, asked):
    """None if it is not offered."""
    try:
        answers = run.model.predict(fresh["text"], asked)
    except sommelier.SommelierError as error:
        assert "out of reach" in str(error)
        return None
    return (answers == fresh["label"])[answers != ""].mean()


@pytest.mark.parametrize("source", [steady, drift, long_tail, repeats, groups])
def test_the_precision_holds_on_fresh_rows_or_is_not_offered(source):
    run, table, fresh = trained(source, 0, ["model=auto"] if source is drift else LINEAR)
    assert precision_of(run, fresh, 0.5) >= 0.5
    reached = precision_of(run, fresh, 0.95)
    assert reached >= 0.95 if source is steady else reached is None or reached >= 0.95
    assert set(run.model.classes_) == set(table["label"])
    if source is long_tail:
        accuracy = (run.model.predict(fresh["text"]) == fresh["label"]).mean()
        assert run.metrics["accuracy"] == pytest.approx(accuracy, abs=0.04) and accuracy > 0.85


def test_appended_corrections_leave_the_precision_as_it_is_on_a_clean_table():
    table = steady(np.random.default_rng(0))[0][:ROWS]
    stale = table[:100].assign(label=table["label"].map({"queue 0": "queue 1"}).fillna("queue 0"))
    corrected = pd.concat([stale, table[100:], table[:100]])
    clean, own = (sommelier.run(LINEAR, each).model.threshold(0.95) for each in (table, corrected))
    assert own[1] == pytest.approx(clean[1], abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("source", [steady, drift, long_tail, repeats, groups])
def test_nine_promises_in_ten_hold(source):
    """Each table is asked for the most that it offers, which is the hardest promise to keep."""
    broken = 0
    for seed in range(20):
        run, _, fresh = trained(source, seed, LINEAR)
        most = run.model.precision_curve.assured().max()
        broken += precision_of(run, fresh, most) < most
    print(f"\n{source.__name__}: {broken} of 20 promises broken")
    assert broken <= 4  # more would be a 4% event at the stated risk


def test_auto_is_not_too_sure_on_200_rows():
    gaps = []
    for seed in range(3):
        random = np.random.default_rng(seed)
        table = tickets(random, random.integers(5, size=2200), own=0.15)
        answers = sommelier.run(["data.label=label"], table[:200]).model.answers(
            table["text"][200:]
        )
        right = answers["predicted"] == table["label"][200:]
        gaps.append(answers["confidence"].mean() - right.mean())
    assert abs(np.mean(gaps)) < 0.04


def test_texts_of_no_known_class_are_passed_over():
    run, _, fresh = trained(steady, 0, LINEAR)
    strange = tickets(np.random.default_rng(1), np.arange(500) % 5 + 5)
    assert (run.model.predict(strange["text"], 0.9) == "").mean() > 0.7
    assert (run.model.predict(fresh["text"], 0.9) != "").mean() > 0.85
