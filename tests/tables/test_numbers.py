import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sommelier.errors import SommelierError
from sommelier.support.notation import kind_of
from sommelier.tables import ReadOptions, read_table


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    path = tmp_path_factory.mktemp("numbers") / "t.csv"

    def numbers(values, delimiter=";", **options):
        lines = [f'id{delimiter}"{value}"\n' for value in ["price", *values]]
        path.write_text("".join(lines), encoding="utf-8")
        table = read_table(path, ["price"], options=ReadOptions(**options))
        return table.typed("price", "target.column", "number").tolist()

    return numbers


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["12,5", "1.234", "1.234,50 €", "EUR 7"], [12.5, 1234, 1234.5, 7]),
        (["$1,234", "-$0.5", "(3)", "1e3"], [1234, -0.5, -3, 1000]),
        (["1\u202f234,5", "1'000", "−2"], [1234.5, 1000, -2]),
        (["10.0%", "-2.5 %", "CAD 120"], [10, -2.5, 120]),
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


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["USD 120", "CAD 120", "#VALUE!"], "number"),
        (["1.4.1", "2.0.3", "10.2.7"], "text"),
        (["10.12.14.200", "1.2.30.4"], "text"),
        (["01234", "98765"], "text"),
        (["Marketing 2024", "Mayfair 12"], "text"),
        (["17/Jul/23 01:00 AM", "n/a"], "local date"),
        (["20240201", "20240313"], "number"),
    ],
)
def test_a_column_s_kind_follows_the_grammar_that_reads_it(cells, kind):
    assert kind_of(pd.Series(cells)) == kind


@given(st.lists(st.integers(-(10**10), 10**10)), st.sampled_from([",.", ".,", " ,", "'."]))
def test_amounts_round_trip_in_any_style(numbers, cents, marks):
    amounts = [amount / 100 for amount in cents]
    written = [f"{amount:,.2f} €".translate(str.maketrans(",.", marks)) for amount in amounts]
    assert numbers(written) == amounts
