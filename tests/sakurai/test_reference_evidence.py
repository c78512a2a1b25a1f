import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import BayesianRidge

from analysis.sakurai import evidence
from analysis.sakurai.held_out import predict_held_out
from analysis.selection.search import fit_model

precisions = st.floats(0.05, 20)


@given(st.integers(1, 12), st.integers(1, 6), precisions, precisions, st.integers(0, 99))
def test_equation_7_equals_normal_log_density(n, d, noise, prior, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(n, d)), rng.normal(size=n)
    density = stats.multivariate_normal(cov=x @ x.T / prior + np.eye(n) / noise)
    fit = evidence.fit_ridge(evidence.compute_statistics(x, y), noise, prior)
    assert fit.free_energy == pytest.approx(-density.logpdf(y), abs=1e-8)
    assert fit.misfit == pytest.approx(-stats.norm.logpdf(y, x @ fit.mean, noise**-0.5).sum())


def test_equation_8_matches_fast_search_for_every_model(data):
    ranked = data.run_search().top(1023)
    assert len(ranked) == 1023
    actual = [evidence.fit_terms(data.tests, terms).free_energy for terms in ranked.terms]
    np.testing.assert_allclose(actual, ranked.free_energy, rtol=0, atol=1e-6)


def test_equation_8_decreases_free_energy_and_matches_scikit_learn(tests):
    x, y = evidence.build_design_matrix(tests, ["Mo", "Cr"]), tests.lmp.to_numpy()
    iterates = evidence.optimise_precisions(evidence.compute_statistics(x, y))
    assert np.diff([fit.free_energy for fit in iterates]).max() < 1e-8
    flat_hyperpriors = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    ridge = BayesianRidge(fit_intercept=False, tol=1e-10, **flat_hyperpriors).fit(x, y)
    actual = iterates[-1].noise_precision, iterates[-1].prior_precision
    np.testing.assert_allclose(actual, [ridge.alpha_, ridge.lambda_], rtol=1e-6)
    np.testing.assert_allclose(
        iterates[-1].predict_moments(x), ridge.predict(x, return_std=True), rtol=1e-6
    )


@pytest.mark.parametrize("by", [None, "heat"])
def test_predict_held_out_matches_explicit_refit(tests, by):
    predictions = predict_held_out(tests, ["Mo"], by)
    for row in (0, 30, 79):
        training = tests.drop(row) if by is None else tests[tests.heat != tests.heat[row]]
        model = fit_model(training, "lmp", ["Mo"], ["log_stress"], method="paper")
        expected = model.predict(tests.loc[[row]])[["mean", "sd"]].iloc[0]
        # They differ by hundredths of a kelvin, since the refit scales its columns afresh.
        np.testing.assert_allclose(predictions.loc[row, ["mean", "sd"]], expected, atol=0.05)


def test_predict_held_out_does_not_leak_held_out_lives(tests):
    shifted = tests.assign(lmp=tests.lmp + 5000 * (tests.heat == "CAB"))
    before, after = (
        predict_held_out(t, ["Mo"], "heat")[tests.heat == "CAB"] for t in (tests, shifted)
    )
    np.testing.assert_allclose(after[["mean", "sd"]], before[["mean", "sd"]], rtol=1e-6)
    np.testing.assert_allclose(after.z - before.z, 5000 / before.sd, rtol=1e-5)
