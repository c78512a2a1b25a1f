"""Simulated files, each of which differs from good.csv or control.xlsx in one way."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from analysis.reader import read_tests


@pytest.fixture
def control(inputs):
    return read_tests(inputs / "control.xlsx").table


def test_run_outs_remarked_ub(read_error, parse_options, inputs):
    message = read_error(inputs / "runouts-ub.csv")
    assert "row 2: 'UB' under 'Remarks'" in message
    table = read_tests(inputs / "runouts-ub.csv", **parse_options(message)).table
    assert table.stopped_h.dropna().tolist() == [5000] * 36
    assert table.rupture_h.count() == 60


@pytest.mark.parametrize("encoding", [None, "shift_jis"])
def test_shift_jis(inputs, encoding):
    good = read_tests(inputs / "good.csv").table
    table = read_tests(inputs / "shift-jis.csv", encoding=encoding).table
    assert_frame_equal(table, good.assign(heat="鋼" + good.heat)[:24])


def test_heats_a_to_h(inputs):
    table, typed = read_tests(path := inputs / "heats-a-to-h.csv").table, pd.read_csv(path)
    assert table.heat.tolist() == [*"ABCDEFGH"]
    assert table.rupture_h.tolist() == typed["Life (h)"].tolist()


def test_error_for_a_temperature_given_once(inputs, control):
    result = read_tests(inputs / "error-in-block-temperature.xlsx")
    assert_frame_equal(result.table, control.drop([3, 4, 5]).reset_index(drop=True))
    assert result.exclusions == ["Excluded (no temperature): rows 5–7 of sheet 'Tests'."]


@pytest.mark.parametrize("name", ["one-heat-typed-with-percent.xlsx", "wild-date.xlsx"])
def test_workbooks_that_mean_the_same(inputs, control, name):
    assert_frame_equal(read_tests(inputs / name).table[list(control)], control)


def test_true_and_one(inputs):
    typed = pd.read_excel(path := inputs / "true-and-one.xlsx", engine="openpyxl")
    table = read_tests(path).table
    assert 1 in table.Mo.tolist()
    assert table.Mo.tolist() == typed.Mo.tolist()
    assert table.rupture_h.notna().tolist() == typed.Ruptured.tolist()
