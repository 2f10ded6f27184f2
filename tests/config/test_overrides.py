import pytest

from sommelier import SommelierError
from sommelier.config.catalogue import Catalogue
from sommelier.config.overrides import parse
from sommelier.config.planning import plan


@pytest.mark.parametrize(
    ("argument", "values"),
    [
        ("data.path=reviews (1).csv", ["reviews (1).csv"]),
        ("data.path=~/données/l'été=2020.csv", ["~/données/l'été=2020.csv"]),
        ("filter.keep.variety=[Rosé, Nero d'Avola]", [["Rosé", "Nero d'Avola"]]),
        ("filter.keep.variety=Rosé,Merlot", ["Rosé", "Merlot"]),
        ("target.order=[1.10,False,'a, b']", [["1.10", "False", "a, b"]]),
        ("features=bow,[bow,lda]", ["bow", ["bow", "lda"]]),
        ("model.C=1,2.5", [1, 2.5]),
        ("seed=range(3)", [0, 1, 2]),
        ("model.class_weight={a:2}", [{"a": 2}]),
        ("model.class_weight=null", [None]),
        ("data.delimiter=,", [","]),
        ("data.delimiter=;", [";"]),
        ("data.label=007", ["007"]),
        ("data.text='a,b'", ["a,b"]),
        ("note=first try, with 1.50", ["first try, with 1.50"]),
        ("name=1.50", ["1.50"]),
    ],
)
def test_values_are_read_as_typed(argument, values):
    assert [override.value for override in parse(argument)] == values


def test_a_file_that_exists_is_never_a_sweep_or_an_interpolation(workdir):
    (workdir / "[a,b] ${c}.csv").touch()
    (job,) = plan(["data.path=[a,b] ${c}.csv", "note=costs ${5}"], Catalogue(), multirun=True)
    assert job.settings["data"]["path"] == "[a,b] ${c}.csv"
    assert job.settings["note"] == "costs ${5}"


def test_a_stray_word_is_explained():
    with pytest.raises(SommelierError, match="neither a command nor a setting"):
        parse("compar")
