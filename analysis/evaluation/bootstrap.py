"""The cluster bootstrap of held-out errors, with heats as the clusters."""

import numpy as np
import pandas as pd

TAIL_PROBABILITIES = [0.05, 0.95]
DRAW_COUNT = 4000


class RmseBootstrap:
    """Each model's RMSE in bootstrap samples of whole heats. Nothing is refitted.

    All models share the samples, so their differences are paired.

    Parameters
    ----------
    predictions
        One table's rows from `holdout.predict_held_out`.
    rng
        Resamples the heats.
    stress
        Score 100 × ln stress, which is about a percentage, in place of log₁₀ life in decades.

    Attributes
    ----------
    table
        By model: `RMSE`, and its 90% interval from `RMSE 5%` to `RMSE 95%`. All are NaN for a
        model with a missing prediction.
    """

    def __init__(
        self, predictions: pd.DataFrame, rng: np.random.Generator, stress: bool = False
    ) -> None:
        error = predictions["mean"] - predictions.observed
        if stress:
            error = 100 * np.log(10) * (predictions.log_stress - predictions.observed_stress)
        squares = predictions.assign(square=error**2).pivot(
            index=["heat", "row"], columns="model", values="square"
        )[predictions.model.unique()]
        heats = squares.groupby("heat")
        counts = rng.multinomial(heats.ngroups, [1 / heats.ngroups] * heats.ngroups, DRAW_COUNT)
        mean_squares = (
            counts @ heats.sum(skipna=False).to_numpy() / (counts @ heats.count().to_numpy())
        )
        self._draws = pd.DataFrame(np.sqrt(mean_squares), columns=squares.columns)
        low, high = self._draws.quantile(TAIL_PROBABILITIES).to_numpy()
        rmse = np.sqrt(squares.mean(skipna=False))
        self.table = pd.DataFrame({"RMSE": rmse, "RMSE 5%": low, "RMSE 95%": high})

    def estimate_difference(self, model: str, baseline: str) -> tuple[float, float]:
        """Return the 90% interval for the RMSE of `model` minus that of `baseline`."""
        low, high = (self._draws[model] - self._draws[baseline]).quantile(TAIL_PROBABILITIES)
        return low, high

    def describe_difference(self, model: str, baseline: str) -> str:
        """Return "better than", "worse than" or "not clearly different from" for `model`."""
        low, high = self.estimate_difference(model, baseline)
        if low <= 0 <= high:
            return "not clearly different from"
        return "better than" if high < 0 else "worse than"
