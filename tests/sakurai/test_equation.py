import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.sakurai import arithmetic
from analysis.sakurai.equation import ONE_SD, fit_equation, published_equation
from analysis.sakurai.published import load_printed_values
from analysis.selection.search import fit_model


def make_conditions(**changes):
    return pd.DataFrame({"temperature_k": 723, "stress_mpa": 137.2, "Mo": 0.01} | changes, ["a"])


def test_published_equation_matches_closed_form():
    u, v = (np.log10(137.2) - 2.03) / 0.101, (0.01 - 0.00984) / 0.00452
    lmp = 17_900 - 466 * u + 315 * v
    sd = np.sqrt(1 / 1.21e-4 + 103 + 105 * (u * u + v * v) - 2 * 13.4 * u * v)
    lives = [10 ** ((lmp + k * sd) / 723 - 20) for k in (0, -1, 1)]
    actual = published_equation().predict(make_conditions(), ONE_SD).loc["a"]
    assert actual.tolist() == pytest.approx([lmp, sd, *lives, ""])


@pytest.mark.parametrize(
    ("changes", "outside"),
    [
        ({"Mo": 0.005, "stress_mpa": 150}, ""),
        ({"Mo": 0.019, "temperature_k": 773}, ""),
        ({"temperature_k": 773, "stress_mpa": 68.6}, ""),
        ({"temperature_k": 773.15}, ""),
        ({"Mo": 0.004}, "Mo"),
        ({"Mo": 0.02, "temperature_k": 773}, "Mo"),
        ({"stress_mpa": 151}, "stress_mpa"),
        ({"stress_mpa": 68, "temperature_k": 774}, "temperature_k, stress_mpa"),
        ({"temperature_k": 673}, "life_h"),
        ({"Mo": 50}, "Mo, life_h"),
    ],
)
def test_predict_flags_each_out_of_range_column(changes, outside):
    assert published_equation().predict(make_conditions(**changes)).outside.item() == outside


@pytest.mark.parametrize(
    "changes",
    [{"Mo": np.nan}, {"Mo": -1}, {"Mo": "<0.01"}, {"stress_mpa": 0}, {"temperature_k": 0}],
)
def test_predict_error_names_column_and_row_of_invalid_value(changes):
    with pytest.raises(InputError, match=f"'{next(iter(changes))}' .* row a"):
        published_equation().predict(make_conditions(**changes))


def test_predict_rejects_missing_column_and_level_above_one():
    with pytest.raises(InputError, match="no column 'Mo'"):
        published_equation().predict(make_conditions().drop(columns="Mo"))
    with pytest.raises(InputError, match="level"):
        published_equation().predict(make_conditions(), level=90)


def test_fit_equation_and_expanded_forms_match_fit_model(tests):
    expected = fit_model(tests, "lmp", ["Mo"], ["log_stress"], method="paper").predict(tests)
    equation = fit_equation(tests, ["Mo"], 20)
    np.testing.assert_allclose(
        equation.predict(tests)[["lmp", "sd"]], expected[["mean", "sd"]], 1e-6
    )
    n, s, c = equation.to_printed_values(), tests.log_stress, tests.Mo
    np.testing.assert_allclose(n.w_intercept + n.w_log_stress * s + n.w_mo * c, expected["mean"])
    variance = n.variance_00 + n.variance_01 * s + n.variance_02 * c
    variance += n.variance_11 * s * s + n.variance_12 * s * c + n.variance_22 * c * c
    np.testing.assert_allclose(variance, expected.sd**2, 1e-6)


def test_check_printed_values_accepts_paper_and_detects_misprint(monkeypatch):
    names = load_printed_values().filter(regex="^(w|variance)_").index
    assert arithmetic.check_printed_values(names).consistent.tolist() == [True] * 9
    misprinted = load_printed_values().replace(6.97e4, 6.79e4)
    monkeypatch.setattr(arithmetic, "load_printed_values", lambda: misprinted)
    assert arithmetic.check_printed_values(names).query("not consistent").index.tolist() == ["w_mo"]


def test_min_sd_and_cab_life_match_closed_forms():
    min_sd = arithmetic.compute_rounding_bounds(arithmetic.compute_min_sd).loc["s"]
    assert min_sd.lower == pytest.approx(np.sqrt(1 / 1.215e-4 + 102.5), abs=1e-3)
    assert arithmetic.predict_example_lives().sd.min() > min_sd.derived
    by_15d = 10 ** ((26_500 - 4610 * np.log10(137.2) + 697) / 723 - 20)
    by_15c = published_equation().predict(make_conditions()).life_h.item()
    assert arithmetic.compute_cab_life(load_printed_values()).tolist() == pytest.approx(
        [by_15c, by_15d]
    )


def test_with_example_intercept_reproduces_life_without_mutating_printed_values():
    equation = published_equation(arithmetic.with_example_intercept())
    assert equation.predict(make_conditions()).life_h.item() == pytest.approx(11_282)
    assert load_printed_values().mu_intercept == 17_900


def test_compute_cab_sd_matches_leave_one_out_refit(tests):
    equation = fit_equation(tests, ["Mo"], 20)
    row = tests.query("heat == 'CAB' and temperature_k == 723 and stress_mpa == 137.2").index[0]
    paper = load_printed_values()
    paper.update(equation.to_printed_values())
    paper["cab_observed"] = tests.rupture_h[row]
    paper["cab_expected"] = equation.predict(tests).life_h[row]
    refit = fit_equation(tests.drop(row), ["Mo"], 20).predict(tests).sd[row]
    assert arithmetic.compute_cab_sd(paper)["Test left out"] == pytest.approx(refit, abs=0.005)


def test_fit_equation_with_several_terms_matches_fit_model(tests):
    tests = tests.assign(grain_size=np.arange(80) % 5 - 1)
    terms = ["grain_size", "Mo", "Cr"]
    expected = fit_model(tests, "lmp", terms, ["log_stress"], method="paper").predict(tests)
    actual = fit_equation(tests, terms, 20).predict(tests)
    np.testing.assert_allclose(actual[["lmp", "sd"]], expected[["mean", "sd"]], 1e-6)
