"""The P92 study's claims, with verdicts computed from the results on any table.

`data` always names that table and its kind, as in "measured (map-p92)".
"""

import pandas as pd

from analysis.evaluation.baselines import CONDITIONS_TREES, CONSTANT, CURVE, LIFE_MODEL, TREES
from analysis.evaluation.bootstrap import RmseBootstrap
from analysis.formatting import format_two_digits
from analysis.notebook.claims import Claim
from analysis.p92.inputs import CONDITIONS
from analysis.p92.new_heats import LOG_LEAST_SQUARES, find_best_baseline
from analysis.p92.protocol import CONDITIONS_GLM, GLMS, LOG_GLM, MEAN, summarise_splits
from analysis.p92.published import SCORES

MODEL_DESCRIPTIONS = {
    CONSTANT: "a constant",
    LOG_GLM: "the log-link GLM",
    CONDITIONS_GLM: "the log-link GLM with no composition",
    LOG_LEAST_SQUARES: "least squares on log life",
    CURVE: "the curve with no composition",
    LIFE_MODEL: "the life model",
    CONDITIONS_TREES: "trees with no composition",
    TREES: "the boosted-tree model",
}


def build_ranking_claim(scores: pd.DataFrame, data: str) -> Claim:
    """Judge whether a GLM with a non-identity link wins in the `scores` of repeated splits."""
    table = summarise_splits(scores)
    nonlinear_models = [model for model, link in GLMS.items() if link != "identity"]
    win_percent = table["best (%)"][nonlinear_models].sum()
    computed = f"the log or inverse link is best in {win_percent:.0f}% of splits"
    verdict = "replicated" if win_percent > 50 else "not replicated"
    return Claim("The GLM has the least testing error", "one split", computed, data, verdict)


def build_score_claim(scores: pd.DataFrame, measure: str, data: str) -> Claim:
    """Locate the published `measure` (RMSE or correlation) among the log link's `scores`."""
    low, median, high = scores[measure].xs(LOG_GLM, level="model").quantile([0.05, 0.5, 0.95])
    published = SCORES[measure]
    computed = f"log link {median:.1f}% (90% of splits: {low:.1f} to {high:.1f})"
    computed += f"; with no composition {summarise_splits(scores)[measure][CONDITIONS_GLM]:.1f}%"
    if measure == "RMSE":
        computed += f"; predicting the mean {summarise_splits(scores).RMSE[MEAN]:.1f}%"
    position = "below" if published < low else "above" if published > high else "within"
    verdict = f"published value is {position} our spread"
    return Claim(f"Testing {measure} of the GLM", f"{published}%", computed, data, verdict)


def count_weights(comparison: pd.DataFrame) -> pd.Series:
    """Count the material's weights in `comparison`, the table of `compare_with_eq6`.

    Returns their `total`, and the number whose interval excludes zero (`significant`), does so with
    the published sign (`confirmed`), or excludes the published value (`contradicted`).
    """
    material = comparison.drop(["intercept", *CONDITIONS])
    is_significant = material.computed.abs() > material.margin
    counts = {
        "total": len(material),
        "significant": is_significant.sum(),
        "confirmed": (is_significant & (material.computed * material["Eq. 6"] > 0)).sum(),
        "contradicted": ((material.computed - material["Eq. 6"]).abs() > material.margin).sum(),
    }
    return pd.Series(counts)


def build_weights_claim(comparison: pd.DataFrame, data: str) -> Claim:
    """Judge Eq. 6 by the majority of `count_weights(comparison)`; with none, it is inconclusive."""
    total, significant, confirmed, contradicted = count_weights(comparison)
    computed = (
        f"{total - contradicted} of {total} published weights lie inside our 90% intervals; "
        f"{significant} of our intervals exclude zero"
    )
    verdict = "not replicated" if contradicted > total / 2 else "inconclusive"
    if confirmed > total / 2:
        verdict = "replicated"
    claim = "The weights of composition and treatment are found"
    return Claim(claim, "Eq. 6", computed, data, verdict)


def build_design_claim(errors: RmseBootstrap, data: str) -> Claim:
    """Judge whether the log link beats the best model with no composition in `errors`."""
    baseline = find_best_baseline(errors)
    glm, constant, best_rmse = errors.table.RMSE[[LOG_GLM, CONSTANT, baseline]]
    computed = (
        f"RMSE on held-out heats {glm:.2f} decades; a constant gives {constant:.2f}, "
        f"and the best model with no composition {best_rmse:.2f}"
    )
    verdict = (
        "supported" if errors.estimate_difference(LOG_GLM, baseline)[1] < 0 else "not supported"
    )
    return Claim(
        "The GLM can guide the design of new steels", "not tested", computed, data, verdict
    )


def describe_comparisons(errors: RmseBootstrap, model: str, baselines: list[str]) -> str:
    """Return Markdown on the RMSE of `model` in `errors`, against each of `baselines`."""
    rmse, low, high = errors.table.loc[model, ["RMSE", "RMSE 5%", "RMSE 95%"]]
    text = (
        f"On held-out heats, {MODEL_DESCRIPTIONS[model]} is off by {rmse:.2f} decades (90% "
        f"interval {low:.2f} to {high:.2f}), a factor of {format_two_digits(10**rmse)} in life."
    )
    for baseline in baselines:
        low, high = errors.estimate_difference(model, baseline)
        text += (
            f" It is **{errors.describe_difference(model, baseline)}** the "
            f"{errors.table.RMSE[baseline]:.2f} of {MODEL_DESCRIPTIONS[baseline]} "
            f"(difference {low:+.2f} to {high:+.2f})."
        )
    return text
