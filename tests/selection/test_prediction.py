"""Coefficients, predictive distributions and cross-validation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import build_matrix, fit_dense_hierarchical, list_subsets, simulate_grouped
from scipy import special, stats
from sklearn.linear_model import BayesianRidge

from analysis import exhaustive_search
from analysis.errors import InputError
from analysis.selection import components
from analysis.selection.cross_validation import cross_validate, draw_folds
from analysis.selection.evidence import METHODS
from analysis.selection.mixture import compute_mixture_quantile
from analysis.selection.search import fit_model

parametrize_methods = pytest.mark.parametrize("method", METHODS)


@pytest.mark.parametrize("batches", [None, "batch"])
def test_hierarchical_predictions_equal_dense_ones_for_seen_and_new_heats(batches):
    data, names = simulate_grouped(4, heats=10, tests=2, p=2, scatter=1.5)
    data["batch"] = (data.index % 3 == 0).astype(int)
    data["x1"] += data.batch
    seen = data[data.heat == data.heat.mode()[0]].head(1).assign(s=0.3)
    new = pd.concat([seen, seen.assign(batch=7), data.tail(1).assign(heat=99, x1=2.0)])
    both, n = pd.concat([data, new]), len(data)
    fixed, y, heat = build_matrix(both, ["s"], data), both.y.to_numpy(), both.heat.to_numpy()
    batch = both.batch.to_numpy() if batches else None
    fits = [
        fit_dense_hierarchical(fixed, build_matrix(both, s, data)[:, 1:], y, heat, n, batch)
        for s in list_subsets(names)
    ]
    weights = special.softmax([-fit[0] for fit in fits])

    def average_models(function):
        return sum(
            w * probabilities @ function(t)
            for w, (_, probabilities, t) in zip(weights, fits, strict=True)
        )

    result = exhaustive_search(data, "y", names, ["s"], "heat", batches=batches)
    assert list(result.top().probability) == pytest.approx(sorted(weights)[::-1], abs=1e-4)
    actual = result.predict(new, level=0.8)
    mean = average_models(lambda t: t.mean())
    assert list(actual["mean"]) == pytest.approx(mean, abs=1e-3)
    variance = average_models(lambda t: t.var() + (t.mean() - mean) ** 2)
    assert list(actual.sd**2) == pytest.approx(variance, rel=2e-3)
    assert average_models(lambda t: t.cdf(actual.lower)) == pytest.approx(0.1, abs=2e-3)
    assert average_models(lambda t: t.cdf(actual.upper)) == pytest.approx(0.9, abs=2e-3)
    assert actual.index.equals(new.index)


@parametrize_methods
def test_the_average_is_the_weighted_sum_of_single_models(method):
    data, names = simulate_grouped(p=3)
    result = exhaustive_search(data, "y", names, ["s"], "heat", method)
    top = result.top(8)
    each = [result.model(terms).predict(data) for terms in top.terms]
    mean = top.probability @ np.array([one["mean"] for one in each])
    variance = top.probability @ np.array([one.sd**2 + (one["mean"] - mean) ** 2 for one in each])
    actual = result.predict(data)
    assert list(actual["mean"]) == pytest.approx(mean, rel=1e-4)
    assert list(actual.sd**2) == pytest.approx(variance, rel=1e-3)


@parametrize_methods
def test_resampled_components_approximate_exact_average(method, monkeypatch):
    data, names = simulate_grouped(heats=20, tests=2, p=11, effects=(0.3, 0.3))
    data["y"] -= 29
    actual = []
    for max_size in (2**30, 2**10):
        monkeypatch.setattr(components, "MAX_COMPONENTS", max_size)
        groups = None if method != "hierarchical" else "row"
        result = exhaustive_search(data.assign(row=data.index), "y", names, ["s"], groups, method)
        actual.append(result.predict(data))
    exact, sampled = actual
    assert 0 < (sampled - exact).abs().div(exact.sd, axis=0).max(axis=None) < 0.03


@parametrize_methods
def test_original_coefficients_reproduce_the_predictions(method):
    data, names = simulate_grouped(heats=30, p=3)
    data[names] = data[names] * [0.01, 5, 100] + [3, -20, 1000]
    pairs = [("x0", "x1"), ("x2", "s"), ("x1", "x1")]
    result = exhaustive_search(data, "y", names, ["s"], None, method, interactions=pairs)
    raw = data.assign(intercept=1, **{f"{a}×{b}": data[a] * data[b] for a, b in pairs})
    original = result.coefficients.original
    assert list(raw[original.index] @ original) == pytest.approx(list(result.predict(data)["mean"]))


def test_single_model_requires_only_its_columns_and_reports_missing_values():
    data, _ = simulate_grouped()
    model = fit_model(data, "y", ["x0"], ["s"], "heat")
    new = pd.DataFrame({"s": [0.0, 1.0], "x0": [1.0, np.nan]}, index=["a", "b"])
    assert model.predict(new[:1]).index.tolist() == ["a"]
    assert model.predict(new[:0]).empty
    with pytest.raises(InputError, match="'x0' has a missing value in row b"):
        model.predict(new)
    with pytest.raises(InputError, match="between 0 and 1"):
        model.predict(new[:1], level=90)


@given(st.integers(0, 999), st.sampled_from([3, 20, np.inf]), st.floats(0.001, 0.999))
def test_mixture_quantiles_invert_the_cdf(seed, dof, probability):
    rng = np.random.default_rng(seed)
    weights = rng.dirichlet(np.ones(4))
    means, scales = 10 * rng.normal(size=(6, 4)), np.exp(rng.normal(size=(6, 4)))
    actual = compute_mixture_quantile(probability, weights, means, scales**2 / (1 - 2 / dof), dof)
    reached = stats.t(dof, means, scales).cdf(actual[:, None]) @ weights
    assert reached == pytest.approx(probability, abs=1e-5)


def test_cross_validation_equals_a_loop_over_bayesian_ridge():
    data, names = simulate_grouped(heats=10, p=3)
    folds = draw_folds(len(data), 4, 2, np.random.default_rng(0))
    actual = cross_validate(data, "y", names, folds, always=["s"])
    flat = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)

    def compute_fold_error(terms, test_mask):
        x = build_matrix(data, ["s", *terms], training=data[~test_mask])
        ridge = BayesianRidge(fit_intercept=False, tol=1e-12, **flat).fit(
            x[~test_mask], data.y[~test_mask]
        )
        return ((ridge.predict(x[test_mask]) - data.y[test_mask]) ** 2).mean()

    assert sorted(actual.terms) == sorted(list_subsets(names, 1))
    for terms, cve, cve_sd in actual.itertuples(index=False):
        repeats = [
            np.mean([compute_fold_error(terms, labels == k) for k in range(4)]) for labels in folds
        ]
        assert (cve, cve_sd) == pytest.approx((np.mean(repeats), np.std(repeats)), abs=1e-6)


def test_cross_validation_handles_candidate_constant_in_training():
    data, names = simulate_grouped(p=2)
    data["x1"] = (data.heat == 0).astype(float)
    actual = cross_validate(data, "y", names, data.heat, always=["s"])
    assert np.isfinite(actual.cve).all()
