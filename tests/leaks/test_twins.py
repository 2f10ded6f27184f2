"""Near-twins: what counts as one, and that none crosses a split."""

from difflib import SequenceMatcher
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from sommelier.leaks.folding import fold
from sommelier.leaks.seen import SeenTexts
from tests.data.preparing import OWN, dataset, families, reasons, sentences, used, write

pytestmark = pytest.mark.usefixtures("workdir")


def edited(count=100):
    """Each text, with a prefix, and with a signature. Returns each row's original."""
    edits = ["{}", "Re: {}", "{} Sent from my iPhone"]
    texts = [edit.format(text) for text in sentences(count) for edit in edits]
    labels = np.random.default_rng(0).choice(["a", "b"], count, p=[0.7, 0.3]).repeat(3)
    days = pd.date_range("2020-01-01", periods=len(texts)).to_numpy()
    shop = np.random.default_rng(0).integers(0, 1000, len(texts))
    write(text=texts, label=labels, day=np.random.default_rng(0).permutation(days), shop=shop)
    return np.arange(len(texts)) // 3


def crossing(origin, *parts):
    return sum(len(set(origin[a]) & set(origin[b])) for a, b in combinations(parts, 2))


def audit(prepared):
    return {check.name: check.count for check in prepared.audit}


@pytest.mark.parametrize(
    ("one", "other", "near"),
    [
        ("The parcel came a week late and the box was torn", "FW: {}", True),
        (
            "The parcel came a week late and the box was torn",
            "{} -- Ann Lee, Accounts, Leeds",
            True,
        ),
        (
            "We waited forty minutes for cold soup and nobody came to say sorry",
            "We waited forty minutes for cold pasta and nobody came to say sorry",
            True,
        ),
        ("Your code is 483920. It expires soon", "Your code is 117054. It expires soon", True),
        ("这家餐厅的菜非常好吃，服务也很周到，下次还会再来", "转发：{}", True),
        ("Посылка пришла на неделю позже, и коробка была порвана", "{} Спасибо", True),
        ("How do I activate my card?", "How do I deactivate my card?", False),
        ("Как включить карту?", "Как выключить карту?", False),
        ("My card has still not arrived, where is it?", "Where is my card? It is not here", False),
        ("room 12", "room 13", False),
    ],
)
def test_edited_copies_are_near_twins_and_paraphrases_are_not(one, other, near):
    other = other.format(one)
    assert (len(set(families([one, other]))) == 1) == near
    assert SeenTexts.of([one]).find([other])[1].tolist() == [near]


def test_the_search_finds_the_pairs_that_comparing_all_of_them_finds():
    random, texts = np.random.default_rng(0), sentences(300, words=30)
    for text, spare in zip(texts[:], sentences(300, words=30, seed=1), strict=True):
        changed = random.random(30) < random.uniform(0, 0.8)
        texts.append(" ".join(np.where(changed, spare.split(), text.split())))
    folded = fold(texts).to_pylist()
    shingles = CountVectorizer(analyzer="char", ngram_range=(5, 5), binary=True)
    first, second = np.split(shingles.fit_transform(folded).toarray(), 2)
    surplus = (first & second).sum(axis=1) - (0.6 * 146 + 10)
    found = families(texts)
    together = found[:300] == found[300:]
    assert together[surplus > 15].all() and together[surplus > 0].mean() > 0.95
    passage = [
        SequenceMatcher(None, *folded[n::300], False).find_longest_match() for n in range(300)
    ]
    is_long = np.array([found.size for found in passage]) - (150 / 4 + 25)
    assert together[is_long > 6].all() and not together[(surplus < -15) & (is_long < -1)].any()
    assert len(set(found)) == 600 - together.sum()


