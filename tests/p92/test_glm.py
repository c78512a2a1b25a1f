import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares
from sklearn.preprocessing import minmax_scale

from analysis.errors import InputError
from analysis.p92.glm import LINKS, LinearModel, fit_glm, fit_linear

INVERSES = {"identity": lambda eta: eta, "log": np.exp, "inverse": np.reciprocal}


def simulate_skewed_response(link, seed=0):
    """A response from the link, scaled so that its least value is exactly 0."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=(100, 3))
    y = INVERSES[link](0.5 + x @ [3, 1, 0]) * rng.lognormal(0, 0.3, 100)
    return x, minmax_scale(y)


@pytest.mark.parametrize("link", LINKS)
def test_glm_matches_r(link, bodyfat, oracle):
    x, y, _ = bodyfat
    query = f"link == '{link}' and tol == 'tight'"
    fit = fit_glm(x, y, link)
    assert fit.converged
    expected = oracle("bodyfat_glm_coef.csv").query(query).estimate
    np.testing.assert_allclose(fit.coefficients, expected, rtol=1e-6)
    deviance = oracle("bodyfat_glm_fit.csv").query(query).deviance.item()
    assert np.sum((y - fit.predict(x)) ** 2) == pytest.approx(deviance, abs=1e-6)


@given(st.sampled_from(list(LINKS)), st.integers(0, 1000))
def test_glm_reaches_least_squares_with_zero_response(link, seed):
    x, y = simulate_skewed_response(link, seed)
    fit = fit_glm(x, y, link)
    expected = least_squares(
        lambda b: y - INVERSES[link](b[0] + x @ b[1:]), [1, 1, 1, 1], ftol=1e-14
    )
    assert y.min() == 0
    assert fit.converged
    assert np.sum((y - fit.predict(x)) ** 2) <= 2 * expected.cost + 1e-9


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.filterwarnings("error")
def test_glm_recovers_exact_coefficients(link):
    x, _ = simulate_skewed_response(link)
    fit = fit_glm(x, INVERSES[link](0.5 + x @ [3, 1, 0]), link)
    assert fit.converged
    np.testing.assert_allclose(fit.coefficients, [0.5, 3, 1, 0], atol=1e-6)


def test_unconverged_fit_is_flagged_and_predicts():
    x, y = simulate_skewed_response("inverse")
    fit = fit_glm(x, y, "inverse", max_steps=1)
    assert not fit.converged
    assert np.mean((y - fit.predict(x)) ** 2) < y.var()


@pytest.mark.parametrize("link", LINKS)
def test_duplicate_columns_split_coefficient_and_constant_gets_zero(link):
    x, y = simulate_skewed_response(link)
    b = fit_glm(x, y, link).coefficients
    padded = fit_glm(np.column_stack([x, x[:, 0], np.full(len(y), 0.1)]), y, link)
    np.testing.assert_allclose(
        padded.coefficients, [b[0], b[1] / 2, *b[2:], b[1] / 2, 0], atol=1e-6
    )


def test_least_squares_matches_identity_link(linear_data):
    expected = fit_glm(*linear_data, "identity")
    np.testing.assert_allclose(fit_linear(*linear_data).coefficients, expected.coefficients)


def test_log_link_rejects_negative_mean(linear_data):
    with pytest.raises(InputError, match="link='log'"):
        fit_glm(linear_data[0], -linear_data[1], "log")


def test_extreme_extrapolation_stays_finite():
    assert np.isfinite(LinearModel(np.array([0, 1.0]), "log").predict(np.array([[1e4]])) ** 2).all()
