"""The P92 study's protocol: screen, scale, tune, fit and test, using training rows only.

`ruptures` is always the uncensored rows of a table from `validate_study_table`, and `rng`
assigns them to splits and folds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import mean_absolute_error, root_mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler

from analysis.evaluation.splits import assign_group_folds
from analysis.p92.boosting import TuningResult, tune_boosting
from analysis.p92.glm import LINKS, LinearModel, estimate_jackknife_intervals, fit_glm, fit_linear
from analysis.p92.inputs import CONDITIONS, list_varying_inputs
from analysis.p92.published import EQ6, PRINTED
from analysis.p92.screening import OutlierTest, detect_outliers

MEAN, LINEAR, BOOSTED_LINEAR, BOOSTED_GLM = "mean", "linear", "boosted linear", "boosted GLM"
GLMS = {f"GLM, {link} link": link for link in LINKS}
LOG_GLM, CONDITIONS_GLM = "GLM, log link", "log link, no composition"
MODELS = (MEAN, CONDITIONS_GLM, LINEAR, BOOSTED_LINEAR, *GLMS, BOOSTED_GLM)

# Iterations and shrinkages, which the paper's text does not give. The boosted GLM has mboost's
# default shrinkage, at which AIC can keep decreasing for over a thousand steps.
TUNING_GRIDS = {
    BOOSTED_LINEAR: ((10, 25, 50, 100, 150, 200, 300, 400, 500), (0.03, 0.1, 0.3, 0.9)),
    BOOSTED_GLM: ((25, 50, 100, 200, 400, 800, 1600), (0.1,)),
}


@dataclass(frozen=True)
class ScaledTrainingSet:
    """Screened training tests: inputs `x` and lives `y` scaled to 0–1, and folds for tuning."""

    inputs: list[str]
    scaler: MinMaxScaler  # of the inputs, and of life in the last column
    x: np.ndarray
    y: np.ndarray
    heats: np.ndarray
    folds: np.ndarray

    def scale_rows(self, ruptures: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return the inputs and lives of `ruptures`, on the scales of `x` and `y`."""
        scaled = self.scaler.transform(ruptures[[*self.inputs, "rupture_h"]])
        return scaled[:, :-1], scaled[:, -1]

    def to_hours(self, y: np.ndarray) -> np.ndarray:
        """Convert the scaled lives `y` to hours."""
        return self.scaler.data_min_[-1] + y * self.scaler.data_range_[-1]


