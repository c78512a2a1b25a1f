"""Figures for notebook 09."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.experiments import COMPARED_METHODS
from analysis.experiments.calibration import compute_reliability
from analysis.experiments.detection import compute_roc
from analysis.experiments.next_heat import ModelPredictions
from analysis.plots.axes import set_log_ticks
from analysis.plots.style import (
    BLACK,
    BLUE,
    GREY,
    MARKERS,
    METHOD_COLOURS,
    ORANGE,
    RED,
    create_figure,
)

METHOD_LABELS = {
    "paper": "The paper's prior",
    "g-prior": "The g-prior",
    "hierarchical": "Hierarchical (the default)",
    "tilt": "Hierarchical, as tilts",
}
METHOD_STYLES: dict[str, dict[str, Any]] = {
    method: {"color": METHOD_COLOURS[method], "marker": marker, "label": METHOD_LABELS[method]}
    for method, marker in zip(COMPARED_METHODS, MARKERS, strict=False)
}
GRID_COLOUR = "#E5E5E5"


def plot_sensitivity(studies: pd.DataFrame, xlabel: str, log: bool = False) -> Figure:
    """Plot the Mo-only model's probability against an analysis choice.

    Parameters
    ----------
    studies
        A row per study, the teaching table first, and a column per value of the choice.
    xlabel, log
        The label of the x axis, and whether it is logarithmic.
    """
    figure, axes = create_figure(size=(5.8, 3.0))
    choices, (low, middle, high) = studies.columns, studies.quantile([0.1, 0.5, 0.9]).to_numpy()
    axes.plot(choices, middle, "o-", color=ORANGE, label=f"Median of {len(studies)} studies")
    axes.fill_between(choices, low, high, color=ORANGE, alpha=0.25, lw=0, label="Their middle 80%")
    axes.plot(choices, studies.iloc[0], "--", color=BLACK, lw=1, label="The teaching table")
    axes.set(xlabel=xlabel, ylabel="Probability of Mo alone", ylim=(0, 1.03))
    if log:
        axes.set_xscale("log")
        set_log_ticks(axes.xaxis)
    else:
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.locator_params(axis="x", steps=[1, 5, 10])
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def plot_negative_controls(
    results: pd.DataFrame, titles: Mapping[str, str], threshold: float
) -> Figure:
    """Plot each negative control's inclusion probability, by table and method.

    Parameters
    ----------
    results
        The stored results of `score_negative_controls`, with a `table` column.
    titles, threshold
        The panel title of each table, and the probability that counts as a false positive.
    """
    figure, row = create_figure(1, len(titles), (8.6, 3.0), sharey=True, squeeze=False)
    for axes, (name, title) in zip(row.flat, titles.items(), strict=True):
        table = results[results.table == name]
        jitter = np.linspace(-0.3, 0.3, len(table))
        axes.axvspan(threshold, 1.015, color=RED, alpha=0.15, lw=0)
        axes.axvline(0.5, color=GREY, lw=0.8, ls="--")
        for position, method in enumerate(METHOD_LABELS):
            colour = METHOD_COLOURS.get(method, BLUE)
            axes.plot(table[method], position + jitter, ".", ms=2.5, alpha=0.6, mew=0, color=colour)
            fraction = (table[method] >= threshold).mean()
            axes.text(1.04, position, f"{fraction:.1%}", va="center", color=RED, weight="bold")
        axes.text(0.5, -0.62, "Prior", ha="center", size=8, backgroundcolor="white")
        axes.text(1.04, -0.62, f"≥ {threshold}", color=RED, weight="bold")
        axes.set(title=title, xlim=(-0.02, 1.3), ylim=(len(METHOD_LABELS) - 0.5, -0.9))
        axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        axes.spines.bottom.set_bounds(-0.02, 1.015)
    row[0, 0].set_yticks(range(len(METHOD_LABELS)), METHOD_LABELS.values())
    row[0, len(titles) // 2].set_xlabel(
        "Inclusion probability, with a dot for each negative control"
    )
    return figure


def plot_detection(results: pd.DataFrame, threshold: float) -> Figure:
    """Plot each method's ROC curve, with a panel for each SD between heats.

    Parameters
    ----------
    results
        The stored results of `run_detection_studies`, with a `heat_sd` column in K.
    threshold
        The inclusion probability whose point is marked on each curve.
    """
    panels = results.groupby("heat_sd")
    figure, row = create_figure(1, len(panels), (8.6, 3.1), sharex=True, sharey=True)
    for axes, (heat_sd, studies) in zip(row, panels, strict=True):
        for method, method_style in METHOD_STYLES.items():
            roc = compute_roc(studies[studies.method == method])
            axes.plot(*roc.to_numpy().T, color=method_style["color"], lw=1.6, clip_on=False)
            point = roc[roc.index >= threshold].iloc[-1]
            axes.plot(*point, ms=7, mec="white", ls="", zorder=3, clip_on=False, **method_style)
        axes.set(title=f"SD between heats: {heat_sd} K", xlim=(-0.04, 1.02), ylim=(-0.02, 1.04))
        axes.title.set_fontsize(10)
        axes.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])
        axes.grid(color=GRID_COLOUR)
    row[0].set_ylabel("Power: Mo is selected")
    row[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel(
        f"False-positive rate: any inactive element is selected (markers: threshold {threshold})",
        fontsize=10,
    )
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def plot_calibration(results: pd.DataFrame) -> Figure:
    """Plot the reliability diagram of the `results` of `run_calibration_studies`."""
    figure, axes = create_figure(size=(4.8, 4.4))
    axes.axline((0, 0), slope=1, color=GREY, lw=0.8)
    for method, line_style in METHOD_STYLES.items():
        bands = compute_reliability(results[method], results.is_active)
        error = 2 * np.sqrt(bands.frequency * (1 - bands.frequency) / bands.n)
        axes.errorbar(bands.probability, bands.frequency, error, lw=1, **line_style)
    axes.set(xlabel="Inclusion probability", ylabel="Fraction truly active (± 2 SE)")
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.legend(loc="upper left")
    return figure


def plot_scenarios(counts: pd.DataFrame) -> Figure:
    """Plot the `counts` of `count_outcomes` for both searches, by scenario."""
    names, studies = counts.index.unique("scenario"), counts.studies.max()
    figure, row = create_figure(1, 2, (8.4, 1.4 + 0.3 * len(names)), sharey=True)
    titles = {
        "detected": "Mo is detected (more is better)",
        "wrong": "A conclusion is wrong (fewer is better)",
    }
    for axes, (outcome, title) in zip(row, titles.items(), strict=True):
        by_search = counts[outcome].unstack().loc[names]
        for offset, search, colour, label in (
            (-0.2, "baseline", GREY, "Baseline search"),
            (0.2, "default", BLUE, "Default life model"),
        ):
            position = np.arange(len(names)) + offset
            bars = axes.barh(position, by_search[search], 0.4, color=colour, label=label)
            axes.bar_label(bars, padding=2, size=7.5)
        for null_index in np.flatnonzero(by_search.default.isna()):
            axes.text(0, null_index, " Mo is not active", va="center", size=8, style="italic")
        axes.set(title=title, xlabel=f"Studies, of {studies}", xlim=(0, 1.08 * studies))
    row[0].set(ylim=(len(names) - 0.5, -0.5), yticks=range(len(names)), yticklabels=names)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def plot_next_heat(
    heats: pd.DataFrame, best: pd.Series, predictions: ModelPredictions, model_count: int = 6
) -> Figure:
    """Plot the proposed heat among the tested ones, and the top models' predictions for it.

    Parameters
    ----------
    heats, best
        Compositions in mass%: of the tested heats, and of the proposed one.
    predictions, model_count
        The predicted LMP in K, and the number of models to show.
    """
    figure, (left, right) = create_figure(1, 2, (8.0, 3.5))
    low, span, position = heats.min(), heats.max() - heats.min(), np.arange(heats.shape[1])
    old = left.plot(((heats - low) / span).T, position, "|", color=GREY, ms=8, mew=1.2)
    new = left.plot((best[heats.columns] - low) / span, position, "o", color=BLUE, ms=7)
    left.set(title="Its composition", xlabel="Content, within the tested range", xlim=(-0.1, 1.1))
    left.set_xticks([0, 1], ["lowest", "highest"])
    left.set_yticks(position, heats.columns)
    figure.legend(
        [old[0], *new], ["A tested heat", "The next heat"], loc="outside upper left", ncols=2
    )

    means, sds = (
        predictions.means.loc[best.name][:model_count],
        predictions.sds.loc[best.name][:model_count],
    )
    labels = [f"{name} ({predictions.probability[name]:.0%})" for name in means.index]
    right.errorbar(means, labels, xerr=2 * sds, fmt="o", color=BLUE)
    right.set(title="What the leading models expect", xlabel="Its mean LMP (K, ± 2 SD)")
    right.xaxis.set_major_formatter("{x:,.0f}")
    right.locator_params(axis="x", nbins=4)
    for axes in (left, right):
        axes.invert_yaxis()
    return figure
