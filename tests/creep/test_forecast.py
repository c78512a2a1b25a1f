"""The columns of a forecast, for each kind of row."""

import numpy as np
import pandas as pd
import pytest

from analysis import fit_life
from analysis.creep.forecast import forecast
from analysis.experiments.scenarios import (
    GRADE,
    MO_EFFECT,
    compute_true_log_life,
    simulate_two_grades,
)

CONDITION = {"temperature_k": 873.15, "stress_mpa": 150.0}


def predict_rows(model, *changes, **options):
    return forecast(model, pd.DataFrame([CONDITION | change for change in changes]), **options)


@pytest.mark.parametrize("method", ["hierarchical", "paper"])
def test_strength_gives_target_life(study, method):
    model = fit_life(study, method=method, constant=30, degree=2)
    rows = pd.DataFrame({"temperature_k": [830, 873, 900], "Mo": GRADE["Mo"][0]})
    result = forecast(model, rows, 50_000)
    at_median, at_bound = (
        rows.assign(stress_mpa=result[f"strength{n}_mpa"]) for n in ("", "_lower")
    )
    assert list(forecast(model, at_median).median_h) == pytest.approx([5e4] * 3, rel=1e-3)
    assert list(forecast(model, at_bound).lower_h) == pytest.approx([5e4] * 3, rel=1e-3)
    expected = compute_true_log_life(result.strength_mpa, rows.temperature_k)
    assert list(expected) == pytest.approx([np.log10(5e4)] * 3, abs=0.15)


def test_row_without_material_is_random_heat(study, model):
    random, average = predict_rows(model, {}, study[list(GRADE)].mean().to_dict()).itertuples()
    assert random.median_h == pytest.approx(average.median_h, rel=0.15)
    assert random.lower_h < average.lower_h
    assert (random.tested_heat, random.note, random.extrapolates) == (False, "", "")


def test_flags_name_each_extrapolated_quantity(model):
    changes = {
        "composition (Cr, Mo)": {"Mo": 0.8, "Cr": 10},
        "composition (W)": {"W": 1.8},
        "": {"W": 0},
        "stress": {"stress_mpa": 250, "temperature_k": 830},
        "temperature": {"temperature_k": 815, "stress_mpa": 240},
        "temperature; time": {"temperature_k": 700},
    }
    result = predict_rows(model, *changes.values())
    assert list(result.extrapolates) == list(changes)
    assert ["nothing of W" in note for note in result.note] == [False, True, *[False] * 4]


def test_constant_element_is_flagged(study):
    model = fit_life(study.assign(W=0.01))
    assert model.set_aside == ("W",)
    assert predict_rows(model, {"W": 2}).extrapolates.item() == "composition (W)"


def test_tested_heat_has_narrower_interval(study, model):
    contents = study.loc[0, list(GRADE)].to_dict()
    result = predict_rows(
        model, {"heat": "H01"}, contents | {"heat": "new"}, contents | {"heat": "H01", "Mo": 0.9}
    )
    widths = np.log10(result.upper_h / result.lower_h)
    assert list(result.tested_heat) == [True, False, False]
    assert widths[0] < 0.85 * widths[1]
    assert "No tested heat is named 'new'" in result.note[1]
    assert "not that of 'H01'" in result.note[2]


def test_invalid_row_gets_note_and_others_are_predicted(model):
    rows = {"heat": "H99"}, {"temperature_k": np.nan}, {"stress_mpa": -1}, {"rupture_h": 1e-300}, {}
    result = predict_rows(model, *rows)
    assert list(result.strength_mpa.notna()) == [False, False, False, False, True]
    for note, expected in zip(
        result.note, ["'H99'", "temperature", "positive", "twice"], strict=False
    ):
        assert expected in note
    assert result.median_h.iloc[-1] == pytest.approx(predict_rows(model, {}).median_h.item())
    assert predict_rows(model, rows[0]).median_h.isna().all()


