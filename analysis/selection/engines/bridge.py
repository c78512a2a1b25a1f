"""The normalising constant of the posterior, by Meng and Wong's bridge sampling."""

from collections.abc import Callable

import numpy as np

from analysis.arrays import Floats, Mask, log_sum_exp


def estimate_log_total(
    score: Callable[[Mask], Floats], draws: Mask, weights: Floats, rng: np.random.Generator
) -> float:
    """Return an estimate of ln Σ exp(−score) over all subsets.

    Half of the draws fit a normalised proposal; the other half are bridged with draws from it.

    Parameters
    ----------
    score
        Maps a (subset, candidate) mask to scores.
    draws, weights
        (draw, candidate) mask of posterior draws, and their importance weights.
    rng
        Source of the proposal's draws.
    """
    half = len(draws) // 2
    fitted, retained = draws[:half], draws[half:]
    samples = np.vstack([retained, np.zeros_like(retained)])
    log_proposal = _sample_proposal(samples, len(retained), fitted, rng)
    posterior_ratios, proposal_ratios = np.split(-score(samples) - log_proposal, 2)
    log_weights = np.log(weights[half:] / weights[half:].mean())
    estimate = np.median(posterior_ratios, keepdims=True)
    for _ in range(50):
        numerator = log_sum_exp(-np.logaddexp(0, estimate - proposal_ratios).clip(max=700))
        estimate += numerator - log_sum_exp(
            log_weights - np.logaddexp(0, posterior_ratios - estimate)
        )
    return estimate.item()


def _sample_proposal(members: Mask, first: int, training: Mask, rng: np.random.Generator) -> Floats:
    """Draw the rows of `members` from `first` on, and return every row's log probability.

    Each candidate's probability is a linear regression on the preceding ones, fitted to `training`.
    Unlike independent probabilities, this represents collinearity, `max_terms` and products.
    """
    p, floor = members.shape[1], 1 / len(training)
    cholesky = np.linalg.cholesky(np.cov(training.T, ddof=0).reshape(p, p) + floor * np.eye(p))
    innovations, logs = np.zeros(members.shape), np.zeros(len(members))
    for j, centre in enumerate(training.mean(axis=0)):
        mean = centre + innovations[:, :j] @ cholesky[j, :j]
        probability = mean.clip(floor + mean.std() / 20, 1 - floor - mean.std() / 20)
        members[first:, j] = rng.random(len(members) - first) < probability[first:]
        logs += np.log(np.where(members[:, j], probability, 1 - probability))
        innovations[:, j] = (members[:, j] - mean) / cholesky[j, j]
    return logs
