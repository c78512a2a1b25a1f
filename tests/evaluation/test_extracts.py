"""The measured extracts in data/, against their sources."""

import os
from pathlib import Path

import pandas as pd
import pytest

from analysis.creep.datasets import DATA_DIRECTORY
from tools.extract_data import write_extracts


@pytest.mark.parametrize(
    ("name", "test_count", "heat_count", "longest_h"),
    [
        ("type304", 111, 20, 2766),
        ("type316l", 46, 5, 9003),
        ("type316h-sodium", 59, 1, 66_472),
        ("alloy617", 24, 1, 21_304),
        ("type316h", 45, 1, 53_623),
        ("t23", 34, 1, 37_652),
    ],
)
def test_extract_has_documented_size_and_no_zeros(name, test_count, heat_count, longest_h):
    table = pd.read_csv(DATA_DIRECTORY / f"{name}.csv")
    assert (len(table), table.heat.nunique()) == (test_count, heat_count)
    assert table.rupture_h.max() == pytest.approx(longest_h, abs=1)
    assert table.select_dtypes("number").min(axis=None) > 0


def test_committed_extracts_match_script_output(tmp_path):
    source_directory = Path(os.environ.get("CREEP_DATA", ""))
    if not all((source_directory / name).is_dir() for name in ("idaho", "t23")):
        pytest.skip("CREEP_DATA does not name a directory with idaho/ and t23/")
    write_extracts(source_directory, tmp_path)
    paths = list(tmp_path.rglob("*.*"))
    assert len(paths) == 8
    for path in paths:
        assert path.read_text() == (DATA_DIRECTORY / path.relative_to(tmp_path)).read_text()
