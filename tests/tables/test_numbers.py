import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sommelier.errors import SommelierError
from sommelier.tables import ReadOptions, read_table


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    path = tmp_path_factory.mktemp("numbers") / "t.csv"

    def numbers(values, delimiter=";", **options):
        lines = [f'id{delimiter}"{value}"\n' for value in ["price", *values]]
        path.write_text("".join(lines), encoding="utf-8")
        table = read_table(path, ["price"], options=ReadOptions(**options))
        return table.numbers("price", "target.column").tolist()

    return numbers


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["12,5", "1.234", "1.234,50 €", "EUR 7"], [12.5, 1234, 1234.5, 7]),
        (["$1,234", "-$0.5", "(3)", "1e3"], [1234, -0.5, -3, 1000]),
        (["1\u202f234,5", "1'000", "−2"], [1234.5, 1000, -2]),
        (["0,125", "2,250"], [0.125, 2.25]),
        (["", " NA ", "#DIV/0!", "007"], [math.nan, math.nan, math.nan, 7]),
        ([], []),
    ],
)
def test_numbers_as_people_write_them(numbers, values, expected):
    assert numbers(values) == pytest.approx(expected, nan_ok=True)


def test_three_digits_after_a_mark_are_ambiguous(numbers):
    with pytest.raises(SommelierError, match=r'"1\.234" in data row 2 .* Set data\.decimal'):
        numbers(["5", "1.234"])
    with pytest.raises(SommelierError, match="decimal mark or a thousands separator"):
        numbers(["1,234"], delimiter=",")
    assert numbers(["1.234"], decimal="comma") == [1234]
    assert numbers(["1.234"], decimal="point") == [1.234]
    assert numbers(["1.234"], delimiter=",") == [1.234]


@pytest.mark.parametrize("value", ["about 12", "inf", "1e999", "1.2.3", "12 34", "2,5", "1$2"])
def test_a_cell_that_does_not_fit_is_named(numbers, value):
    with pytest.raises(SommelierError) as refusal:
        numbers(["1.5", value])
    assert f'"{value}" in data row 2 of t.csv, column "price"' in str(refusal.value)


@given(st.lists(st.integers(-(10**10), 10**10)), st.sampled_from([",.", ".,", " ,", "'."]))
def test_amounts_round_trip_in_any_style(numbers, cents, marks):
    amounts = [amount / 100 for amount in cents]
    written = [f"{amount:,.2f} €".translate(str.maketrans(",.", marks)) for amount in amounts]
    assert numbers(written) == amounts