def test_each_treatment_of_heat_gets_row(study):
    treated = study.assign(tempering_k=1033.0, tempering_h=2.0)
    softer = treated[treated.heat == "H02"].assign(tempering_k=1073.0)
    softer["rupture_h"] /= 4
    model = fit_life(pd.concat([treated, softer], ignore_index=True))
    result = predict_rows(
        model, {"heat": "H02"}, {"heat": "H01"}, {"heat": "H02", "tempering_k": 1073}
    )
    assert list(result.index) == [0, 0, 1, 2]
    assert list(result.treatment.str.removeprefix("tempering temperature ")) == [
        *("1033 K", "1073 K", "", "1073 K")
    ]
    assert result.median_h.iloc[0] / result.median_h.iloc[1] == pytest.approx(4, rel=0.25)


def test_time_is_measured_against_tests_of_own_grade():
    table = simulate_two_grades(np.random.default_rng(0))
    is_weak = table.heat.str.startswith("G")
    table["rupture_h"] *= np.where(is_weak, 0.1, 10)
    longest = table.loc[table.groupby(is_weak).rupture_h.idxmax()]
    result = forecast(fit_life(table, max_terms=2), longest[[*GRADE, "temperature_k"]])
    assert list(1e5 / result.strength_beyond_longest) == pytest.approx(list(longest.rupture_h))
    assert ["time" in text for text in result.strength_extrapolates] == [False, True]


def test_time_is_measured_against_tests_near_the_temperature(study):
    table = study[(study.temperature_k < 900) | (study.rupture_h < 3000)]
    rows = pd.DataFrame({"temperature_k": [873.15, 923.15]})
    result = forecast(fit_life(table, []), rows, 20_000)
    assert ["time" in text for text in result.strength_extrapolates] == [False, True]


def test_unsupported_strength_is_blank_with_reason(model):
    result = predict_rows(model, *({"temperature_k": t} for t in np.arange(900.0, 1300, 10)))
    has_bound = result.strength_lower_mpa.notna()
    assert has_bound.iloc[0] and np.isnan(result.strength_mpa.iloc[-1])
    assert result.strength_lower_mpa.min() > model.table.stress_mpa.min() / 10
    assert list(result.note.str.contains("cannot support")) == list(~has_bound)


def test_log_life_and_forecast_agree_on_unknown_heats(model):
    rows = pd.DataFrame([CONDITION | {"heat": "H99"}, CONDITION | {"heat": "H99", "Mo": 0.9}])
    expected = forecast(model, rows).median_h
    assert list(expected.isna()) == [True, False]
    np.testing.assert_allclose(10 ** model.log_life(rows)["mean"], expected)


@pytest.mark.parametrize("method", ["hierarchical", "paper"])
def test_tests_at_one_stress_predict_only_there(study, method):
    result = predict_rows(
        fit_life(study[study.stress_mpa == 150], method=method), {}, {"stress_mpa": 90}
    )
    assert np.log10(result.median_h[0]) == pytest.approx(
        compute_true_log_life(150, 873.15), abs=0.25
    )
    assert result.strength_mpa.isna().all() and np.isnan(result.median_h[1])
    assert "one stress" in result.note[1]


def test_life_that_rises_with_stress_gives_no_strength(study):
    table = study[study.temperature_k == 873.15]
    result = predict_rows(fit_life(table.assign(stress_mpa=300 - table.stress_mpa)), {})
    assert result.strength_mpa.isna().all()
    assert "does not fall with stress" in result.note[0]


def test_untested_content_keeps_median_and_widens_interval(study, model):
    lowest = study.Mo.min()
    edge, outside = predict_rows(model, {"Mo": lowest}, {"Mo": lowest - 0.2}).itertuples()
    assert outside.median_h == pytest.approx(edge.median_h)
    assert outside.lower_h < edge.median_h / 10 ** (0.2 * MO_EFFECT)
    assert outside.upper_h / outside.median_h < outside.median_h / outside.lower_h / 5
