from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from analysis.creep.datasets import load
from analysis.p92 import protocol
from analysis.p92.glm import fit_glm
from analysis.p92.model_figures import plot_coefficients
from analysis.p92.protocol import CONDITIONS_GLM, GLMS, LINEAR, LOG_GLM, MEAN, MODELS
from analysis.p92.published import P92_INPUTS

INPUTS = list(P92_INPUTS)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_split_has_published_fraction_and_every_row(ruptures, rng):
    train, test = protocol.split_train_test(ruptures[:200], rng)
    assert len(train) == 160
    assert sorted([*train.index, *test.index]) == list(range(200))


def test_both_stages_match_scikit_learn(ruptures, rng):
    train, test = protocol.split_train_test(ruptures, rng)
    training = protocol.prepare_training_set(train, rng)
    x, hours = train[INPUTS], train.rupture_h
    held_out = cross_val_predict(LinearRegression(), x, hours, cv=PredefinedSplit(training.folds))
    predicted = LinearRegression().fit(x, hours).predict(test[INPUTS])
    for stage, observed, reference in [
        (protocol.score_training_stage(training), hours, held_out),
        (protocol.score_testing_stage(training, test), test.rupture_h, predicted),
    ]:
        error = (observed - reference) / np.ptp(hours)
        expected = [
            error.abs().mean(),
            np.sqrt(np.mean(error**2)),
            np.corrcoef(observed, reference)[0, 1],
            0,
        ]
        np.testing.assert_allclose(stage.loc[LINEAR], 100 * np.array(expected), rtol=1e-6)
        assert tuple(stage.index) == MODELS


def test_conditions_glm_ignores_composition(ruptures, rng):
    training = protocol.prepare_training_set(ruptures, rng)
    intercept, *material, temperature, stress = protocol.fit_paper_model(
        training, CONDITIONS_GLM
    ).coefficients
    np.testing.assert_allclose(material, 0, atol=1e-12)
    alone = fit_glm(training.x[:, -2:], training.y, "log").coefficients
    np.testing.assert_allclose([intercept, temperature, stress], alone, rtol=1e-6)


def test_outlier_is_dropped_from_training_only(ruptures, rng):
    ruptures.loc[0, "rupture_h"] = 1e9
    assert protocol.prepare_training_set(ruptures, rng).to_hours(1) == pytest.approx(
        ruptures.rupture_h[1:].max()
    )
    stage = protocol.score_testing_stage(
        protocol.prepare_training_set(ruptures[50:], rng), ruptures[:50], [MEAN]
    )
    assert stage.RMSE[MEAN] > 1e4


def test_only_scale_first_leaks_test_range(ruptures, rng):
    train = ruptures[ruptures.rupture_h < 10_000]
    assert protocol.prepare_training_set(train, rng).y.max() == 1
    assert (
        protocol.prepare_training_set(train, rng, scale_on=ruptures).y.max()
        < 10_000 / ruptures.rupture_h.max()
    )


def test_unconverged_fits_are_counted_and_scored(ruptures, rng, monkeypatch):
    monkeypatch.setattr(protocol, "fit_glm", partial(fit_glm, max_steps=1))
    scores = protocol.score_repeated_splits(ruptures, 3, rng, [LINEAR, LOG_GLM])
    assert scores["not converged"].groupby("model").sum().to_dict() == {LOG_GLM: 3, LINEAR: 0}
    assert scores.RMSE.notna().all()
    assert (
        protocol.score_training_stage(protocol.prepare_training_set(ruptures, rng))[
            "not converged"
        ][LOG_GLM]
        == 10
    )


def test_constant_input_has_no_coefficient(ruptures, rng):
    comparison, failed = protocol.compare_with_eq6(
        protocol.prepare_training_set(ruptures.assign(Co=0.01), rng)
    )
    assert list(comparison.index[comparison.computed.isna()]) == ["Co"]
    assert (comparison.computed + comparison.margin)[["temperature_k", "stress_mpa"]].max() < 0
    assert failed == 0


def test_coefficient_plot_contains_every_finite_interval(ruptures, rng):
    comparison, _ = protocol.compare_with_eq6(protocol.prepare_training_set(ruptures, rng))
    comparison.loc[["C", "Mn"], "margin"] = 150, np.inf
    low, high = plot_coefficients(comparison).axes[0].get_xlim()
    assert low < comparison.computed.C - 150 < comparison.computed.C + 150 < high


def test_every_link_converges_on_measured_table(map_path, rng):
    scores = protocol.score_repeated_splits(load("map-p92").table, 20, rng, list(GLMS))
    assert scores["not converged"].sum() == 0
