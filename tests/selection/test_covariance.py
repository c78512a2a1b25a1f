"""Covariances other than heats and batches, against dense matrices."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from reference import (
    build_matrix,
    compute_g_prior_energy,
    compute_paper_energy,
    get_free_energies,
    list_subsets,
    simulate_grouped,
)
from scipy import special

from analysis import exhaustive_search
from analysis.errors import InputError
from analysis.selection.covariance import Independent, Split
from analysis.selection.evidence import METHODS
from analysis.selection.search import fit_model


@dataclass
class FromGram:
    """Random intercepts, by way of a Gram matrix that has lost half of its digits."""

    heat: np.ndarray
    latent: np.ndarray

    def split(self, matrix):
        count = self.latent.shape[1]
        matrix = np.hstack([self.latent, matrix])
        sizes = np.bincount(self.heat)
        between = pd.DataFrame(matrix).groupby(self.heat).sum().to_numpy() / np.sqrt(sizes)[:, None]
        gram = matrix.T @ matrix - between.T @ between
        gram[range(count), range(count)] += 1
        values, vectors = np.linalg.eigh(gram)
        within = np.sqrt(values.clip(0))[:, None] * vectors.T
        # The last group is empty, and so has a gain of 0.
        return Split(within, np.vstack([between, 0 * between[0]]), np.append(sizes, 0.0), count)


@pytest.mark.parametrize("method", METHODS)
def test_custom_random_intercepts_match_groups(method):
    data, names = simulate_grouped(heats=12)
    custom = FromGram(data.heat.to_numpy(), np.empty((len(data), 0)))
    actual = exhaustive_search(data, "y", names, ["s"], method=method, covariance=custom)
    expected = exhaustive_search(data, "y", names, ["s"], "heat", method)
    new = data.drop(columns="heat")
    assert get_free_energies(actual) == pytest.approx(get_free_energies(expected), abs=1e-4)
    assert actual.log_evidence == pytest.approx(expected.log_evidence, abs=1e-4)
    for get_output in (
        lambda result: result.coefficients,
        lambda result: result.predict(new),
        lambda result: result.model(["x1"]).predict(new),
    ):
        pd.testing.assert_frame_equal(
            get_output(actual), get_output(expected), atol=2e-3, rtol=1e-2
        )


def test_split_integrates_out_latent_columns():
    data, names = simulate_grouped()
    heat, matrix = data.heat.to_numpy(), build_matrix(data, [*names, "s", "y"])
    latent = np.random.default_rng(0).normal(size=(len(data), 3))
    factor, log_determinant = FromGram(heat, latent).split(matrix).whitened(0.7)
    dense = np.eye(len(data)) + latent @ latent.T + 0.7 * (heat[:, None] == heat)
    assert factor.T @ factor == pytest.approx(matrix.T @ np.linalg.solve(dense, matrix), abs=1e-9)
    assert log_determinant == pytest.approx(np.linalg.slogdet(dense)[1])


@pytest.mark.parametrize("size", [1e-6, 1, 1e6])
def test_weights_scale_the_rows(size):
    data, names = simulate_grouped(p=3)
    weights = size * np.random.default_rng(0).uniform(0.01, 5, len(data))
    root, y = np.sqrt(weights)[:, None], np.sqrt(weights) * data.y.to_numpy()
    search = {
        method: exhaustive_search(
            data, "y", names, "s", None, method, covariance=Independent(weights)
        )
        for method in ("paper", "g-prior")
    }
    paper = {
        s: compute_paper_energy(root * build_matrix(data, ["s", *s]), y) - np.log(root).sum()
        for s in list_subsets(names, 1)
    }
    assert get_free_energies(search["paper"]) == pytest.approx(paper, abs=1e-6)
    mean = special.logsumexp(-np.array(list(paper.values())), b=1 / 7)
    assert search["paper"].log_evidence == pytest.approx(mean)
    fixed = root * build_matrix(data, ["s"])
    zellner = {
        s: compute_g_prior_energy(fixed, root * build_matrix(data, s)[:, 1:], y)
        for s in list_subsets(names)
    }
    assert get_free_energies(search["g-prior"]) == pytest.approx(zellner, abs=1e-8)


@pytest.mark.parametrize("method", ["hierarchical", "g-prior"])
def test_fixed_terms_alone_are_weighted_least_squares(method):
    data, _ = simulate_grouped()
    weights = np.random.default_rng(0).uniform(0.1, 5, len(data))
    model = fit_model(data, "y", [], ["s"], method=method, covariance=Independent(weights))
    expected = sm.WLS(data.y, sm.add_constant(data.s), weights).fit().params
    assert list(model.coefficients.original) == pytest.approx(list(expected))


@pytest.mark.parametrize("method", METHODS)
def test_log_evidence_is_highest_for_true_weights(method):
    data, names = simulate_grouped(heats=60, scatter=0)
    sds = np.where(data.index % 2, 1, 6.0)
    data["y"] += np.sqrt(sds**2 - 1) * np.random.default_rng(1).normal(size=len(data))
    true_weights, equal, wrong = (
        exhaustive_search(
            data, "y", names, "s", None, method, covariance=Independent(w)
        ).log_evidence
        for w in (sds**-2, 1, sds**2)
    )
    assert true_weights > equal + 20 > wrong + 40


@pytest.mark.parametrize("weights", [0, np.nan, np.inf, [1, 2]])
def test_invalid_weights_raise_input_error(weights):
    data, names = simulate_grouped()
    with pytest.raises(InputError, match="positive, finite weight"):
        exhaustive_search(data, "y", names, covariance=Independent(weights))
