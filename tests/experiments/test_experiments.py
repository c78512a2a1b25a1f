"""Quick, seeded versions of the experiments in notebooks 09 and 10."""

import numpy as np
import pandas as pd
import pytest
from reference import simulate_grouped
from scipy import stats
from sklearn.metrics import roc_curve

from analysis import exhaustive_search, fit_life
from analysis.creep.datasets import load
from analysis.creep.larson_miller import with_lmp
from analysis.experiments import calibration, next_heat, scenarios, sensitivity
from analysis.experiments.detection import compute_roc, run_detection_studies
from analysis.experiments.effect_sizes import estimate_effects_by_stress, estimate_main_effects
from analysis.experiments.negative_controls import score_negative_controls
from analysis.sakurai.published import load_compositions
from analysis.sakurai.simulate import simulate_study
from analysis.schema import TREATMENTS


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_batch_level_negative_controls_are_rarely_selected(map_path, rng):
    table, group_columns = load("map-9-12cr").table, ["heat", *TREATMENTS]
    actual = score_negative_controls(
        table, rng, search_count=10, methods=["hierarchical"], group_columns=group_columns
    )
    assert (actual[["hierarchical", "tilt"]] > 0.95).mean().max() <= 0.02


def test_only_non_hierarchical_evidences_select_negative_controls(rng):
    false_positive_rate = (
        score_negative_controls(load("p92-simulated").table, rng, search_count=12) > 0.95
    ).mean()
    assert max(false_positive_rate.hierarchical, false_positive_rate.tilt) <= 0.02
    assert min(false_positive_rate.paper, false_positive_rate["g-prior"]) > 0.05


def test_heat_variance_raises_false_positives_of_paper_evidence_only(rng):
    no_scatter, high_scatter = (
        (run_detection_studies(sd, rng, 10).set_index("method") >= 0.95).groupby("method").sum()
        for sd in (0, 150)
    )
    assert no_scatter.mo_support[["paper", "hierarchical"]].min() >= 9
    assert high_scatter.null_support["hierarchical"] <= 1 < 4 <= high_scatter.null_support["paper"]


def test_roc_curve_equals_scikit_learn(rng):
    studies = pd.DataFrame(rng.random((50, 2)).round(1), columns=["null_support", "mo_support"])
    labels, scores = np.tile([0, 1], 50), studies.to_numpy().ravel()
    *expected, thresholds = roc_curve(labels, scores, drop_intermediate=False)
    actual = compute_roc(studies)
    assert list(actual.index) == list(thresholds)
    assert pytest.approx(np.array(expected)) == actual.to_numpy().T


def test_hierarchical_inclusion_is_calibrated(rng):
    actual = calibration.run_calibration_studies(
        simulate_study(rng), list(load_compositions())[:5], 300, rng, ["hierarchical", "paper"]
    )

    def get_max_z_score(method):
        bands = calibration.compute_reliability(actual[method], actual.is_active, bins=5)
        error = np.sqrt(bands.probability * (1 - bands.probability) / bands.n)
        return ((bands.frequency - bands.probability) / error).abs().max()

    assert get_max_z_score("hierarchical") < 3 < get_max_z_score("paper")


@pytest.mark.parametrize(("heats", "tests"), [(9, 9), (9, 500), (40, 2), (138, 12)])
@pytest.mark.parametrize("scatter", [0, 0.5, 30])
def test_doubling_the_nodes_changes_nothing(heats, tests, scatter):
    data, names = simulate_grouped(0, heats, tests, 8, scatter, effects=(1, 0.3, 0.1))
    default, doubled = (
        exhaustive_search(data, "y", names, ["s"], "heat", node_density=density).inclusion
        for density in (1, 2)
    )
    assert (default - doubled).abs().max() < 0.002


def test_information_equals_a_direct_integral():
    probabilities, means, sds = np.array([0.7, 0.3]), np.array([0.0, 1.5]), np.array([1.0, 0.6])
    predictions = next_heat.ModelPredictions(
        pd.Series(probabilities), pd.DataFrame([means]), pd.DataFrame([sds])
    )
    x = np.linspace(-10, 10, 4001)
    mixture = stats.norm(means, sds).pdf(x[:, None]) @ probabilities
    nats = (
        -np.trapezoid(mixture * np.log(mixture), x)
        - probabilities @ stats.norm(means, sds).entropy()
    )
    assert predictions.bits.item() == pytest.approx(nats / np.log(2), abs=5e-3)


def test_next_heat_separates_collinear_candidates(rng):
    table = simulate_study(rng)
    collinear = with_lmp(table.assign(W=table.Mo))
    search = exhaustive_search(collinear, "lmp", ["Mo", "W"], ["log_stress"], "heat")
    proposals = next_heat.sample_compositions(collinear[["Mo", "W"]], 50, rng)
    best = proposals.loc[
        next_heat.predict_top_models(search, proposals.assign(log_stress=2), 9).bits.idxmax()
    ]
    assert sorted(best) == [table.Mo.min(), table.Mo.max()]


def test_fill_indicators_remove_spurious_main_effect(rng):
    table = scenarios.simulate_table(rng, heats=30)
    filled = table.heat.isin(table.heat.unique()[::2])
    table["Co"] = np.where(filled, 0.015, table.Si / 5)
    table["rupture_h"] *= np.where(filled, 10, 1)
    model = fit_life(table, ["Co", "Mo", "Mn"])
    assert model.search.inclusion.Co > 0.95
    allowed = sensitivity.search_with_fill_indicators(model.findings[0].problem).inclusion
    assert allowed.Co < 0.75 < 0.95 < allowed.Mo


def test_fill_indicators_remove_spurious_interaction(rng):
    table = scenarios.simulate_table(rng, heats=30)
    filled = table.heat.isin(table.heat.unique()[::2])
    table["Co"] = np.where(filled, 0.015, table.Si / 5)
    table["rupture_h"] *= np.where(filled, (table.stress_mpa / 130) ** 2, 1)
    tilts = fit_life(table, ["Co", "Mo", "Mn"]).findings[1]
    assert tilts.result.inclusion.Co > 0.95
    assert sensitivity.search_with_fill_indicators(tilts.problem).inclusion.Co < 0.75


def test_effect_sizes_recover_true_effects_and_are_nan_for_constants(rng):
    actual = estimate_main_effects(
        scenarios.simulate_two_elements(rng).assign(W=1.0),
        pd.Series({"Mo": 0.1, "Si": 0.2, "W": 1}),
    )
    expected = [0.1 * scenarios.MO_EFFECT, 0.2 * scenarios.SI_EFFECT]
    assert (abs(actual["mean"][:2] - expected) < 2.5 * actual.sd[:2]).all()
    assert actual.sd.max() < 0.15
    assert actual.loc["W"].isna().all()


def test_bands_of_stress_show_an_effect_that_reverses(rng):
    low, middle, high = estimate_effects_by_stress(
        scenarios.simulate_stress_interaction(rng), pd.Series({"Mo": 1.0})
    )["mean"]
    assert low > 1.5 > abs(middle)
    assert high < -1.5


def test_select_main_treatments_keeps_most_frequent():
    table = pd.DataFrame({"heat": list("AAAB"), "tempering_k": [1000, 1050, 1050, 990]})
    stored = sensitivity.select_main_treatments(table, ["tempering_k"])
    assert list(stored.tempering_k) == [1050, 1050, 990]
