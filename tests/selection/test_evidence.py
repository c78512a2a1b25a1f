"""Each evidence against independent references."""

import numpy as np
import pandas as pd
import pytest
from reference import (
    EDGE_CASES,
    build_matrix,
    compute_g_prior_energy,
    compute_inclusion,
    compute_paper_energy,
    fit_dense_hierarchical,
    get_free_energies,
    list_subsets,
    simulate_edge_case,
    simulate_grouped,
)
from scipy import special, stats
from sklearn.linear_model import BayesianRidge

from analysis import exhaustive_search
from analysis.selection.covariance import Independent
from analysis.selection.evidence import METHODS

HALD = ["x1", "x2", "x3", "x4"]


def parse_terms(text):
    return tuple(term for term in str(text).split("+") if term in HALD)


@pytest.mark.parametrize("kind", EDGE_CASES)
def test_paper_equals_the_svd_calculation(kind):
    data, names = simulate_edge_case(kind)
    result = exhaustive_search(data, "y", names, ["s"], method="paper")
    y = data.y.to_numpy()
    expected = {
        s: compute_paper_energy(build_matrix(data, ["s", *s]), y) for s in list_subsets(names, 1)
    }
    assert get_free_energies(result) == pytest.approx(expected, abs=1e-6)
    assert list(result.inclusion) == pytest.approx(compute_inclusion(expected, names), abs=1e-6)


@pytest.mark.parametrize("kind", ["regular", "duplicate columns", "collinear"])
def test_paper_equals_bayesian_ridge_and_the_gaussian_density(kind):
    data, names = simulate_edge_case(kind)
    result = exhaustive_search(data, "y", names[:4], ["s"], method="paper")
    flat = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    for terms, energy in get_free_energies(result).items():
        x, model = build_matrix(data, ["s", *terms]), result.model(terms)
        ridge = BayesianRidge(fit_intercept=False, compute_score=True, tol=1e-12, **flat)
        ridge.fit(x, data.y)
        assert energy == pytest.approx(-ridge.scores_[-1], abs=1e-6)
        assert list(model.mean) == pytest.approx(ridge.coef_, abs=1e-6)
        assert model.covariance.to_numpy() == pytest.approx(ridge.sigma_, rel=1e-5, abs=1e-9)
        covariance = model.noise_variance * (np.eye(len(x)) + x @ x.T / model.penalty)
        density = stats.multivariate_normal(cov=covariance).logpdf(data.y)
        assert energy == pytest.approx(-density, abs=1e-6)
        predicted, (mean, sd) = model.predict(data), ridge.predict(x, return_std=True)
        assert list(predicted.upper) == pytest.approx(stats.norm(mean, sd).ppf(0.95))


def test_paper_equals_the_stored_scikit_learn_answers(oracle):
    result = exhaustive_search(oracle("hald.csv"), "y", HALD, method="paper")
    stored = oracle("hald_sklearn_evidence.csv")
    expected = dict(zip(stored.terms.map(parse_terms), -stored.log_evidence, strict=True))
    assert get_free_energies(result) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("kind", EDGE_CASES)
def test_g_prior_equals_its_closed_form(kind):
    data, names = simulate_edge_case(kind)
    result = exhaustive_search(data, "y", names, ["s"], method="g-prior")
    fixed, y = build_matrix(data, ["s"]), (data.y - data.y.mean()).to_numpy()
    expected = {
        s: compute_g_prior_energy(fixed, build_matrix(data, s)[:, 1:], y)
        for s in list_subsets(names)
    }
    finite = {s: energy for s, energy in expected.items() if energy < np.inf}
    assert get_free_energies(result) == pytest.approx(finite, abs=1e-8)
    assert list(result.inclusion) == pytest.approx(compute_inclusion(expected, names), abs=1e-8)


@pytest.mark.parametrize("prior", ["uniform", "beta-binomial"])
def test_g_prior_equals_bas(oracle, prior):
    result = exhaustive_search(oracle("hald.csv"), "y", HALD, method="g-prior", model_prior=prior)
    stem = f"hald_bas_gn_{prior.replace('-', '')}"
    terms, models = oracle(f"{stem}_pip.csv")[1:], oracle(f"{stem}_top.csv")
    top = result.top(len(models))
    assert list(top.terms) == list(models.terms.map(parse_terms))
    assert list(top.probability) == pytest.approx(list(models.post_prob), abs=1e-9)
    assert list(top.free_energy) == pytest.approx(list(-models.logmarg), abs=1e-9)
    assert list(result.inclusion) == pytest.approx(list(terms.pip), abs=1e-9)
    assert list(result.coefficients.original[HALD]) == pytest.approx(
        list(terms.post_mean), abs=1e-9
    )


