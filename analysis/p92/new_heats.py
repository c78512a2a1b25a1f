"""The paper's models, and their baselines, on held-out heats and in log life."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis.evaluation.baselines import (
    CONDITIONS_TREES,
    CONSTANT,
    CURVE,
    LIFE_MODEL,
    TREES,
    build_predictors,
    predict_trees,
)
from analysis.evaluation.bootstrap import RmseBootstrap
from analysis.evaluation.holdout import Predictor, predict_held_out
from analysis.evaluation.scores import score_predictions
from analysis.evaluation.splits import split_new_heats
from analysis.p92 import protocol
from analysis.p92.inputs import list_varying_inputs, select_ruptures

# In log life the constant baseline is the mean of the logarithms, not the mean in hours.
PAPER_MODELS = tuple(model for model in protocol.MODELS if model != protocol.MEAN)
LOG_LEAST_SQUARES = "least squares on log life"
MODELS = (CONSTANT, *PAPER_MODELS, LOG_LEAST_SQUARES, CURVE, LIFE_MODEL, CONDITIONS_TREES, TREES)
NO_COMPOSITION_MODELS = (CONSTANT, protocol.CONDITIONS_GLM, CURVE, CONDITIONS_TREES)


def predict_log_least_squares(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Predict `test` by least squares of log₁₀ life on the inputs of the ruptures in `train`.

    Predictions are clipped to the range of the training lives, like those of the paper's models.
    """
    ruptures = select_ruptures(train)
    inputs = list_varying_inputs(ruptures)
    regression = make_pipeline(StandardScaler(), LinearRegression())
    life = np.log10(ruptures.rupture_h)
    unclipped = regression.fit(ruptures[inputs], life).predict(test[inputs])
    mean = unclipped.clip(life.min(), life.max())
    return pd.DataFrame({"mean": mean, "clipped": 1.0 * (mean != unclipped)}, test.index)


def predict_new_heats(
    table: pd.DataFrame,
    rng: np.random.Generator,
    models: Sequence[str] = MODELS,
    fold_count: int = 10,
) -> pd.DataFrame:
    """Predict the ruptures of each fold of whole heats from the other heats.

    The paper's models predict hours, which can be negative or implausibly long, so their
    predictions are clipped to the range of the training lives.

    Parameters
    ----------
    table
        A table from `validate_study_table`.
    rng
        Assigns heats to folds, and training rows to the tuning folds.
    models
        Names from `MODELS`.
    fold_count
        The number of folds of heats.

    Returns
    -------
    The table of `predict_held_out`. The paper's models add the 0/1 flags `clipped` and `failed`
    (the fit did not converge).
    """
    training_sets: dict[frozenset[object], protocol.ScaledTrainingSet] = {}

    def predict_paper_model(train: pd.DataFrame, test: pd.DataFrame, model: str) -> pd.DataFrame:
        # The models of a fold share its screening, scaling and tuning folds.
        if (key := frozenset(test.heat)) not in training_sets:
            training_sets[key] = protocol.prepare_training_set(select_ruptures(train), rng)
        training = training_sets[key]
        fit = protocol.fit_paper_model(training, model)
        scaled = fit.predict(training.scale_rows(test)[0])
        predictions = {
            "mean": np.log10(training.to_hours(scaled.clip(0, 1))),
            "clipped": 1.0 * ((scaled < 0) | (scaled > 1)),
            "failed": float(not fit.converged),
        }
        return pd.DataFrame(predictions, test.index)

    predictors: dict[str, Predictor] = {
        **build_predictors(),
        CONDITIONS_TREES: partial(predict_trees, candidates=[]),
        LOG_LEAST_SQUARES: predict_log_least_squares,
    }
    predictors |= {model: partial(predict_paper_model, model=model) for model in PAPER_MODELS}
    split = partial(split_new_heats, rng=rng, fold_count=fold_count)
    return predict_held_out({"": table}, split, {model: predictors[model] for model in models})


def tabulate_errors(predictions: pd.DataFrame, errors: RmseBootstrap) -> pd.DataFrame:
    """Add coverage, clipping and failed fits from `predictions` to the table of `errors`."""
    failed = predictions.groupby(["model", "fold"]).failed.max()
    columns = {
        "inside (%)": score_predictions(predictions)["inside (%)"],
        "clipped (%)": 100 * predictions.groupby("model").clipped.mean(),
        "not converged": failed.groupby("model").sum(min_count=1),
    }
    return errors.table.assign(**columns)


def find_best_baseline(errors: RmseBootstrap) -> str:
    """Return the model in `errors` with the least RMSE among `NO_COMPOSITION_MODELS`."""
    return str(errors.table.RMSE.filter(NO_COMPOSITION_MODELS).idxmin())
