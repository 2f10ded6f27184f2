import pandas as pd
import pytest

from sommelier.errors import SommelierError
from sommelier.tables import ReadOptions, Table


def dates(values, kind="date", **options):
    table = Table(pd.DataFrame({"when": values}), "t.csv", options=ReadOptions(**options))
    return table.typed("when", "split.column", kind).tolist()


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
        ["1706745600000000", "1710288000000000000"],
        ["01/Feb/24 12:00 AM", "13/Mar/24"],
        ["202402", "2024. 3. 13"],
        ["Feb 2024", "Wednesday, March 13, 2024 at 12:00 AM"],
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


def test_a_year_of_two_digits_may_come_first():
    values = ["21/01/01", "21/01/18", "22/10/26"]
    with pytest.raises(SommelierError, match=r"day or its year first.*data\.day_first=false"):
        dates(values)
    assert dates(values, day_first=False)[1] == pd.Timestamp(2021, 1, 18)
    assert dates(values, day_first=True)[1] == pd.Timestamp(2018, 1, 21)
    assert dates(["21/01/23", "03/02/24"])[1] == pd.Timestamp(2024, 2, 3)


@pytest.mark.parametrize(
    "written",
    [
        "2024-02-01T09:00:00+05:30",
        "2024-02-01 09:00:00.000+0530",
        "20240201T090000+0530",
        "Thu Feb 01 2024 09:00:00 GMT+0530 (India Standard Time)",
        "Thu Feb 01 09:00:00 +0530 2024",
        "1 Feb 2024, 9:00 AM UTC+5:30",
    ],
)
def test_an_offset_orders_times_and_leaves_the_clock_as_written(written):
    values = [written, "2024-02-01 09:00-00:30"]
    assert dates(values) == [pd.Timestamp(2024, 2, 1, 3, 30), pd.Timestamp(2024, 2, 1, 9, 30)]
    assert dates(values, "local date") == [pd.Timestamp(2024, 2, 1, 9)] * 2


@pytest.mark.parametrize("value", ["soon", "today", "May 3", "10:30", "31/02/2024", "02/14/2024"])
def test_a_cell_that_does_not_fit_is_named(value):
    with pytest.raises(SommelierError, match=f'"{value}" in data row 3 of t.csv'):
        dates(["13/02/2024", "14/02/2024", value])
