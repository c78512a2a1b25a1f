"""The default model on tables with outliers, blanks and uninformative columns."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis import fit_life, read_creep_table
from analysis.creep.data.slopes import estimate_stress_exponents
from analysis.creep.forecast import forecast
from analysis.creep.support import singled_out
from analysis.experiments.scenarios import (
    GRADE,
    HEAT_SD,
    MO_EFFECT,
    TEST_SD,
    simulate_table,
    simulate_two_grades,
)
from analysis.reader import read_conditions

FAULTS = Path(__file__).parent / "faults"
TEMPERATURES = pd.DataFrame({"temperature_k": [823.15, 873.15, 923.15]})
CONDITION = pd.DataFrame([{"temperature_k": 873.15, "stress_mpa": 150.0}])


def fit_fault(name):
    return fit_life(read_creep_table(FAULTS / f"{name}.csv"))


def predict_strengths(model):
    return forecast(model, TEMPERATURES)[["strength_mpa", "strength_lower_mpa"]].to_numpy()


def test_run_out_with_an_extra_zero_is_an_outlier_with_little_influence():
    model = fit_fault("runout-extra-zero")
    assert list(model.odd_tests.stopped_h) == [100_000]
    expected = predict_strengths(fit_fault("short-tests"))
    assert predict_strengths(model) == pytest.approx(expected, rel=0.02)


def test_run_out_at_a_mistyped_temperature_is_a_gross_outlier():
    model = fit_fault("one-heat-runout-wrong-T")
    assert list(model.odd_tests.stopped_h) == [15_000]
    assert model.odd_tests.factor.item() == pytest.approx(1600, rel=0.3)
    assert len(model.data.table) == len(model.table) - 1


def test_early_failure_at_the_lowest_stress_is_listed_and_is_no_outlier(model):
    faulty = fit_fault("early-failure-at-low-stress")
    assert list(faulty.early_failures.stress_mpa) == [85] and faulty.odd_tests.empty
    assert model.early_failures.empty


def test_element_that_one_heat_lacks_is_still_searched_and_used():
    model = fit_fault("blank-mo-one-heat")
    assert singled_out(model.search) == ["Mo"]
    assert [(o.heats, o.reason) for o in model.findings[0].odd] == [(("H03",), "blank")]
    lives = forecast(model, read_conditions(FAULTS / "at-mo.csv").table).median_h
    assert list(lives) == pytest.approx([6_600, 15_500], rel=0.15)


def test_default_candidates_exclude_at_most_a_third_of_the_heats(study):
    blanks = {"Mo": ["H01"], "V": ["H02", "H03", "H04"], "N": ["H05", "H06", "H07", "H08"]}
    table = study.assign(**{n: study[n].mask(study.heat.isin(h)) for n, h in blanks.items()})
    assert set(fit_life(table).inputs) == set(GRADE) - {"N"}


def test_method_that_cannot_exclude_a_heat_imputes_nothing(study):
    table = study.assign(Mo=study.Mo.mask(study.heat == "H01", 9), V=study.V.mask(study.index < 8))
    model = fit_life(table, method="g-prior")
    assert model.data.table.Mo.max() == 9 and "V" not in model.inputs


def test_note_names_each_content_that_the_model_ignores(study):
    model = fit_life(study.assign(Mo=study.Mo.mask(study.heat == "H03"), Cu=0.1), ["Mo"])
    rows = [{"Cr": 9}, {"Cu": 0.2}, {"Cu": 0.1}, {"heat": "H03", "Mo": 1}, {"Mo": 1}]
    notes = forecast(model, pd.DataFrame(rows).assign(temperature_k=873.15)).note
    ignored = notes.str.extract("does not use (.*), so")[0].fillna("")
    assert list(ignored) == ["Cr", "Cu", "", "Mo", ""]


@pytest.mark.parametrize("zero_count", [1, 5])
def test_zeros_among_traces_are_not_outliers(zero_count):
    table = simulate_table(np.random.default_rng(3), heats=14)
    heat = table.heat.factorize()[0]
    # The heats with zeros are the weaker ones, so that "not analysed" would fit better.
    table["Ta"] = np.where(heat < zero_count, 0, 0.01 + 1e-4 * table.Mo.rank(method="dense"))
    searches = fit_life(table, ["Ta"]).findings
    assert not [o for s in searches for o in s.odd if o.reason in ("zero", "content")]


def test_random_heat_has_the_scatter_that_composition_causes():
    table = simulate_table(np.random.default_rng(4), heats=60)
    model = fit_life(table, ["Mo", "Cr"])
    residual_sd = np.hypot(HEAT_SD, TEST_SD)
    total_sd = np.hypot(residual_sd, MO_EFFECT * table.Mo.std())
    rows = pd.DataFrame({"Mo": [None, None, table.Mo.mean()], "Cr": [None, 8.8, None]})
    life = model.log_life(rows.assign(**CONDITION.iloc[0]))
    assert list(life.sd) == pytest.approx([total_sd, total_sd, residual_sd], rel=0.2)
    assert np.ptp(life["mean"]) < 0.05


def test_tested_and_random_heats_need_no_search(study, monkeypatch):
    monkeypatch.delattr("analysis.creep.models.hierarchical.search_problem.exhaustive_search")
    rows = TEMPERATURES.assign(heat=["H01", None, "H02"])
    actual = forecast(fit_life(study), rows).strength_lower_mpa
    expected = forecast(fit_life(study.drop(columns=list(GRADE))), rows).strength_lower_mpa
    assert list(actual) == pytest.approx(list(expected), rel=1e-3)


def test_mixed_rows_are_predicted_as_they_are_alone(model):
    rows = pd.DataFrame({"heat": [None, "H01", None, None], "Mo": [0.9, None, None, 1.0]})
    rows = rows.assign(**CONDITION.iloc[0])
    expected = pd.concat([forecast(model, rows[i : i + 1]) for i in range(len(rows))])
    columns = ["median_h", "lower_h", "strength_lower_mpa"]
    assert forecast(model, rows)[columns].to_numpy() == pytest.approx(expected[columns])


def test_candidate_that_varies_within_a_heat_applies_to_that_heat(study):
    diameter = np.random.default_rng(0).normal(size=len(study))
    table = study.assign(diameter=diameter, rupture_h=study.rupture_h * 10 ** (0.3 * diameter))
    rows = pd.DataFrame({"heat": "H01", "diameter": [-2, 2]}).assign(**CONDITION.iloc[0])
    life = fit_life(table, ["diameter"]).log_life(rows)["mean"]
    assert life.diff().iloc[1] == pytest.approx(1.2, abs=0.15)


def test_incomplete_composition_selects_a_family_only_if_it_is_unambiguous():
    materials = fit_life(simulate_two_grades(np.random.default_rng(0))).data.materials
    rows = pd.DataFrame({"Cr": [8.8, 2.2, None, None], "Mo": [None, None, 0.94, None]})
    assert list(materials.locate_groups(rows).family) == [0, 1, -1, -1]


def test_random_heat_is_in_the_dominant_family():
    table = simulate_two_grades(np.random.default_rng(0))[: 96 + 14]  # 12 heats, and 2 others
    materials = fit_life(table).data.materials
    assert "family" in materials.levels
    assert list(materials.locate_groups(CONDITION).family) == [0]


def test_stress_exponents_match_a_line_through_each_isotherm():
    table = simulate_table(np.random.default_rng(0), programme={600: (90, 110, 130, 160, 200)})
    actual = estimate_stress_exponents(fit_life(table).data, min_noise_sd=0)
    for melt, (_, tests) in enumerate(table.groupby("heat")):
        line, covariance = np.polyfit(*np.log10([tests.stress_mpa, tests.rupture_h]), 1, cov=True)
        assert [a[melt] for a in actual] == pytest.approx([-line[0], np.sqrt(covariance[0, 0])])


@pytest.mark.parametrize("temperature_k", [873.15, 973.15])
def test_flat_heat_is_named_and_does_not_weaken_a_new_heat(temperature_k):
    table = simulate_table(np.random.default_rng(1), heats=8).drop(columns=list(GRADE))
    stress = np.geomspace(30, 150, 10)
    flat = pd.DataFrame({"stress_mpa": stress, "rupture_h": 1000 * (stress / 30) ** -0.8})
    model = fit_life(pd.concat([table, flat.assign(heat="F", temperature_k=temperature_k)]))
    assert "Check heat F" in model.curve.notes[-1]
    assert predict_strengths(model) == pytest.approx(predict_strengths(fit_life(table)), rel=0.03)
