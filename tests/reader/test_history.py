import pytest

from analysis.errors import InputError
from analysis.reader import read_history

PERIODS = "600,100,24\n20,0,1.5\n600,100,24\n"


@pytest.mark.parametrize(
    "header",
    ["Duration (h)", "Hours", "Time (h)", "Period (h)", "Duration of service [h]", "duration_h"],
)
def test_shutdowns_and_repeated_rows_count(save, header):
    result = read_history(
        save(f"Metal temperature (°C),Stress (MPa),{header}\n{PERIODS}Total,,49.5")
    )
    assert result.table.to_dict("list") == {
        "temperature_k": [873.15, 293.15, 873.15],
        "stress_mpa": [100, 0, 100],
        "duration_h": [24, 1.5, 24],
    }
    assert result.units["temperature_k"].symbol == "°C"


def test_material_columns_are_kept(save):
    path = save("Heat,T (°C),Stress (MPa),Duration (h),Mo,Zone\n121,600,100,5,1,cross-weld")
    assert read_history(path).table.loc[0, ["heat", "Mo", "Zone"]].tolist() == [
        "121",
        1,
        "cross-weld",
    ]


def test_year_is_no_duration(save):
    path = save("Year;Unit;T (°F);Hoop stress (ksi);Days\n2001;1;1112;10;2\n2002;2;1112;10;3")
    table = read_history(path, only={"Unit": 2}).table
    assert table.iloc[0, :3].tolist() == pytest.approx([873.15, 68.94757, 72])


@pytest.mark.parametrize("row", ["600,,5", "600,-5,5", "600,100,-1", "6000,100,5", "600,100,5,5"])
def test_invalid_period_raises(save, row):
    with pytest.raises(InputError, match="row 5"):
        read_history(save(f"T (°C),Stress (MPa),Duration (h)\n{PERIODS}{row}"))


def test_elapsed_time_is_not_summed(save):
    rows = "".join(f"\n600,100,{hours}" for hours in range(1, 9))
    with pytest.raises(InputError, match="like elapsed time"):
        read_history(save(f"T (°C),Stress (MPa),Time (h){rows}"))
    assert (
        read_history(save(f"T (°C),Stress (MPa),Duration (h){rows}")).table.duration_h.sum() == 36
    )