def split_train_test(
    ruptures: pd.DataFrame, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the training and testing rows of the paper's 80/20 split, which ignores heats."""
    fraction, seed = PRINTED["training_share"], rng.integers(2**32)
    return tuple(train_test_split(ruptures, train_size=fraction, random_state=seed))


def detect_life_outliers(ruptures: pd.DataFrame) -> OutlierTest:
    """Test `ruptures` for outliers in log life. In hours, the longest would be rejected."""
    return detect_outliers(
        ruptures[list_varying_inputs(ruptures)].to_numpy(), np.log10(ruptures.rupture_h.to_numpy())
    )


def prepare_training_set(
    ruptures: pd.DataFrame, rng: np.random.Generator, scale_on: pd.DataFrame | None = None
) -> ScaledTrainingSet:
    """Drop the outliers and constant inputs of `ruptures`, and scale the rest to 0–1.

    The ranges are those of the remaining rows, or of `scale_on` if it is given.
    """
    screened = ruptures[~detect_life_outliers(ruptures).flagged]
    columns = [*list_varying_inputs(screened), "rupture_h"]
    scaler = MinMaxScaler().fit((screened if scale_on is None else scale_on)[columns])
    scaled = scaler.transform(screened[columns])
    folds = assign_group_folds(np.arange(len(screened)), int(PRINTED["n_folds"]), rng)
    x, y = scaled[:, :-1], scaled[:, -1]
    return ScaledTrainingSet(columns[:-1], scaler, x, y, screened.heat.to_numpy(), folds)


def tune_model(training: ScaledTrainingSet, model: str) -> TuningResult:
    """Tune `model`, a key of `TUNING_GRIDS`, on the folds of `training`."""
    prune = model == BOOSTED_GLM
    return tune_boosting(training.x, training.y, training.folds, *TUNING_GRIDS[model], prune=prune)


def fit_paper_model(training: ScaledTrainingSet, model: str) -> LinearModel:
    """Fit `model`, one of `MODELS`, to all of `training`, tuning it first if it is boosted."""
    if model in TUNING_GRIDS:
        return tune_model(training, model).fit
    return _fit_untuned(training, model, slice(None))


def _fit_untuned(training: ScaledTrainingSet, model: str, rows: np.ndarray | slice) -> LinearModel:
    x, y = training.x[rows], training.y[rows]
    if model == MEAN:
        return LinearModel(np.r_[y.mean(), np.zeros(x.shape[1])])
    if model == CONDITIONS_GLM:
        return fit_glm(x * np.isin(training.inputs, CONDITIONS), y, "log")
    return fit_linear(x, y) if model == LINEAR else fit_glm(x, y, GLMS[model])


def _compute_scores(
    observed: np.ndarray, predicted: np.ndarray, failure_count: int
) -> dict[str, float]:
    """Return the paper's Eqs. 3–5, in percent. The correlation of a constant is NaN."""
    has_variance = np.ptp(observed) and np.ptp(predicted)
    return {
        "MAE": 100 * mean_absolute_error(observed, predicted),
        "RMSE": 100 * root_mean_squared_error(observed, predicted),
        "correlation": 100 * np.corrcoef(observed, predicted)[0, 1] if has_variance else np.nan,
        "not converged": failure_count,
    }


def score_training_stage(training: ScaledTrainingSet) -> pd.DataFrame:
    """Return each model's cross-validated MAE, RMSE and correlation (%) on `training`.

    `not converged` counts the folds whose fit failed to converge.
    """
    rows = {}
    for model in MODELS:
        held_out, failed = np.empty(len(training.y)), 0
        if model in TUNING_GRIDS:
            held_out = tune_model(training, model).held_out
        else:
            for is_held_out in training.folds == np.unique(training.folds)[:, None]:
                fitted = _fit_untuned(training, model, ~is_held_out)
                held_out[is_held_out] = fitted.predict(training.x[is_held_out])
                failed += not fitted.converged
        rows[model] = _compute_scores(training.y, held_out, failed)
    rows[MEAN]["correlation"] = np.nan  # Its variation is an artefact of the folds.
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def score_testing_stage(
    training: ScaledTrainingSet, test: pd.DataFrame, models: Sequence[str] = MODELS
) -> pd.DataFrame:
    """Fit `models` to `training`, and return their scores (%) on all rows of `test`."""
    x, y = training.scale_rows(test)
    fits = {model: fit_paper_model(training, model) for model in models}
    rows = {
        model: _compute_scores(y, f.predict(x), int(not f.converged)) for model, f in fits.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def score_repeated_splits(
    ruptures: pd.DataFrame,
    split_count: int,
    rng: np.random.Generator,
    models: Sequence[str] = MODELS,
    *,
    scale_first: bool = False,
) -> pd.DataFrame:
    """Repeat the protocol, with its tuning, on random splits.

    Parameters
    ----------
    ruptures, rng
        As in the module's docstring.
    split_count
        The number of splits.
    models
        Names from `MODELS`.
    scale_first
        Scale on all rows before splitting, as the paper does.

    Returns
    -------
    The scores of `score_testing_stage`, indexed by split and model.
    """
    stages = {}
    for split_index in range(split_count):
        train, test = split_train_test(ruptures, rng)
        training = prepare_training_set(train, rng, ruptures if scale_first else None)
        stages[split_index] = score_testing_stage(training, test, models)
    return pd.concat(stages, names=["split"])


def compare_with_eq6(training: ScaledTrainingSet) -> tuple[pd.DataFrame, int]:
    """Compare Eq. 6 with the log-link GLM fitted to `training`.

    Returns
    -------
    A table of `Eq. 6`, `computed` and `margin` (half the 90% jackknife interval over heats), and
    the number of fits that did not converge.
    """
    computed, failure_count = estimate_jackknife_intervals(
        training.x, training.y, training.heats, "log"
    )
    computed = computed.set_axis(["intercept", *training.inputs]).rename(
        columns={"estimate": "computed"}
    )
    return EQ6.to_frame("Eq. 6").join(computed), failure_count


def summarise_splits(scores: pd.DataFrame) -> pd.DataFrame:
    """Summarise the `scores` of `score_repeated_splits` by model.

    Returns
    -------
    The median scores, the 5th and 95th percentiles of the RMSE, the percentage of splits with the
    least RMSE, and the number of fits that did not converge.
    """
    groups = scores.groupby("model", sort=False)
    table = groups[["MAE", "RMSE", "correlation"]].median()
    table["RMSE 5%"], table["RMSE 95%"] = (groups.RMSE.quantile(q) for q in (0.05, 0.95))
    is_best = scores.RMSE / scores.RMSE.groupby("split").transform("min") < 1 + 1e-6
    table["best (%)"] = 100 * is_best.groupby("model").mean()
    table["not converged"] = groups["not converged"].sum()
    return table
