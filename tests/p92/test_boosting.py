import numpy as np
import pytest

from analysis.p92.boosting import compute_boosting_paths, tune_boosting
from analysis.p92.glm import fit_linear


def fit_all_rows(x, y, shrinkage, step_count):
    return compute_boosting_paths(x, y, np.ones((1, len(y)), dtype=bool), [shrinkage], step_count)


def compute_reference_path(x, y, shrinkage, step_count):
    """Boosting on rows and hat matrices: the coefficients and corrected AIC after each step."""
    n, centred = len(y), x - x.mean(axis=0)
    slopes, hat, path, aic = np.zeros(x.shape[1]), np.zeros((n, n)), [], []
    for _ in range(step_count):
        residual = y - y.mean() - centred @ slopes
        fits = residual @ centred / np.sum(centred**2, axis=0)
        j = np.argmin(np.sum((residual[:, None] - fits * centred) ** 2, axis=0))
        slopes[j] += shrinkage * fits[j]
        column = centred[:, j]
        hat += shrinkage * np.outer(column, column) @ (np.eye(n) - hat) / (column @ column)
        path.append([y.mean() - x.mean(axis=0) @ slopes, *slopes])
        mse, df = np.mean((y - y.mean() - centred @ slopes) ** 2), np.trace(hat)
        aic.append(np.log(mse) + (1 + df / n) / (1 - (df + 2) / n))
    return np.array(path), np.array(aic)


def test_path_matches_mboost(bodyfat, oracle):
    x, y, names = bodyfat
    paths, expected = fit_all_rows(x, y, 0.1, 100), oracle("bodyfat_glmboost_path.csv")
    assert [names[j] for j in paths.selected.ravel()] == list(expected.selected)
    actual = np.c_[paths.rss, paths.compute_degrees_of_freedom(), paths.compute_corrected_aic()][
        :, 0
    ]
    np.testing.assert_allclose(actual, expected[["rss", "df", "aicc"]], rtol=0, atol=1e-6)


@pytest.mark.parametrize(("column", "steps"), [("mstop100", 100), ("mstop_aicc", 45)])
def test_coefficients_match_mboost(column, steps, bodyfat, oracle):
    x, y, _ = bodyfat
    tuned = tune_boosting(x, y, np.arange(len(y)) % 5, [100], [0.1], prune=steps < 100)
    assert tuned.retained_steps == steps
    expected = oracle("bodyfat_glmboost_coef.csv")[column]
    np.testing.assert_allclose(tuned.fit.coefficients, expected, rtol=0, atol=1e-6)


def test_long_path_converges_to_least_squares(linear_data):
    paths = fit_all_rows(*linear_data, 0.5, 1000)
    np.testing.assert_allclose(paths.coefficients[-1, 0, 0], fit_linear(*linear_data).coefficients)


@pytest.mark.parametrize("prune", [False, True])
def test_tuning_matches_naive_loop_over_folds(prune, linear_data):
    x, y = linear_data
    folds, counts, shrinkages = np.arange(len(y)) % 3, [2, 10, 40], [0.2, 0.7]

    def refit(rows, count, shrinkage):
        path, aic = compute_reference_path(x[rows], y[rows], shrinkage, count)
        return path[aic.argmin() if prune else -1]

    tuned = tune_boosting(x, y, folds, counts, shrinkages, prune=prune)
    for (count, shrinkage), error in tuned.errors.stack().items():
        b = np.array([refit(folds != fold, count, shrinkage) for fold in range(3)])[folds]
        predicted = b[:, 0] + np.sum(x * b[:, 1:], axis=1)
        assert error == pytest.approx(np.sqrt(np.mean((y - predicted) ** 2)))
    assert np.sqrt(np.mean((y - tuned.held_out) ** 2)) == pytest.approx(tuned.errors.min(axis=None))
    best = refit(folds >= 0, tuned.iterations, tuned.shrinkage)
    np.testing.assert_allclose(tuned.fit.coefficients, best)


def test_constant_and_duplicate_columns_are_never_selected(linear_data):
    x, y = linear_data
    padded = np.column_stack([np.full(len(y), 0.1), x, 3 * x[:, 0]])
    assert set(fit_all_rows(padded, y, 0.1, 300).selected.ravel()) <= {1, 2, 3, 4, 5}
