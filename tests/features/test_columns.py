import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from sommelier.errors import SommelierError
from sommelier.features import Columns


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    rows = 900
    frame = pd.DataFrame(
        {
            "price": random.lognormal(3, 1.5, rows).round(2),
            "country": random.choice(["Perú", "Chile", "New Zealand"], rows),
            "code": random.choice(["007", "12", "1.50"], rows),
            "sale": random.choice(["true", "false"], rows),
            "day": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(0, 9000, rows), "h"),
        }
    )
    return frame.mask(random.random(frame.shape) < 0.1)


@pytest.fixture(scope="module")
def fitted(table):
    return Columns(list(table)).fit(table)


def active(fitted, **row):
    """The features of one row that are not 0, relative to a category's."""
    [values] = fitted.transform(pd.DataFrame([row])).toarray() * len(fitted.levels_) ** 0.5
    return {
        name: round(float(value), 3)
        for name, value in zip(fitted.get_feature_names_out(), values, strict=True)
        if value
    }


def test_the_matrix_suits_every_model(fitted, table):
    matrix = fitted.transform(table)
    assert matrix.dtype == np.float32
    assert matrix.min() == 0 and matrix.max() <= 1
    assert matrix.shape == (len(table), len(set(fitted.get_feature_names_out())))
    assert fitted.transform(table[:0]).shape == (0, matrix.shape[1])
    for row in range(12):
        assert (fitted.transform(table[row : row + 1]) != matrix[row]).nnz == 0


def as_csv(table, **options):
    return pd.read_csv(io.StringIO(table.to_csv(index=False)), **options)


@pytest.mark.parametrize(
    "form",
    [
        as_csv,
        lambda table: as_csv(table, dtype=str, keep_default_na=False),
        lambda table: as_csv(table).convert_dtypes(),
        lambda table: as_csv(table, dtype_backend="pyarrow"),
        lambda table: pd.DataFrame(json.loads(table.to_json(orient="records", date_format="iso"))),
        lambda table: table.astype(object)[::-1].iloc[::-1, ::-1],
        lambda table: table.astype("category"),
        lambda table: table.astype({"price": "float32"}),
        lambda table: table.assign(day=table["day"].dt.tz_localize("UTC")),
        lambda table: table.assign(day=table["day"].dt.strftime("%d/%m/%Y %H:%M")),
        lambda table: table.assign(country=" " + table["country"].str.upper().str.normalize("NFD")),
        lambda table: table.assign(price=table["price"].map("${:,.2f}".format, "ignore")),
        lambda table: table.assign(price=table["price"].astype(str).str.replace(".", ",")),
    ],
)
def test_any_form_of_the_table_gives_the_same_features(fitted, table, form):
    assert (fitted.transform(form(table)) != fitted.transform(table)).nnz == 0


def test_rare_unseen_missing_and_extreme_values():
    train = pd.DataFrame({"n": [10.0] * 5 + [20.0] * 4, "c": [*"aaaabbbb", "once"]})
    fitted = Columns(["n", "c"]).fit(train)
    assert active(fitted, n=12.5, c="A") == {
        "n near 10": 0.75,
        "n near 20": 0.25,
        "n rank": 0.25,
        "c = a": 1,
    }
    assert active(fitted, n=1e9, c="once") == active(fitted, n=20, c="never")
    assert active(fitted, n=None, c="") == {"n is missing": 1, "c is missing": 1}


def test_empty_and_constant_columns_do_no_harm():
    train = pd.DataFrame({"a": np.nan, "b": 3.0, "c": None, "d": pd.NaT}, index=range(4))
    fitted = Columns(list(train)).fit(train)
    later = pd.DataFrame({"a": [1], "b": [np.inf], "c": ["x"], "d": ["2020-01-01"]})
    assert np.isfinite(fitted.transform(later).data).all()


def test_a_linear_model_can_follow_a_skewed_curve_and_a_weekday(table):
    table = table.dropna()
    target = np.log(table["price"]) + 2 * (table["day"].dt.day_name() == "Sunday")
    columns = Columns(["price", "day"]).fit(table[:400])
    ridge = Ridge(0.01).fit(columns.transform(table[:400]), target[:400])
    assert ridge.score(columns.transform(table[400:]), target[400:]) > 0.97


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="price"), '"price".*country, code'),
        (lambda table: ["a text"], '"price".*no columns'),
        (lambda table: table.assign(price="cheap"), '"cheap".*"price".*not a number'),
        (lambda table: table.assign(price="1,234"), "thousands separator"),
        (lambda table: table.assign(day="03/04/2020"), "day or its month"),
        (lambda table: table.assign(day="soon"), "soon"),
    ],
)
def test_bad_input_is_named(fitted, table, change, message):
    with pytest.raises(SommelierError, match=message):
        fitted.transform(change(table))


@pytest.mark.parametrize("names", [[], "price"])
def test_names_must_be_a_list(names):
    with pytest.raises(SommelierError, match=r"features\.columns\.names"):
        Columns(names).check()
