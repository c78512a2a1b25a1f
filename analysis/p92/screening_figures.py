"""Figures for the P92 study's five screening steps."""

import numpy as np
import pandas as pd
import seaborn
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.preprocessing import minmax_scale, scale

from analysis.p92.screening import OutlierTest, compute_principal_components
from analysis.plots.axes import set_log_ticks
from analysis.plots.style import BLACK, BLUE, DIVERGING, GREY, RED, create_figure
from analysis.schema import get_display_name, list_default_candidates


def plot_life_histograms(rupture_h: pd.Series) -> Figure:
    """Plot histograms of the lives `rupture_h`, in hours and on a log scale."""
    figure, (linear_axes, log_axes) = create_figure(1, 2, (6.4, 2.6))
    linear_axes.hist(rupture_h / 1000, bins=20, color=BLUE)
    linear_axes.set(xlabel="Life (1,000 h)", ylabel="Tests")
    log_axes.hist(np.log10(rupture_h), bins=20, color=BLUE)
    log_axes.set(xlabel="log₁₀ life (h)")
    return figure


def plot_outliers(outliers: OutlierTest) -> Figure:
    """Plot the studentised residuals of `outliers` against leverage, with the critical values."""
    figure, axes = create_figure(size=(6.4, 3.2))
    axes.scatter(
        outliers.leverage, outliers.studentised, c=np.where(outliers.flagged, RED, BLUE), alpha=0.6
    )
    axes.axhline(outliers.limit, color=RED, linestyle="--", label="Bonferroni limit, 5%")
    axes.axhline(-outliers.limit, color=RED, linestyle="--")
    axes.set(
        xlabel="Leverage (how unusual the inputs are)", ylabel="Studentised residual, log life"
    )
    figure.legend(loc="outside upper right")
    return figure


def plot_correlation_matrix(table: pd.DataFrame) -> Figure:
    """Plot the correlations among the columns of `table` and log life (the paper's Fig. 1)."""
    matrix = (
        table.assign(**{"log life": np.log10(table.rupture_h)})
        .rename(columns=get_display_name)
        .corr()
    )
    figure, axes = create_figure(size=(6.8, 6.4))
    lower_triangle = matrix.round(9).where(np.tri(len(matrix), k=-1, dtype=bool)).iloc[1:, :-1]
    seaborn.heatmap(
        lower_triangle, cmap=DIVERGING, vmin=-1, vmax=1, xticklabels=True, yticklabels=True,
        cbar_kws={"label": "Correlation"}, ax=axes,
        cbar_ax=axes.inset_axes((0.8, 0.5, 0.035, 0.45)),
    )  # fmt: skip
    return figure


def plot_materials(ruptures: pd.DataFrame) -> Figure:
    """Plot the materials in `ruptures`, and life against the test conditions."""
    figure, (heatmap_axes, scatter_axes) = create_figure(2, 1, (6.8, 7.0), height_ratios=(3, 2))
    materials = ruptures[list_default_candidates(ruptures)].drop_duplicates()
    scaled = materials.apply(minmax_scale).rename(columns=get_display_name)
    first_component = scale(materials) @ compute_principal_components(materials)[1][1].to_numpy()
    order = first_component.round(9).argsort(kind="stable")
    seaborn.heatmap(
        scaled.iloc[order].T, cmap="Blues", xticklabels=False,
        yticklabels=True, cbar_kws={"label": "From least (0) to greatest (1)"}, ax=heatmap_axes,
    )  # fmt: skip
    heatmap_axes.set(xlabel=f"The {len(materials):,} materials, sorted by similarity")
    markers = scatter_axes.scatter(
        ruptures.stress_mpa, ruptures.rupture_h, 10, ruptures.temperature_k, cmap="cividis"
    )
    scatter_axes.set(xlabel="Stress (MPa)", ylabel="Life (h)", xscale="log", yscale="log")
    set_log_ticks(scatter_axes.xaxis)
    set_log_ticks(scatter_axes.yaxis)
    figure.colorbar(markers, label="Test temperature (K)", aspect=14)
    return figure


def plot_principal_components(variance_fractions: pd.Series, loadings: pd.DataFrame) -> Figure:
    """Plot the `variance_fractions` of all components, and the `loadings` of the first six."""
    figure, (scree, heatmap_axes) = create_figure(1, 2, (6.4, 4.2))
    scree.bar(variance_fractions.index, variance_fractions, color=GREY, label="each")
    scree.plot(variance_fractions.cumsum(), "o-", color=BLACK, markersize=3, label="cumulative")
    scree.set(xlabel="Principal component", ylabel="Share of the inputs' variance")
    scree.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    scree.yaxis.set_major_formatter(PercentFormatter(1))
    scree.legend(loc="center right")
    leading_loadings = loadings.iloc[:, :6].round(9).rename(get_display_name)
    colorbar_options = {"label": "Loading", "extend": "both"}
    seaborn.heatmap(
        leading_loadings,
        vmin=-0.7,
        vmax=0.7,
        cmap=DIVERGING,
        yticklabels=1,
        cbar_kws=colorbar_options,
        ax=heatmap_axes,
    )
    heatmap_axes.set(xlabel="Principal component")
    return figure
