"""A candidate's support: how far the tests moved its inclusion probability from its prior."""

import numpy as np
import pandas as pd

from analysis.selection.search import SearchResult

SINGLED_OUT, LIKELY, UNSUPPORTED = 0.95, 0.75, 0.1  # thresholds of support


def compute_support(result: SearchResult) -> pd.Series:
    """Return the support of each candidate of `result`.

    That is its inclusion probability, or what that would be from even prior odds, whichever is
    nearer 0.5. So no prior, cap or interaction can single out or dismiss a candidate by itself.
    """
    inclusion, prior = result.inclusion, result.prior_inclusion.to_numpy()
    posterior = inclusion.to_numpy()
    included, excluded = posterior * (1 - prior), (1 - posterior) * prior
    neutral, total = np.full(len(prior), 0.5), included + excluded
    from_even_odds = np.divide(included, total, out=neutral.copy(), where=total > 0)
    return pd.Series(np.sort([posterior, from_even_odds, neutral], axis=0)[1], inclusion.index)


def rank_by_support(result: SearchResult, min_support: float = 0) -> pd.Series:
    """Return the supports in `result` of at least `min_support`, the highest first.

    Candidates that tie to nine digits keep their order, so rounding errors do not affect it.
    """
    support = compute_support(result).round(9)
    return support[support >= min_support].sort_values(ascending=False, kind="stable")
