import hashlib
import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from analysis.creep.data.catalogue import SIMULATED
from analysis.creep.datasets import load
from analysis.errors import InputError
from analysis.reader import read_conditions, read_creep_table, read_tests
from analysis.schema import locate_row

MANUAL = Path(__file__).parents[2] / "docs" / "reading-files.md"


@pytest.mark.parametrize("name", ["clean.csv", "semicolons.csv", "data-sheet.xlsx"])
def test_one_study_saved_four_ways(inputs, name):
    expected = pd.read_csv(inputs / "clean.csv")
    pd.testing.assert_frame_equal(read_tests(inputs / name).table, expected, rtol=1e-6)


def test_run_outs_stay_in_the_table_and_read_back(read, inputs):
    table = read_creep_table(inputs / "run-outs.csv")
    pd.testing.assert_frame_equal(
        table[:54].drop(columns="stopped_h"), pd.read_csv(inputs / "clean.csv")
    )
    assert (
        table.stopped_h.notna().tolist()
        == table.rupture_h.isna().tolist()
        == [False] * 54 + [True] * 3
    )
    assert_reads_back(table, read)


def test_rows_excluded_are_logged(save, caplog):
    table = read_creep_table(save("T (K),stress (MPa),life (h)\n873,100,5\n873,,6"))
    assert "Excluded (no stress): row 3." in table.attrs["notes"]
    assert [(r.levelname, r.getMessage()) for r in caplog.records] == [
        ("WARNING", "tests.csv: Excluded (no stress): row 3.")
    ]


def test_test_keeps_its_row_number_through_any_filter(inputs):
    table = read_creep_table(inputs / "data-sheet.xlsx")
    for part in (table[2:].sort_values("stress_mpa"), table[2:].reset_index(drop=True)):
        label = part.index[part.rupture_h == table.rupture_h[2]][0]
        assert locate_row(part, label) == "row 6 of sheet 'Rupture'"
    assert table.attrs["units"]["temperature_k"].from_tidy(table.temperature_k[0]) == 450
    assert json.loads(json.dumps(table.attrs))["units"]["stress_mpa"][0] == "kgf/mm²"


def test_pipe_is_read_once_and_its_bytes_are_hashed(inputs):
    data = (inputs / "clean.csv").read_bytes()
    read_end, write_end = os.pipe()
    os.write(write_end, data)
    os.close(write_end)
    result = read_tests(f"/dev/fd/{read_end}")
    os.close(read_end)
    assert (len(result.table), result.sha256) == (54, {"tests": hashlib.sha256(data).hexdigest()})


MIXED = """Heat,Grade,Source,T (°C),Stress (MPa),Life (h),Mo,Remarks
A,P91,"Lee, 1990",600,100,1,1,
A,,Kim,650.0,100,2,,
B,P92,Kim,600,100,3,0.5,
C,Inconel,Kim,6000,x,4,99,UB"""


@pytest.mark.parametrize(
    ("typed", "lives"),
    [
        ('--only "Grade=P91,P92"', [1, 2, 3]),
        ('--only "grade=P91" --only "Source=Kim"', [2]),
        ('--only "Source=Lee, 1990"', [1]),
        ('--only "T (°C)=650"', [2]),
    ],
)
def test_only_takes_rows_by_any_column_and_ignores_the_rest(read, parse_options, typed, lives):
    table = read(MIXED, **parse_options(typed)).table
    assert table.rupture_h.tolist() == lives
    assert table.Mo.notna().all()


def test_only_by_a_column_of_the_compositions(read, save):
    analyses = save("Heat,Maker,Mo\nA,X,1\nB,Y,none given", "analyses")
    text = "Heat,T (K),Stress (MPa),Life (h)\nA,873,100,1\nB,873,100,2"
    assert read(text, compositions=analyses, only={"Maker": "X"}).table.heat.tolist() == ["A"]


def test_mistyped_only_raises(read_error):
    assert "'P9' under 'Grade', which holds 'P91'" in read_error(
        MIXED, only={"Grade": ["P91", "P9"]}
    )
    assert "names 'Garde'" in read_error(MIXED, only={"Garde": ["P91"]})
    assert "No row meets" in read_error(MIXED, only={"Grade": ["P92"], "Heat": ["A"]})


def test_notes_give_each_header_and_unit(inputs):
    notes = read_tests(inputs / "data-sheet.xlsx").notes
    assert "Temperature: 'Test temperature (°C)' in °C." in notes
    assert "Stress: 'Stress (kgf/mm2)' in kgf/mm²." in notes


def assert_reads_back(table, read):
    actual = read(table.to_csv(index=False)).table
    pd.testing.assert_frame_equal(actual, table, check_dtype=False, check_exact=True)


@pytest.mark.parametrize("name", SIMULATED)
def test_shipped_tables_read_back_unchanged(read, name):
    assert_reads_back(load(name).table, read)


@pytest.mark.parametrize("name", ["map-2.25cr", "map-9-12cr"])
def test_measured_tables_read_back_unchanged(read, name, map_path):
    assert_reads_back(load(name).table, read)


def test_manuals_example(read):
    text, printed = re.findall(r"```text\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[:2]
    assert read(text).notes == printed.splitlines()


CORRUPT_CELLS = [
    "",
    "0",
    "1,234",
    ">5",
    "<1",
    "x",
    '"',
    "〃",
    "Total",
    "heat",
    "C",
    "°C",
    "Status",
    "\n",
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5), st.sampled_from(CORRUPT_CELLS))))
def test_damaged_table_is_read_whole_or_refused(read, damage):
    grid = [["heat", "T (K)", "stress (MPa)", "life (h)", "C", "Mo"]]
    grid += [[heat, "873", "100", "500", "0.1", "1"] for heat in "AAB"]
    for row, column, text in damage:
        grid[row][column] = text
    try:
        table = read("\n".join(map(";".join, grid))).table
    except InputError as error:
        assert "tests.csv" in str(error)
    else:
        time = table.rupture_h.fillna(table.get("stopped_h", np.nan))
        assert (table[["temperature_k", "stress_mpa"]].assign(time=time) > 0).all(axis=None)


def test_conditions_keep_every_row_and_blank(save):
    text = "Heat,T (°C),Stress (ksi),Target life (h),Mo\nA,600,10,,1\n,,,10^5,\nB,,,,\nA,550,,1e5,2"
    expected = {
        "heat": ["A", np.nan, "B", "A"],
        "temperature_k": [873.15, np.nan, np.nan, 823.15],
        "stress_mpa": [68.94757, np.nan, np.nan, np.nan],
        "rupture_h": [np.nan, 1e5, np.nan, 1e5],
        "Mo": [1, np.nan, np.nan, 2],
    }
    table = read_conditions(save(text + "\n\nAll heats were tempered.")).table
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected))


@pytest.mark.parametrize("text", ["T (°C)\n600", "Temperature\n°C\n600", "Boiler\nT (°C)\n600"])
def test_one_temperature_is_enough(save, text):
    assert read_conditions(save(text)).table.to_dict("list") == {"temperature_k": [873.15]}


def test_invalid_condition_affects_only_its_row(save):
    result = read_conditions(save("T (°C),W\n600,1.8\n600,180\n650,0"))
    assert result.table.temperature_k.isna().tolist() == [False, True, False]
    assert result.table.W[0] == 1.8
    assert result.notes[-1].startswith("No answer ('180' under 'W' is outside")


def test_conditions_need_a_temperature(save):
    with pytest.raises(InputError, match="no temperature column"):
        read_conditions(save("Stress (MPa),Mo\n100,1"))
