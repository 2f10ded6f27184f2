"""A table's other columns: as features, as the time of a split, and in filters."""

import numpy as np
import pandas as pd
import pytest

from sommelier import SommelierError
from tests.data.preparing import OWN, dataset, reasons, sentences, table, used, write

pytestmark = pytest.mark.usefixtures("workdir")

TIME = [*OWN, "split=time", "split.column=day"]
DAYS = pd.date_range("2021-11-20", periods=50)


def test_columns_come_as_numbers_dates_or_text_and_change_no_test_row():
    table(
        price=["$1,200.50", ""] * 10,
        day=["31/01/2024", ""] * 10,
        shop=[" Leeds", ""] * 10,
        area=["01234", "98765", "98765", "1234"] * 5,
    )
    names = ("price", "day", "shop", "area")
    plain, prepared = dataset(*OWN), dataset(*OWN, "rules.check_columns=false", columns=names)
    assert prepared.columns.iloc[0].tolist() == [
        1200.5,
        pd.Timestamp(2024, 1, 31),
        "Leeds",
        "01234",
    ]
    assert prepared.columns.iloc[1].isna().tolist() == [True, True, True, False]
    assert prepared.test_digest == plain.test_digest and prepared.texts_digest != plain.texts_digest


@pytest.fixture
def shop():
    random = np.random.default_rng(0)
    size = random.integers(0, 3, 300)
    price = (100 * size + random.uniform(10, 30, 300)).round(2)
    label = random.choice(["a", "b", "c"], 300)
    typo = np.where(np.arange(300) == 7, "x", label)
    write(
        text=sentences(300, words=3),
        **{"price": price, "euros": (price * 0.9).round(1), "rank": -np.log(price)},
        **{"band": price // 10, "size": size, "noisy": price + random.normal(0, 20, 300)},
        **{"label": label, "code": pd.factorize(label)[0], "typo": typo, "serial": range(300)},
        **{"tags": [["x", each] for each in label.tolist()], "is_a": label == "a"},
    )


@pytest.mark.parametrize(
    ("target", "refused", "accepted"),
    [
        (["data.label=label"], ["LABEL", "code", "typo"], ["price", "serial", "size"]),
        (["data.label=price"], ["price", "euros", "rank", "band"], ["size", "noisy", "serial"]),
        (["data.label=price", "target=bands", "target.cuts=[20]"], ["price", "euros"], ["noisy"]),
        (["data.label=tags"], ["tags", "is_a", "code"], ["size"]),
    ],
)
def test_a_column_that_gives_the_label_away_is_refused(shop, target, refused, accepted):
    assert list(dataset(*OWN, *target, columns=tuple(accepted)).columns) == accepted
    for name in refused:
        with pytest.raises(SommelierError, match=f'Column "{name}" .* gives the label away'):
            dataset(*OWN, *target, columns=(name,))


@pytest.mark.parametrize("classes", [2, 6, 40])
def test_columns_that_nearly_give_the_label_away_are_refused_unless_overruled(classes):
    random = np.random.default_rng(0)
    label = np.sort(random.integers(0, classes, 1200))

    def garbled(share):
        return np.where(random.random(1200) < share, random.integers(0, classes, 1200), label)

    leaking = {
        "id": range(1200),
        "ticket": [f"T-{n:05}" for n in range(1200)],
        "day": pd.date_range("2020-01-01", periods=1200),
        "province": [f"p{code}-{random.integers(3)}" for code in garbled(0.03)],
        "agent": [f"a{hash((int(code), int(random.integers(300 // classes))))}" for code in label],
        "refund": np.where(label == 0, random.uniform(1, 99, 1200), np.nan),
    }
    useful = {"hint": [f"h{code}" for code in garbled(0.3)], "amount": random.random(1200)}
    if classes == 40:  # a class this small may follow a column by chance
        del leaking["refund"]
    write(text=sentences(1200, 3), label=[f"c{code}" for code in label], **leaking, **useful)
    assert not dataset(*OWN, columns=tuple(useful)).rules_off
    for name in leaking:
        with pytest.raises(SommelierError, match=f'"{name}" .* rules.check_columns=false'):
            dataset(*OWN, columns=(name,))
    overruled = dataset(*OWN, "rules.check_columns=false", columns=tuple(leaking))
    assert overruled.rules_off == ["check_columns"]


def test_tied_dates_that_move_the_cut_are_explained():
    table(count=100, day=DAYS[:3].repeat([50, 47, 3]))
    assert "the cut nearest to 20% tests 3 of 100" in dataset(*TIME).summary()
    assert "tied dates" not in dataset(*TIME, "split.test=0.5").summary()


def test_by_time_a_class_that_is_new_in_the_test_rows_still_reaches_the_model():
    write(text=sentences(50), label=["a", "b"] * 23 + ["new"] * 4, day=DAYS)
    prepared = dataset(*TIME)
    assert prepared.folds[0].train.tolist() == list(range(40))
    assert prepared.whole.train.tolist() == [*range(40), *range(46, 50)]


@pytest.mark.parametrize("written", ["%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y", "%Y%m%d", "%s"])
def test_the_latest_rows_are_tested(written):
    days = pd.Series(np.random.default_rng(0).permutation(DAYS.repeat(2)))
    table(count=100, day=[day.strftime(written) for day in days])
    part = dataset(*TIME, "split.validation=0.25").whole
    train, validation, test = (days[rows] for rows in (part.train, part.validation, part.test))
    assert (len(train), len(validation), len(test)) == (60, 20, 20)
    assert train.max() < validation.min() <= validation.max() < test.min()


def test_by_time_a_day_is_not_parted_and_the_earliest_twin_is_kept():
    table([("text number 19", "b"), ("undated", "a")], day=[*DAYS[:4].repeat(5), DAYS[0], None])
    prepared = dataset(*TIME, "split.test=0.3")
    assert prepared.whole.test.tolist() == [15, 16, 17, 18]
    assert reasons(prepared) == {19: "duplicate text", 21: "no date (split.column)"}


def test_by_time_a_row_with_only_a_subject_trains_unless_it_is_late():
    bodies = ["", *sentences(48), ""]
    write(subject=sentences(50, words=3, seed=1), body=bodies, label=["a", "b"] * 25, day=DAYS)
    prepared = dataset(*TIME, "data.text=[subject,body]")
    assert prepared.whole.train.tolist() == list(range(39)) and list(reasons(prepared)) == [49]


def test_by_time_a_tested_group_leaves_the_training_rows():
    table(day=DAYS[:20], user=[19, *range(1, 20)])
    assert reasons(dataset(*TIME, "data.group=user")) == {0: "group in the test rows"}


@pytest.mark.parametrize(
    ("days", "message"),
    [(["01/02/2024", "03/04/2024"], "day_first"), (["2024-01-02"] * 2, 'the same "day"')],
)
def test_dates_that_give_no_order_are_refused(days, message):
    table(day=days * 10)
    with pytest.raises(SommelierError, match=message):
        dataset(*TIME)


@pytest.mark.parametrize(
    ("conditions", "first", "last"),
    [
        (["at_least.day=2021-12-01", "at_most.day=2021-12-10"], "2021-12-01", "2021-12-10"),
        (["at_least.day=2021-12", "at_most.day=2021-12"], "2021-12-01", "2021-12-31"),
        (["at_least.day=25/11/2021", "at_most.day=2021"], "2021-11-25", "2021-12-31"),
    ],
)
def test_a_date_as_a_bound_includes_its_whole_day_month_or_year(conditions, first, last):
    table(count=50, day=DAYS + pd.Timedelta(hours=15))
    kept = used(dataset(*OWN, *(f"filter.{condition}" for condition in conditions)))
    assert DAYS[kept["row"]].equals(pd.date_range(first, last))


def test_few_shot_samples_are_nested_and_leave_the_test_rows_alone():
    table([(f"rare {n}", "c") for n in range(5)], count=100)
    whole, few, more = (dataset(*OWN, f"split.per_class={n}") for n in ("null", 3, 10))
    assert few.test_digest == more.test_digest == whole.test_digest
    assert set(few.whole.train) < set(more.whole.train) < set(whole.whole.train)
    assert more.rows["true"][more.whole.train].value_counts().to_dict() == {
        "a": 10,
        "b": 10,
        "c": 4,
    }
    assert "Under 10 training rows (split.per_class): c." in more.summary()


def test_few_shot_samples_of_label_sets_have_enough_rows_of_each_label():
    write(text=sentences(90, words=3), label=[["a"], ["a", "b"], ["c"]] * 30)
    prepared = dataset(*OWN, "split.per_class=4")
    counts = prepared.rows["true"][prepared.whole.train].explode().value_counts()
    assert counts["b"] == counts["c"] == 4 <= counts["a"] <= 8


def test_kept_columns_come_as_typed_or_as_dates_and_change_no_test_row():
    table(id=[f"{n:03}" for n in range(20)], channel=["mail", ""] * 10, day=DAYS[:20], secret="x")
    prepared = dataset(*OWN, "data.keep=[id,channel,day]")
    assert prepared.rows.loc[1, ["kept_id", "channel", "day"]].tolist() == ["001", "", DAYS[1]]
    assert "secret" not in prepared.rows and prepared.test_digest == dataset(*OWN).test_digest
    with pytest.raises(SommelierError, match=r'No column "chanel".*data\.keep'):
        dataset(*OWN, "data.keep=[chanel]")
