"""Experimental design: the composition whose tests best discriminate the top models."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from scipy import special, stats

from analysis.selection.search import SearchResult


@dataclass(frozen=True)
class ModelPredictions:
    """Each top model's normal predictive distribution for the mean response of new heats."""

    probability: pd.Series  # by model, among these models
    means: pd.DataFrame  # (heat, model)
    sds: pd.DataFrame

    @cached_property
    def bits(self) -> pd.Series:
        """The information about the model that each heat is expected to give.

        That is the mutual information of the model and the result, by Gauss–Hermite quadrature.
        """
        points, weights = special.roots_hermitenorm(15)
        prior, means, sds = self.probability.to_numpy(), self.means.to_numpy(), self.sds.to_numpy()
        gain = np.zeros(len(means))
        for true_index, probability in enumerate(prior):
            results = means[:, true_index, None] + sds[:, true_index, None] * points
            logs = stats.norm.logpdf(results[..., None], means[:, None], sds[:, None])
            log_ratio = logs[..., true_index] - special.logsumexp(logs, axis=2, b=prior)
            gain += probability * log_ratio @ weights / weights.sum()
        return pd.Series(gain / np.log(2), self.means.index)


def predict_top_models(
    search: SearchResult, heats: pd.DataFrame, n_tests: int, n_models: int = 12
) -> ModelPredictions:
    """Return the top models' predictions of each new heat's mean, in the response's units.

    Parameters
    ----------
    search, n_models
        The search, and the number of its best models to use.
    heats
        A row for each new heat, with the candidates and the fixed terms.
    n_tests
        Number of tests over which a heat's mean is taken.
    """
    top, means, sds = search.top(n_models), {}, {}
    for terms in top.terms:
        fit, name = search.model(terms), " + ".join(terms) or "no element"
        prediction = fit.predict_quantiles(heats)
        means[name] = prediction["mean"]
        sds[name] = np.sqrt(prediction.sd**2 - fit.noise_variance * (1 - 1 / n_tests))
    probabilities = (top.probability / top.probability.sum()).set_axis(list(means))
    return ModelPredictions(probabilities, pd.DataFrame(means), pd.DataFrame(sds))


def sample_compositions(
    heats: pd.DataFrame, n_inside: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Return the corners of the bounding box of `heats`, and `n_inside` points drawn by `rng`."""
    low, high = heats.min(), heats.max()
    corners = list(product(*zip(low, high, strict=True)))
    inside = rng.uniform(low, high, (n_inside, len(low)))
    return pd.DataFrame(np.vstack([corners, inside]), columns=heats.columns)
