import numpy as np
import pandas as pd
import pytest

from analysis.evaluation.baselines import CONSTANT, CURVE
from analysis.evaluation.bootstrap import RmseBootstrap
from analysis.p92 import claims
from analysis.p92.protocol import LOG_GLM, MODELS, summarise_splits
from analysis.p92.published import EQ6


def make_scores(glm_rmse):
    """Splits in which the log link has these errors and every other model has 10."""
    index = pd.MultiIndex.from_product([range(len(glm_rmse)), MODELS], names=["split", "model"])
    table = pd.DataFrame({"MAE": 5, "RMSE": 10.0, "correlation": 50, "not converged": 0}, index)
    table.loc[pd.IndexSlice[:, LOG_GLM], "RMSE"] = glm_rmse
    return table


def test_summary_counts_wins_and_takes_medians():
    row = summarise_splits(make_scores([4, 6, 8, 30])).loc[LOG_GLM]
    assert (row["best (%)"], row.RMSE) == (75, 7)


@pytest.mark.parametrize(
    ("rmse", "verdict"), [([7, 8], "replicated"), ([11, 12], "not replicated")]
)
def test_ranking_verdict_follows_scores(rmse, verdict):
    table = make_scores(rmse)
    table.loc[pd.IndexSlice[:, "linear"], "RMSE"] = 9
    assert claims.build_ranking_claim(table, "simulated").verdict == verdict


@pytest.mark.parametrize(
    ("rmse", "position"), [([8, 9], "below"), ([5, 9], "within"), ([2, 3], "above")]
)
def test_score_claim_locates_published_value(rmse, position):
    assert position in claims.build_score_claim(make_scores(rmse), "RMSE", "simulated").verdict


@pytest.mark.parametrize(
    ("sign", "margin", "verdict"),
    [
        (1, 0.1, "replicated"),
        (-1, 0.1, "not replicated"),
        (1, 99, "inconclusive"),
        (-1, 99, "inconclusive"),
    ],
)
def test_weights_verdict_follows_intervals(sign, margin, verdict):
    comparison = pd.DataFrame({"Eq. 6": EQ6, "computed": sign * EQ6, "margin": margin})
    assert claims.build_weights_claim(comparison, "simulated").verdict == verdict


def bootstrap_glm_errors(glm_errors):
    """Heats of 50 tests, on which the GLM has these errors, the curve 1 and the constant 2."""
    heats = np.repeat(np.arange(len(glm_errors)), 50)
    rows = pd.DataFrame({"heat": heats, "row": range(len(heats)), "observed": 0.0})
    errors = {LOG_GLM: np.take(glm_errors, heats), CURVE: 1, CONSTANT: 2}
    frames = [rows.assign(model=model, mean=error) for model, error in errors.items()]
    return RmseBootstrap(pd.concat(frames), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("errors", "outcome", "verdict"),
    [
        ([0.5] * 6, "better than", "supported"),
        ([1.5] * 6, "worse than", "not supported"),
        ([0, 0, 0, 0, 0, 2], "not clearly different from", "not supported"),
    ],
)
def test_design_verdict_requires_significant_improvement(errors, outcome, verdict):
    bootstrap = bootstrap_glm_errors(errors)
    assert bootstrap.table.RMSE[LOG_GLM] == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert f"**{outcome}** the 1.00 of the curve" in claims.describe_comparisons(
        bootstrap, LOG_GLM, [CURVE]
    )
    assert claims.build_design_claim(bootstrap, "simulated").verdict == verdict
