"""The splits, scores and baselines, against cases with known answers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_pinball_loss

from analysis.evaluation import splits
from analysis.evaluation.baselines import (
    CONSTANT,
    CURVE,
    LEAST_SQUARES,
    LIFE_MODEL,
    SHIFTED,
    SQUARE_ROOT,
    TREES,
    build_predictors,
)
from analysis.evaluation.bootstrap import RmseBootstrap
from analysis.evaluation.holdout import predict_held_out
from analysis.evaluation.scores import BELOW, USELESS, WORST, average_over_tables, score_predictions
from analysis.experiments import scenarios


def test_low_stress_split_holds_out_lowest_third_of_distinct_stresses():
    isotherms = [
        ("A", 800, 1000, [50, 50, 60, 70, 80, 90]),  # five stresses, so one goes, with its repeat
        ("A", 800, 1050, [10, 20]),  # another treatment, with too few
        ("A", 850, 1000, [90, 80, 70, 60, 55, 40]),
        ("B", 800, 1000, [100, 110, 120]),
    ]
    columns = ["heat", "temperature_k", "tempering_k", "stress_mpa"]
    table = pd.DataFrame(isotherms, columns=columns).explode("stress_mpa", ignore_index=True)
    [(train, test)] = splits.split_low_stress(table.astype({"stress_mpa": float}))
    assert test.stress_mpa.tolist() == [50, 50, 55, 40, 100]
    assert sorted([*train.index, *test.index]) == list(table.index)


def test_new_heat_split_holds_out_each_heat_once():
    table = scenarios.simulate_table(np.random.default_rng(0))
    pairs = splits.split_new_heats(table, np.random.default_rng(0))
    assert sorted(row for _, test in pairs for row in test.index) == list(table.index)
    assert not any(test.heat.isin(train.heat).any() for train, test in pairs)


def make_exact_table(stress_term):
    """Two heats whose lives lie exactly on a Larson–Miller curve, half a decade apart."""
    levels = [["A", "B"], [800.0, 850.0, 900.0], np.geomspace(50, 300, 15)]
    table = pd.MultiIndex.from_product(levels, names=["heat", "temperature_k", "stress_mpa"])
    table = table.to_frame(index=False)
    life = stress_term(table.stress_mpa) / table.temperature_k - 20 + 0.5 * (table.heat == "B")
    return table.assign(rupture_h=10**life)


def test_long_life_split_thresholds_follow_true_lives():
    table = make_exact_table(lambda stress: 24_000 - 1000 * np.log10(stress) ** 2)
    depth = np.log10(table.rupture_h).quantile(0.95) - np.log10(table.rupture_h)
    [(train, test)] = splits.split_long_lives(table, 1.2)
    assert train.index.equals(table.index[depth > 1.2])
    assert test.index.equals(table.index[depth < 0.4])


def test_long_life_split_holds_out_early_failure_and_skips_untrained_batch():
    table = make_exact_table(lambda stress: 24_000 - 1000 * np.log10(stress) ** 2)
    longest, second = table.rupture_h.nlargest(2).index
    table.loc[longest, "rupture_h"] /= 100
    table.loc[second, "heat"] = "C"
    [(train, test)] = splits.split_long_lives(table, 0.7)
    assert longest in test.index
    assert second not in [*train.index, *test.index]
    assert splits.split_long_lives(table[table.temperature_k == 800], 0.1) == []
    assert splits.split_long_lives(table[::7], 0.7) == []


def test_square_root_baseline_extrapolates_its_own_form_exactly():
    table = make_exact_table(lambda stress: 24_000 - 400 * np.sqrt(stress))
    [(train, test)] = splits.split_long_lives(table, 1.2)
    predictions = LEAST_SQUARES[SQUARE_ROOT](train, test)
    np.testing.assert_allclose(predictions["mean"], np.log10(test.rupture_h))


def test_life_scores_match_hand_calculation():
    rows = pd.DataFrame({"table": list("xxxy"), "observed": [4, 4, 5.5, 2.5], "mean": 4.0})
    frames = [rows.assign(model="interval", lower=3.0, upper=5.0), rows.assign(model="point")]
    predictions = pd.concat(frames, ignore_index=True)
    scores = score_predictions(predictions)
    assert scores.loc["interval"].tolist() == pytest.approx([1.5 / 2**0.5, 0, 50, 25, 2 + 20 / 4])
    assert scores.loc["point"].dropna().tolist() == pytest.approx([1.5 / 2**0.5, 0])
    averages = average_over_tables(predictions, ["model"]).loc["interval"]
    assert averages[["bias", BELOW, WORST]].tolist() == pytest.approx([0.5, 50, 100])


def test_pinball_loss_matches_scikit_learn_and_penalises_missing_bounds():
    rows = pd.DataFrame({"log_stress_lower": [1.9, 2.1, -1, -np.inf], "log_stress": 2.1})
    rows = rows.assign(model="m", mean=0, observed=0, observed_stress=2.0)
    scores = score_predictions(rows).loc["m"]
    bounds = np.log([10**1.9, 10**2.1, 1, 1])
    expected = 100 * mean_pinball_loss(np.log([100] * 4), bounds, alpha=0.05)
    assert scores[["pinball", BELOW, USELESS]].tolist() == pytest.approx([expected, 25, 50])


def test_predictors_ignore_target_and_use_active_composition():
    table = scenarios.simulate_table(np.random.default_rng(2), lambda stress_mpa: 10, heats=24)
    [(train, test), _] = pairs = splits.split_new_heats(
        table, np.random.default_rng(0), fold_count=2
    )
    models = build_predictors(stress=True, max_terms=1)
    predictions = predict_held_out({"study": table}, lambda _: pairs, models)
    for name, predict in models.items():
        expected = predictions[predictions.model == name].set_index("row").loc[test.index]
        life = predict(train, test.assign(rupture_h=1e3))["mean"]
        stress = predict(train, test.assign(stress_mpa=100.0)).log_stress
        assert life.tolist() == pytest.approx(expected["mean"].tolist())
        assert stress.tolist() == pytest.approx(expected.log_stress.tolist(), abs=1e-3)
    for stress in (False, True):
        error = RmseBootstrap(predictions, np.random.default_rng(0), stress).table.RMSE
        assert error[[LIFE_MODEL, SHIFTED]].max() < 0.6 * error[CURVE]
        assert error[[CURVE, TREES]].max() < error[CONSTANT]
