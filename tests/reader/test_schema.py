import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from analysis.errors import InputError
from analysis.reader.filters import filter_table
from analysis.schema import is_test_outcome, list_weld_factors, normalise_table, validate_tests

TIDY = pd.DataFrame(
    {
        "heat": ["1", "1", "2"],
        "temperature_k": [873.0, 923, 873],
        "rupture_h": [36.0, np.nan, 90_000],
        "Mo": [1, 1, np.nan],
    }
)
FORMS = {
    "repeated index": TIDY.set_axis([0, 0, 1]),
    "nullable": TIDY.convert_dtypes(),
    "objects": TIDY.astype(object),
    "texts": TIDY.astype("str"),
    "categories": TIDY.astype("category"),
    "durations": TIDY.assign(rupture_h=pd.to_timedelta(["36h", None, "90000h"])),
    "numbered heats": TIDY.assign(heat=[1, 1, 2]),
    "heats as the index": TIDY.set_index("heat"),
}


@pytest.mark.parametrize("table", FORMS.values(), ids=FORMS)
def test_forms_of_one_table(table):
    before = table.copy()
    assert_frame_equal(normalise_table(table), TIDY)
    assert_frame_equal(table, before)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (TIDY.assign(rupture_h=[5, ">9", 7]), "Row 1: '>9' under 'rupture_h'"),
        (TIDY.assign(rupture_h=pd.Timestamp("2020")), "not a number"),
        (TIDY.assign(Mo=True), "not a number"),
        (pd.concat([TIDY, TIDY.Mo], axis=1), "two columns named 'Mo'"),
        (TIDY.to_numpy(), "must be a pandas DataFrame"),
    ],
)
def test_invalid_table_raises(table, expected):
    with pytest.raises(InputError, match=expected):
        normalise_table(table)


def test_rows_of_a_tidy_table_can_be_chosen():
    assert filter_table(TIDY, {"Heat": ["1", "2"], "temperature": ["873"]}).index.tolist() == [0, 2]
    for only in ({"heat": ["3"]}, {"cast": ["1"]}, {"heat": ["2"], "temperature_k": [923]}):
        with pytest.raises(InputError, match="only"):
            filter_table(TIDY, only)


@pytest.mark.parametrize("heats", [[1, 1, None], [1.0, "1", None], ["1.0", np.int64(1), np.nan]])
def test_heat_labels_do_not_depend_on_their_type(heats):
    assert normalise_table(TIDY.assign(heat=heats)).heat.fillna("").tolist() == ["1", "1", ""]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"stress_mpa": [1, 0, 1]}, "'stress_mpa' is not positive in row 1"),
        ({"temperature_k": [1, 1, np.inf]}, "'temperature_k' is not a finite number in row 2"),
        ({"rupture_h": [1, np.nan, 2]}, "'rupture_h' has a missing value in row 1"),
        ({"rupture_h": [1, np.nan, 2], "stopped_h": 5}, "at least 3 ruptures"),
        ({"heat": ["A", None, "B"]}, "'heat' is blank in row 1"),
    ],
)
def test_invalid_tests_raise(changes, expected):
    with pytest.raises(InputError, match=expected):
        validate_tests(TIDY.assign(**{"stress_mpa": 100, "rupture_h": [1, 2, 3]} | changes))


@pytest.mark.parametrize(
    ("header", "levels", "expected"),
    [
        ("Type", ["base", "cross-weld"], True),
        ("Zone", ["BM", "HAZ"], True),
        ("Weld", ["no", "yes"], True),
        ("Remarks", [None, "Weldment"], True),
        ("Treatment", ["annealed", "post-weld heat treatment"], False),
        ("Fracture location", ["base", "weld"], False),
    ],
)
def test_weld_factors(header, levels, expected):
    assert list_weld_factors(pd.DataFrame({header: levels})) == [header] * expected


def test_outcomes_are_told_from_descriptors():
    outcomes = ["Elongation (%)", "Minimum Creep Rate (%/h)", "RA (%)", "Strain to Rupture", "Z"]
    descriptors = ["Grain size", "Treatment", "Cooling rate", "Product form", "Al", "As", "Zr"]
    assert list(filter(is_test_outcome, outcomes + descriptors)) == outcomes
