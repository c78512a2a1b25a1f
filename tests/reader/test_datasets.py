import pandas as pd
import pytest

from analysis.creep.data.catalogue import MEASURED
from analysis.creep.datasets import DATA_DIRECTORY, load
from analysis.errors import InputError, use_option_names


@pytest.mark.parametrize("name", MEASURED)
def test_measured_table_keeps_every_column(name):
    dataset = load(name)
    assert list(dataset.table) == list(pd.read_csv(DATA_DIRECTORY / f"{name}.csv"))
    assert (dataset.kind, dataset.table.heat.dtype) == ("measured", "str")


@pytest.mark.parametrize(
    "options",
    [
        {"columns": {"a": "heat"}},
        {"sheet": "S"},
        {"compositions": "x"},
        {"decimal": ","},
        {"encoding": "gbk"},
        {"fill_down": "heat"},
        {"shet": None},
    ],
)
def test_option_without_effect_raises(options):
    with pytest.raises(InputError, match=f"^{next(iter(options))} does not apply to the named"):
        load("type304", **options)


def test_command_error_names_the_option():
    with use_option_names(), pytest.raises(InputError, match=r"^--column does not apply"):
        load("t23", columns={"a": "heat"})


@pytest.mark.parametrize("text", ["0.05..0.06", "0.05-0.06", ".05:.06", "0.05 to 0.06"])
def test_only_takes_a_range_in_a_named_table_and_in_a_file(read, text):
    table = load("type304").table
    expected = table.rupture_h[table.C.between(0.05, 0.06)].tolist()
    assert 0 < len(expected) < len(table)
    assert load("type304", only={"C": text}).table.rupture_h.tolist() == expected
    saved = table.to_csv(index=False, sep=";", decimal=",")
    assert read(saved, only={"C": text}).table.rupture_h.tolist() == expected


def test_range_may_be_open_and_must_match():
    assert load("t23", only={"stress": "..100"}).table.stress_mpa.max() == 100
    with pytest.raises(InputError, match=r"'900\.\.' under 'stress'"):
        load("t23", only={"stress": "900.."})
