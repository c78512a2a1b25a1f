import numpy as np
import pytest

from analysis.errors import InputError
from analysis.p92.inputs import list_varying_inputs, validate_study_table
from analysis.p92.published import EQ6, P92_INPUTS


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda t: t.drop(columns=["Co", "tempering_h"]), "lacks: Co, tempering time"),
        (lambda t: t.assign(B=t.B.mask(t.heat == "S07")), "needs B for every test, and heat S07"),
        (lambda t: t.head(45), "at least 50 ruptures"),
        (lambda t: t.assign(rupture_h=t.rupture_h.head(45)), "the table has 45 on"),
        (lambda t: t.assign(heat="A"), "on 5 heats"),
        (lambda t: t.assign(stress_mpa=100), "stress to vary"),
        (lambda t: t.assign(**dict.fromkeys(P92_INPUTS[:-2], 1)), "an element or a heat treatment"),
    ],
)
def test_invalid_table_raises_with_cause(corrupt, message, ruptures):
    with pytest.raises(InputError, match=message):
        validate_study_table(corrupt(ruptures))


def test_extra_columns_and_constant_inputs_are_excluded(ruptures):
    table = validate_study_table(ruptures.assign(Ti=np.nan, Co=0.01))
    assert "Ti" not in table
    assert list_varying_inputs(table) == [column for column in P92_INPUTS if column != "Co"]


def test_eq6_has_coefficient_for_each_input():
    assert list(EQ6.index) == ["intercept", *P92_INPUTS]
