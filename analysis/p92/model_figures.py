"""Figures of the P92 study's models: tuning, repeated splits, Eq. 6 and held-out heats."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from analysis.evaluation.baselines import CONSTANT, CURVE
from analysis.p92.boosting import TuningResult
from analysis.plots.axes import set_log_ticks
from analysis.plots.style import BLACK, BLUE, GREY, MARKERS, ORANGE, SKY, create_figure
from analysis.schema import get_display_name


def plot_tuning_curves(tuning: TuningResult) -> Figure:
    """Plot the cross-validated RMSE of `tuning` at each setting (the paper's Fig. 2)."""
    figure, axes = create_figure(size=(6.4, 3.6))
    percent = 100 * tuning.errors
    for shrinkage, marker in zip(percent, MARKERS, strict=False):
        axes.plot(percent[shrinkage], marker=marker, label=f"shrinkage {shrinkage:g}")
    minimum = percent.loc[tuning.iterations, tuning.shrinkage]
    axes.scatter(tuning.iterations, minimum, 160, "none", edgecolors=BLACK, label="chosen")
    axes.set(xlabel="Boosting iterations", ylabel="Cross-validated RMSE (% of range)")
    axes.legend()
    return figure


def plot_split_scores(scores: pd.DataFrame, published: Mapping[str, float]) -> Figure:
    """Draw box plots of the `scores` of repeated splits, a panel per `published` measure."""
    figure, panels = create_figure(1, 2, (6.4, 3.4), sharey=True)
    for axes, (measure, value) in zip(panels, published.items(), strict=True):
        seaborn.boxplot(
            scores, x=measure, y="model", whis=(5, 95), showfliers=False, color=SKY, ax=axes
        )
        axes.axvline(value, color=ORANGE, linestyle="--", label="published, on other data")
        axes.set(xlabel=f"Testing {measure} (%)", ylabel="")
    panels[0].set(xscale="log")
    set_log_ticks(panels[0].xaxis)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center")
    return figure


def plot_coefficients(comparison: pd.DataFrame) -> Figure:
    """Plot the slopes in `comparison`, the table of `compare_with_eq6`, on an asinh axis."""
    slopes = comparison.drop("intercept")
    rows = np.arange(len(slopes))
    low, high = slopes.computed - slopes.margin, slopes.computed + slopes.margin
    is_bounded = np.isfinite(slopes.margin).to_numpy()
    figure, axes = create_figure(size=(6.4, 5.2))
    axes.set_xscale("asinh", linear_width=10)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows[is_bounded], low[is_bounded], high[is_bounded], BLUE, linewidth=1)
    axes.plot(slopes.computed, rows, "o", color=BLUE, label="ours, with 90% interval")
    axes.plot(slopes["Eq. 6"], rows, "D", color=ORANGE, label="Eq. 6 (published)")
    if not is_bounded.all():
        style = {"colors": GREY, "linestyles": ":", "label": "not identified"}
        axes.hlines(rows[~is_bounded], 0, 1, transform=axes.get_yaxis_transform(), **style)
    ticks = np.unique(np.outer([-1, 1], [0, 10, 30, 100, 300, 1000]))
    axes.xaxis.set(major_locator=FixedLocator(ticks.tolist()), major_formatter="{x:g}")
    axes.minorticks_off()
    axes.set_yticks(rows, slopes.index.map(get_display_name))
    axes.set_ylim(len(slopes) - 0.5, -0.5)
    axes.set_xlabel("Change in ln life across the input's range (asinh scale)")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def plot_holdout_errors(table: pd.DataFrame) -> Figure:
    """Plot each model's RMSE and interval in the `table` of an `RmseBootstrap`."""
    figure, axes = create_figure(size=(6.4, 3.6))
    axes.hlines(table.index, table["RMSE 5%"], table["RMSE 95%"], BLUE)
    axes.plot(table.RMSE, table.index, "o", color=BLUE)
    for baseline, dashes in {CURVE: "--", CONSTANT: ":"}.items():
        axes.axvline(table.RMSE[baseline], color=GREY, linestyle=dashes, label=baseline, zorder=0)
    axes.set(xlim=0, xlabel="RMSE on held-out heats (decades), with 90% interval")
    axes.invert_yaxis()
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def plot_holdout_parity(predictions: pd.DataFrame, models: list[str]) -> Figure:
    """Plot predicted against observed life in `predictions`, a panel for each of `models`."""
    figure, panels = create_figure(1, len(models), (7.6, 2.9), sharex=True, sharey=True)
    for axes, model in zip(panels, models, strict=True):
        axes.axline((2, 2), slope=1, color=GREY, linewidth=0.8)
        rows = predictions[predictions.model == model]
        axes.scatter(rows.observed, rows["mean"].round(3), 5, BLUE, alpha=0.5)
        axes.set(title=model, xlabel="Observed log₁₀ life (h)")
    panels[0].set(ylabel="Predicted log₁₀ life (h)")
    return figure
