import pandas as pd
import pytest

from sommelier.errors import SommelierError
from sommelier.tables import ReadOptions, Table, parse_date


def dates(values, **options):
    table = Table(pd.DataFrame({"when": values}), "t.csv", options=ReadOptions(**options))
    return table.dates("when", "split.column").tolist()


@pytest.mark.parametrize(
    "values",
    [
        ["2024-02-01", "2024-03-13"],
        ["2024/2/1", "20240313"],
        ["01.02.2024", "13.03.2024"],
        ["2/1/24", "3/13/24 12:00 AM"],
        ["2024-02-01", "13/03/2024"],
        ["1 Feb 2024", "March 13th, 2024"],
        ["01-Feb-24", "Wed, 13 Mar 2024 00:00:00 GMT"],
        ["2024-02-01T02:00:00+02:00", "2024-03-13T00:00:00.000Z"],
        ["1706745600", "1710288000000"],
    ],
)
def test_dates_as_people_write_them(values):
    expected = [pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 3, 13), pd.NaT, pd.NaT]
    assert dates([*values, "", "N/A"]) == expected


def test_day_or_month_is_never_guessed():
    values = ["03/03/2024", "01/02/2024"]
    with pytest.raises(SommelierError, match=r'"01/02/2024" in data row 2 .* data\.day_first=true'):
        dates(values)
    assert dates(values, day_first=True)[1] == pd.Timestamp(2024, 2, 1)
    assert dates(values, day_first=False)[1] == pd.Timestamp(2024, 1, 2)
    with pytest.raises(SommelierError, match=r'"01/02/2024" in filter\.at_least .* 2024-12-31'):
        parse_date("01/02/2024", "filter.at_least")


@pytest.mark.parametrize("value", ["soon", "today", "May 3", "10:30", "31/02/2024", "02/14/2024"])
def test_a_cell_that_does_not_fit_is_named(value):
    with pytest.raises(SommelierError, match=f'"{value}" in data row 3 of t.csv'):
        dates(["13/02/2024", "14/02/2024", value])