def test_g_prior_sds_equal_bms(oracle):
    result = exhaustive_search(oracle("hald.csv"), "y", HALD, method="g-prior")
    expected = list(oracle("hald_bms_gn_uniform_pip.csv").post_sd)
    assert list(result.coefficients.original_sd[HALD]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "kind", ["heats", "duplicate columns", "one test per heat", "more terms than heats"]
)
def test_hierarchical_equals_the_dense_calculation(kind):
    shape = {"one test per heat": (15, 1), "more terms than heats": (3, 5)}.get(kind, (7, 3))
    data, names = simulate_grouped(3, *shape, p=3)
    if kind == "duplicate columns":
        data["x2"] = data.x0
    result = exhaustive_search(data, "y", names, ["s"], groups="heat")
    fixed, y, heat = build_matrix(data, ["s"]), data.y.to_numpy(), data.heat.to_numpy()
    dense = {
        s: fit_dense_hierarchical(fixed, build_matrix(data, s)[:, 1:], y, heat)[0]
        for s in list_subsets(names)
    }
    actual = get_free_energies(result)
    assert [actual[s] - actual[()] for s in dense] == pytest.approx(
        [dense[s] - dense[()] for s in dense], abs=1e-3
    )
    assert list(result.inclusion) == pytest.approx(compute_inclusion(dense, names), abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("tests", [1, 4])
def test_perfect_fit_selects_true_model(method, tests):
    data, names = simulate_grouped(heats=14, tests=tests, p=5)
    data["x4"] = data.x3
    data["y"] = 3 + data.s + 2 * data.x0 - data.x1
    result = exhaustive_search(data, "y", names, ["s"], "heat", method)
    assert result.top(1).terms.item() == ("x0", "x1")
    predicted = result.predict(data)
    assert np.isfinite(predicted).all(axis=None)
    assert ((predicted.lower - 1e-6 < data.y) & (data.y < predicted.upper + 1e-6)).all()


def test_copying_rows_adds_no_evidence_about_heats():
    data, names = simulate_grouped(heats=12, tests=1, p=3, effects=(0.5,))
    once = exhaustive_search(data, "y", names, groups="heat").inclusion
    copied = exhaustive_search(data.loc[data.index.repeat(30)], "y", names, groups="heat").inclusion
    assert list(copied) == pytest.approx(list(once), abs=0.05)


@pytest.mark.parametrize("method", ["hyper-g", "jzs"])
def test_mixtures_of_g_priors_equal_bas(oracle, method):
    result = exhaustive_search(oracle("hald.csv"), "y", HALD, method=method)
    expected = oracle("hald_bas_mixtures_pip.csv")[method.replace("-", "_")]
    assert list(result.inclusion) == pytest.approx(list(expected), abs=1e-7)


def integrate_over_g(method, n, dof, k, unexplained):
    """F, and the mean of g/(1 + g), by a fine sum over SciPy's own densities."""
    g = np.exp(np.arange(-40, 120, 0.02))
    prior = stats.betaprime(1, 0.5) if method == "hyper-g" else stats.invgamma(0.5, scale=n / 2)
    logs = (dof - k) / 2 * np.log1p(g) - dof / 2 * np.log1p(g * unexplained)
    logs += prior.logpdf(g) + np.log(g * 0.02)
    return -special.logsumexp(logs), special.softmax(logs) @ (g / (1 + g))


@pytest.mark.parametrize("method", ["hyper-g", "jzs"])
@pytest.mark.parametrize(("rows", "noise"), [(7, 1), (40, 1), (40, 1e-4), (40, 30), (10**6, 1)])
def test_mixtures_of_g_priors_equal_their_integrals(method, rows, noise):
    rng, names = np.random.default_rng(0), ["x0", "x1", "x2"]
    data = pd.DataFrame(rng.normal(size=(rows, 4)), columns=[*names, "s"])
    data["y"] = data.s + data.x0 + noise * rng.normal(size=rows)
    result = exhaustive_search(data, "y", names, ["s"], None, method, covariance=Independent())
    small = np.linalg.qr(np.column_stack([build_matrix(data, ["s", *names]), data.y]), "r")

    def fit_least_squares(terms):
        return np.linalg.lstsq(small[:, [0, 1, *(2 + names.index(t) for t in terms)]], small[:, -1])

    expected = {
        s: integrate_over_g(
            method, rows, rows - 2, len(s), fit_least_squares(s)[1][0] / fit_least_squares(())[1][0]
        )
        for s in list_subsets(names)
    }
    assert get_free_energies(result) == pytest.approx(
        {s: f[0] for s, f in expected.items()}, abs=2e-6
    )
    shrunk = expected["x0", "x1"][1] * fit_least_squares(["x0", "x1"])[0][2:]
    assert list(result.model(["x0", "x1"]).mean[2:]) == pytest.approx(shrunk, rel=1e-6)
