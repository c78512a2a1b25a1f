"""The life model and its baselines, as predictors for `holdout.predict_held_out`.

Each takes the tidy tables `train` and `test`, and returns the columns that `holdout.Predictor`
defines. With `stress=True` it also predicts the strength at each test's observed life.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from analysis.creep.classical import PARAMETERS, fit_classical
from analysis.creep.forecast import forecast
from analysis.creep.life import fit_life
from analysis.creep.models.base import LifeModel
from analysis.evaluation.holdout import Predictor
from analysis.evaluation.least_squares import predict_least_squares
from analysis.schema import list_default_candidates

LIFE_MODEL, CURVE, SHIFTED = "life model", "curve, no composition", "shifted curve"
TREES, CONDITIONS_TREES, CONSTANT = "boosted trees", "trees, no composition", "constant"
QUADRATIC, SQUARE_ROOT = "quadratic Larson–Miller", "Larson–Miller in √stress"
SCALED_MEDIAN = "0.8 × median strength"


def predict_with_model(model: LifeModel, test: pd.DataFrame, stress: bool = False) -> pd.DataFrame:
    """Predict `test` with a fitted `model`, through the functions that users call."""
    predictions = model.log_life(test)
    if stress:
        strengths = forecast(model, test.drop(columns="stress_mpa"))
        predictions["log_stress"] = np.log10(strengths.strength_mpa)
        predictions["log_stress_lower"] = np.log10(strengths.strength_lower_mpa).fillna(-np.inf)
    return predictions


def predict_life_model(
    train: pd.DataFrame, test: pd.DataFrame, stress: bool = False, **options: Any
) -> pd.DataFrame:
    """Predict `test` with `fit_life(train, **options)`."""
    return predict_with_model(fit_life(train, **options), test, stress)


def scale_median_strength(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return `predictions` with 0.8 × the median strength in place of their own bounds."""
    bound = (predictions.log_stress + np.log10(0.8)).fillna(-np.inf)
    return predictions.assign(
        model=SCALED_MEDIAN, lower=np.nan, upper=np.nan, log_stress_lower=bound
    )


def predict_trees(
    train: pd.DataFrame,
    test: pd.DataFrame,
    stress: bool = False,
    candidates: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Predict `test` with untuned gradient-boosted trees, fitted to the ruptures of `train`.

    The features are the `candidates` (by default, every descriptor that varies), temperature and
    stress. Trees cannot be inverted, so a second ensemble regresses stress on life.
    """
    train = train.dropna(subset="rupture_h")
    descriptors = list_default_candidates(train) if candidates is None else candidates

    def predict_log_target(target: str, load: str) -> np.ndarray:
        features = [*descriptors, "temperature_k", load]
        with threadpool_limits(1, "openmp"):  # Threading is slower on tables this small.
            trees = HistGradientBoostingRegressor(random_state=0)
            return trees.fit(train[features], np.log10(train[target])).predict(test[features])

    predictions = {"mean": predict_log_target("rupture_h", "stress_mpa")}
    if stress:
        predictions["log_stress"] = predict_log_target("stress_mpa", "rupture_h")
    return pd.DataFrame(predictions, test.index)


def predict_constant(train: pd.DataFrame, test: pd.DataFrame, stress: bool = False) -> pd.DataFrame:
    """Predict `test` with the mean and the central 90% of the log lives in `train`."""
    life = np.log10(train.rupture_h.dropna())
    predictions = {"mean": life.mean(), "lower": life.quantile(0.05), "upper": life.quantile(0.95)}
    if stress:
        predictions["log_stress"] = np.log10(train.stress_mpa).mean()
    return pd.DataFrame(predictions, test.index)


def predict_classical(train: pd.DataFrame, test: pd.DataFrame, parameter: str) -> pd.DataFrame:
    """Predict `test` with `fit_classical(train, parameter)`, which gives no interval."""
    return pd.DataFrame({"mean": fit_classical(train, parameter).log_life(test)}, test.index)


CLASSICAL: dict[str, Predictor] = {
    name: partial(predict_classical, parameter=name) for name in PARAMETERS
}
LEAST_SQUARES: dict[str, Predictor] = {
    QUADRATIC: partial(predict_least_squares, curve="quadratic"),
    SQUARE_ROOT: partial(predict_least_squares, curve="square root"),
}


def build_predictors(stress: bool = False, **search_options: Any) -> dict[str, Predictor]:
    """Return the life model and four baselines by name. Both searches take `search_options`."""
    return {
        LIFE_MODEL: partial(predict_life_model, stress=stress, **search_options),
        CURVE: partial(predict_life_model, stress=stress, candidates=[]),
        SHIFTED: partial(predict_life_model, stress=stress, form="shifted", **search_options),
        TREES: partial(predict_trees, stress=stress),
        CONSTANT: partial(predict_constant, stress=stress),
    }