@pytest.mark.parametrize("edit", ["{text} {one}", "{one} {text}", "{one:.35} {text} {other:.35}"])
@pytest.mark.parametrize("copies", [3, 6])
def test_copies_under_different_signatures_stay_on_one_side(edit, copies):
    texts = np.repeat(sentences(100, words=15), copies)
    ones, others = (sentences(len(texts), seed=seed) for seed in (1, 2))
    edits = zip(texts, ones, others, strict=True)
    labels = np.random.default_rng(0).choice(["a", "b"], 100).repeat(copies)
    write(text=[edit.format(text=t, one=a, other=b) for t, a, b in edits], label=labels)
    part = dataset(*OWN).whole
    assert crossing(np.arange(len(texts)) // copies, part.train, part.test) == 0


@pytest.mark.parametrize(
    "form",
    [
        "{text}? Regards, {name}",
        "Dear {name},\n{text}.\n\nThanks,\n{other}",
        "Guten Tag,\n{text}\nMit freundlichen Grüßen\n{name}",
        "{text}\n-- \n{name} | {other} | {footer}",
    ],
)
def test_short_messages_under_different_signatures_stay_on_one_side(form):
    random, footers = np.random.default_rng(0), sentences(4, words=12, seed=2)
    names = [name.title() for name in sentences(40, words=2, seed=1)]
    texts = [
        form.format(text=text, name=random.choice(names), other=random.choice(names), footer=footer)
        for text in sentences(150, words=5)
        for footer in footers
    ]
    write(text=texts, label=random.choice(["a", "b"], 150).repeat(4))
    part = (prepared := dataset(*OWN)).whole
    assert crossing(np.arange(600) // 4, part.train, part.test) == 0 and len(part.test) > 90
    resigned = [form.format(text=t, name="Al", other="Bo", footer="") for t in sentences(150, 5)]
    known = np.logical_or(*prepared.seen.take(part.train).find(resigned))
    assert set(np.flatnonzero(known)) == set(part.train // 4)


@pytest.mark.parametrize(("words", "labelled_by_opening"), [(22, True), (6, False)])
def test_a_stock_opening_is_no_message(words, labelled_by_opening):
    openings, bodies = sentences(10, words=4, seed=1), sentences(200, words=words)
    texts = [f"{openings[row % 10]}. Please {body}" for row, body in enumerate(bodies)]
    labels = np.arange(200) // (1 if labelled_by_opening else 10) % 2
    write(text=texts, label=np.array(["a", "b"])[labels])
    assert audit(dataset(*OWN))["rows_with_near_twin"] < 10


def test_a_word_that_joins_two_sentences_is_no_sign_off():
    firsts, seconds = sentences(50, words=4, seed=1), sentences(200, words=7)
    texts = [f"{firsts[row % 50]}. Also, {second.lower()}" for row, second in enumerate(seconds)]
    write(text=texts, label=["a", "b"] * 100)
    assert audit(dataset(*OWN))["rows_with_near_twin"] < 10


@pytest.mark.parametrize(
    "split",
    [
        ["split.validation=0.2"],
        ["split=cv"],
        ["split=file_order", "split.test=0.21"],
        ["data.group=shop"],
    ],
)
def test_near_twins_stay_together_in_stratified_splits_and_none_is_dropped(split):
    origin = edited()
    prepared = dataset(*OWN, *split)
    assert prepared.dropped.empty and audit(prepared)["rows_with_near_twin"] == 300
    assert audit(prepared)["test_rows_with_near_twin"] == 0 and not prepared.rules_off
    is_a, slack = (prepared.rows["true"] == "a").to_numpy(), 7 if "split=cv" in split else 3
    for part in prepared.folds:
        assert crossing(origin, part.train, part.validation, part.test) == 0
        if "data.group=shop" in split:
            assert crossing(pd.read_csv("own.csv")["shop"].to_numpy(), part.train, part.test) == 0
        else:
            for marks in (is_a, ~is_a):  # in families of three
                assert marks[part.test].sum() / 3 == pytest.approx(marks.sum() / 15, abs=slack)


def test_near_twins_stay_together_in_the_folds_of_a_search():
    origin = edited()
    prepared = dataset(*OWN)
    train = prepared.whole.train
    strata = prepared.strata.take(train)
    rows = strata.sample(np.arange(len(train)), 200, seed=0)
    assert crossing(origin[train], *strata.cut(rows, 0.3, seed=0)) == 0
    assert crossing(origin[train], *(part.test for part in strata.folds(rows, 3, seed=0))) == 0


def test_a_split_by_time_drops_the_earlier_near_twins():
    origin = edited()
    prepared = dataset(*OWN, "split=time", "split.column=day")
    assert len(prepared.whole.test) == 60
    assert crossing(origin, prepared.whole.train, prepared.whole.test) == 0
    assert set(reasons(prepared).values()) == {"near-twin in the test rows"}


def test_with_duplicates_kept_near_twins_cross_and_are_counted():
    origin = edited()
    prepared = dataset(*OWN, "rules.drop_duplicates=false")
    leaked = np.isin(origin[prepared.whole.test], origin[prepared.whole.train]).sum()
    assert audit(prepared)["test_rows_with_near_twin"] == leaked > 40
    assert "near-twin" in prepared.summary()


def test_a_few_near_twins_do_not_become_the_unit_of_intervals():
    texts = sentences(1000)
    write(text=texts + [f"Re: {text}" for text in texts[:10]], label=["a", "b"] * 505)
    assert "group" not in dataset(*OWN).rows


def test_many_near_twins_are_the_unit_of_intervals():
    origin = edited()
    assert np.array_equal(pd.factorize(dataset(*OWN).rows["group"])[0], origin)


def test_near_twins_of_a_fixed_file_leave_the_training_rows():
    texts = sentences(40)
    write(text=texts, label=["a", "b"] * 20)
    write("test.csv", text=[f"Re: {texts[3]}", "new"], label=["b", "a"])
    write("val.csv", text=[f"{texts[4]} Thanks, Jo", "other"], label=["a", "b"])
    assert reasons(dataset(*OWN, "data.test_path=test.csv", "data.validation_path=val.csv")) == {
        3: "near-twin in the test file",
        4: "near-twin in the validation file",
    }


@pytest.mark.parametrize("kind", ["chain", "template"])
def test_near_twins_do_not_swallow_a_class(kind):
    words = sentences(1, words=220, seed=1)[0].split()
    if kind == "chain":
        texts = [" ".join(words[start : start + 20]) for start in range(200)]
    else:
        texts = [f"Your parcel number {n} has left our depot and is on its way" for n in range(200)]
    write(text=texts + sentences(200), label=["a"] * 200 + ["b"] * 200)
    prepared = dataset(*OWN)
    assert prepared.dropped.empty
    assert (prepared.whole.test < 200).sum() == pytest.approx(40, abs=15)
    rows = pd.read_csv("own.csv")
    rows[::5].to_csv("test.csv", index=False)
    rows.drop(rows[::5].index).to_csv("own.csv", index=False)
    assert (dataset(*OWN, "data.test_path=test.csv").whole.train < 160).sum() > 80


def test_a_large_family_leaves_the_split_stratified():
    copies = [f"Your parcel number {n} has left our depot and is on its way" for n in range(80)]
    write(text=copies + sentences(320), label=["a"] * 200 + ["b"] * 200)
    test = dataset(*OWN).whole.test
    assert test.min() >= 80 and (test < 200).sum() == pytest.approx(40, abs=5)


def test_a_shared_footer_does_not_make_texts_near_twins_nor_hide_those_that_are():
    footer, texts = sentences(1, words=60, seed=1)[0], sentences(200)
    texts += [f"Re: {text}" for text in texts[:50]]
    write(text=[f"{text} {footer}" for text in texts], label=["a", "b"] * 125)
    prepared = dataset(*OWN)
    found = prepared.strata.groups
    assert len(set(found)) > 150 and np.array_equal(found[:50], found[200:])
    assert "a form or a footer" in prepared.summary()


def test_emoticons_tell_texts_apart():
    texts = [f"thing {letter} {face}" for letter in "abcdefghij" for face in (":)", ":(")]
    write(text=texts, label=["good", "bad"] * 10)
    assert len(used(dataset(*OWN))) == 20


def test_seen_texts_know_their_twins_and_near_twins():
    texts = sentences(200)
    seen = SeenTexts.of([*texts[:100], "short", "Your code is 483920. It expires soon"])
    new = [texts[0].upper(), "Short!", f"Re: {texts[1]}", "Your code is 117054. It expires soon"]
    twin, near = seen.find([*new, "", *texts[100:]])
    assert np.flatnonzero(twin).tolist() == [0, 1] and np.flatnonzero(near).tolist() == [2, 3]
    assert not np.any(SeenTexts.of(["short"]).find(texts)) and not np.size(seen.find([]))


def test_a_model_that_saw_no_text_knows_no_near_twin():
    texts = [edit + text for text in sentences(20) for edit in ("", "Re: ")]
    assert not np.any(SeenTexts.of(texts).take(np.arange(0)).find(texts))


def test_a_dataset_hands_out_what_it_saw_in_training():
    texts = [f"{text} :)" for text in sentences(40)]
    write(text=texts, label=["a", "b"] * 20)
    prepared = dataset(*OWN)
    twin, near = prepared.seen.take(prepared.whole.train).find(texts + [f"Re: {t}" for t in texts])
    assert np.array_equal(np.flatnonzero(twin), prepared.whole.train)
    assert np.array_equal(np.flatnonzero(near) - 40, prepared.whole.train)


def test_saved_signatures_keep_their_values():
    seen = SeenTexts.of(["Saved models hold these numbers, très précisément"])
    assert (seen.hashes[0], seen.signatures[0, :4].tolist()) == (
        -6114185763978676827,
        [217, 70, 175, 109],
    )


def test_banking77_loses_few_training_rows(real_data):
    files = [f"data.path={real_data}/banking77_train.csv", "data.label=category"]
    prepared = dataset("data=file", *files, f"data.test_path={real_data}/banking77_test.csv")
    assert 100 <= len(prepared.dropped) <= 200


@pytest.mark.parametrize("split", ["split.validation=0.2", "split=cv", "data.test_path=test.csv"])
def test_runs_on_other_columns_share_their_scored_rows_and_none_leaks(split):
    bodies, subjects = sentences(200, words=20), sentences(200, words=9, seed=1)
    bodies[:10], bodies[10:30] = [""] * 10, bodies[30:50]
    subjects[50:55], subjects[60:80] = [""] * 5, [f"Re: {text}" for text in subjects[80:100]]
    subjects[100:110] = subjects[110:120]
    rows = pd.DataFrame({"subject": subjects, "body": bodies, "label": ["a", "b"] * 100})
    rows.to_csv("own.csv")
    rows[::7].to_csv("test.csv")
    choices = {"body": ["body"], "subject": ["subject"], "[subject,body]": ["body"]}
    runs = {choice: dataset(*OWN, f"data.text={choice}", split) for choice in choices}
    cells = pd.concat([rows, rows[::7]], ignore_index=True).replace("^Re: ", "", regex=True)
    alone = runs["body"]
    for choice, run in runs.items():
        assert run.test_digest == alone.test_digest
        assert run.validation_digest == alone.validation_digest
        for part, reference in zip(run.folds, runs["body"].folds, strict=True):
            assert run.rows["id"][part.scored].equals(runs["body"].rows["id"][reference.scored])
            read = cells[choices[choice][0]]
            assert set(read[part.train]) & set(read[part.scored]) <= {""}
            assert (run.rows["masked"][part.train] != "").all()
        assert run.counts["kept"].iloc[-1] == len({*run.whole.train, *run.whole.scored})
    assert set(range(1, 7)) <= set(runs["[subject,body]"].whole.train)


def test_a_long_column_that_repeats_does_not_choose_the_test_rows():
    write(text=sentences(100), product=sentences(5, words=400, seed=1) * 20, label=["a", "b"] * 50)
    beside = dataset(*OWN).test_digest
    write(text=sentences(100), label=["a", "b"] * 50)
    assert dataset(*OWN).test_digest == beside
