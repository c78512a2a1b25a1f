"""The nested mixed model, against dense algebra, statsmodels and a censored likelihood."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats

from analysis import fit_life
from analysis.experiments.scenarios import simulate_two_grades
from analysis.regression.mixed import NEW_GROUP, solve_mixed_model
from analysis.regression.variances import (
    NOISE,
    Component,
    Observations,
    fit_variance_components,
    initialise_estimate,
)


def expand_by_group(features, groups, count):
    return (np.eye(count)[groups][:, :, None] * features[:, None]).reshape(len(groups), -1)


def test_solution_matches_dense_algebra():
    rng = np.random.default_rng(0)
    inner = rng.permutation(np.arange(60) % 12)
    group_indices, widths, counts = np.array([inner, inner // 3, 0 * inner]), [2, 3, 4], [13, 5, 2]
    features, y, precision = rng.normal(size=(60, 9)), rng.normal(size=60), rng.uniform(1, 9, 60)

    def build_dense(features, group_indices):
        return np.hstack(
            list(map(expand_by_group, np.split(features, [2, 5], axis=1), group_indices, counts))
        )

    z = build_dense(features, group_indices)
    covariance = np.linalg.inv(z.T * precision @ z + np.eye(z.shape[1]))
    mean = covariance @ z.T @ (precision * y)
    solution = solve_mixed_model(features, widths, group_indices, y, precision)
    assert solution.residuals == pytest.approx(y - z @ mean)
    assert solution.posterior_variance == pytest.approx((z @ covariance * z).sum(axis=1))
    assert np.concatenate([m.ravel() for m in solution.means]) == pytest.approx(mean)
    assert np.concatenate([v.ravel() for v in solution.variances]) == pytest.approx(
        np.diag(covariance)
    )

    new, new_groups = (
        rng.normal(size=(3, 9)),
        np.array([[4, NEW_GROUP, NEW_GROUP], [1, 2, NEW_GROUP], [0, 0, 0]]),
    )
    z, (predicted, variance) = build_dense(new, new_groups), solution.predict(new, new_groups)
    assert predicted == pytest.approx(z @ mean)
    assert variance == pytest.approx((z @ covariance * z).sum(axis=1))


def fit_line(y, x, is_censored, group=None):
    """Fit a line with flat priors, no downweighting, and a random intercept for each `group`."""
    components, features = [Component("line", 0, 1e3, np.inf)], [np.column_stack([x**0, x])]
    group_indices = [np.zeros(len(y), int)]
    if group is not None:
        components = [Component("level", 0, 1, 1e-6), Component("line", 1, 1e3, np.inf)]
        features, group_indices = [np.ones((len(y), 1)), *features], [group, *group_indices]
    observations = Observations(y, is_censored, 1.0, np.inf, np.zeros(len(y)), 0)
    estimate, solution = fit_variance_components(
        initialise_estimate(observations),
        components,
        features,
        np.array(group_indices),
        observations,
        0 * y,
        iteration_count=80,
    )
    return estimate.variances, 1e3 * solution.means[-1][0]


def test_variances_match_statsmodels_reml():
    rng = np.random.default_rng(1)
    group, x = np.arange(900) % 30, rng.normal(size=900)
    y = 2 * x + rng.normal(0, 0.7, 30)[group] + rng.normal(size=900)
    variances, line = fit_line(y, x, np.zeros(900, bool), group)
    expected = smf.mixedlm("y ~ x", pd.DataFrame({"x": x, "y": y}), groups=group).fit()
    assert variances["level"] == pytest.approx(expected.cov_re.iloc[0, 0], rel=0.005)
    assert variances[NOISE] == pytest.approx(expected.scale, rel=0.005)
    assert line == pytest.approx(expected.fe_params.to_numpy(), abs=1e-3)


def test_censored_fit_maximises_the_censored_likelihood():
    rng = np.random.default_rng(2)
    x = rng.normal(size=1000)
    y = np.minimum(2 * x + rng.normal(size=1000), 0)

    def compute_negative_log_likelihood(p):
        life = stats.norm(p[0] + p[1] * x, np.exp(p[2]))
        return -np.where(y == 0, life.logsf(y), life.logpdf(y)).sum()

    best = optimize.minimize(compute_negative_log_likelihood, [0, 1, 0]).x
    variances, line = fit_line(y, x, y == 0)
    assert [*line, np.log(variances[NOISE]) / 2] == pytest.approx(best, abs=0.01)
    assert np.polyfit(x[y < 0], y[y < 0], 1)[0] < 0.8 * best[1]  # which dropping them would give


@pytest.mark.parametrize("search_index", [0, 1], ids=["shift", "tilt"])
def test_search_covariance_matches_dense_matrix(search_index):
    table = simulate_two_grades(np.random.default_rng(3))
    table["tempering_k"] = 1000.0 + 30 * (table.index % 2)
    covariance = fit_life(table).findings[search_index].problem.covariance
    covariance = type(covariance)(
        **vars(covariance) | {"extra_variance": {2: 9.0}, "censoring_correction": 0}
    )
    blocks = np.split(covariance.nested_features, np.cumsum(covariance.widths)[:-1], axis=1)
    z = [
        expand_by_group(b, groups, groups.max() + 1)
        for b, groups in zip(blocks, covariance.group_indices, strict=True)
    ]
    effects = expand_by_group(covariance.loading[:, None], covariance.group_indices[-1], 18)
    z = np.hstack([*z, covariance.shared_features, np.sqrt(1.7) * effects, 3 * effects[:, [2]]])
    dense = np.diag(1 / covariance.weights) + z @ z.T

    matrix = np.random.default_rng(4).normal(size=(len(table), 3))
    split = covariance.split(matrix)
    factor, log_determinant = split.whitened(1.7)
    assert factor.T @ factor == pytest.approx(matrix.T @ np.linalg.solve(dense, matrix))
    change = np.linalg.slogdet(dense + 2 * effects @ effects.T)[1] - np.linalg.slogdet(dense)[1]
    assert split.whitened(3.7)[1] - log_determinant == pytest.approx(change)
