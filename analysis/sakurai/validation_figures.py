"""Figures that check a result: Sakurai's Figs. 3 and 4, calibration, and repeated studies.

A parameter `scores` has a row for each model, with its `terms`, its `free_energy` in nats, and its
`cve` and `cve_sd` in K². Each function returns the figure.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.stats import binom

from analysis.plots.axes import create_panels, set_log_ticks
from analysis.plots.style import BLACK, BLUE, GREY, ORANGE, RED, create_figure
from analysis.sakurai.low_stress import format_model_name
from analysis.schema import get_display_name

CVE_LABEL = "Cross-validation error, CVE (K²)"
FREE_ENERGY_LABEL = "Free energy (nats)"


def plot_cve_against_free_energy(scores: pd.DataFrame, cve_limit: float | None = None) -> Figure:
    """Plot Fig. 3: each model's free energy against its CVE, coloured by the size of the model.

    The model that is best by each score has an error bar of one `cve_sd`. `cve_limit` is the
    paper's bound on its top group, in K².
    """
    figure, (overview, detail) = create_figure(1, 2, size=(8.8, 4.0))
    scores = scores.assign(term_count=scores.terms.map(len))
    colours = {"cmap": "viridis", "vmin": 0.5, "vmax": scores.term_count.max() + 0.5}
    for ax, rows in ((overview, scores), (detail, scores[scores.cve <= scores.cve.median()])):
        points = ax.scatter(rows.cve, rows.free_energy, 7, rows.term_count, lw=0, **colours)
        ax.set(xlabel=CVE_LABEL, ylabel=FREE_ENERGY_LABEL)
    figure.colorbar(
        points, label="Candidates in the model", ticks=MaxNLocator(integer=True, min_n_ticks=1)
    )
    for column, name, colour, marker in (
        ("free_energy", "free energy", RED, "*"),
        ("cve", "CVE", BLACK, "."),
    ):
        best = scores.loc[scores[column].idxmin()]
        label = f"Least {name}, ± one SD of CVE: {format_model_name(best.terms)}"
        marker_style = {"fmt": marker, "ms": 10, "color": colour, "lw": 1, "capsize": 2}
        detail.errorbar(best.cve, best.free_energy, xerr=best.cve_sd, label=label, **marker_style)
    detail.set_title("The half with the lower CVE")
    detail.xaxis.set(major_locator=MaxNLocator(4), major_formatter="{x:,.0f}")
    overview.set(xscale="log", title="All models")
    if cve_limit and scores.cve.min() / 2 < cve_limit < scores.cve.max():
        overview.axvline(cve_limit, color=GREY, lw=0.8, ls="--", label="The paper's limit")
        overview.legend(loc="lower right")
    set_log_ticks(overview.xaxis)
    figure.legend(*detail.get_legend_handles_labels(), loc="outside upper center")
    return figure


def plot_cve_by_candidate(scores: pd.DataFrame, candidates: Sequence[str]) -> Figure:
    """Plot Fig. 4: Fig. 3 in hexagonal bins, with a panel for each of `candidates`.

    The colour of a bin is the fraction of its models that contain the candidate.
    """
    figure, axes = create_panels(len(candidates), sharex=True, sharey=True)
    options = {"gridsize": 12, "xscale": "log", "cmap": "cividis_r", "vmin": 0, "vmax": 1}
    for ax, name in zip(axes, candidates, strict=True):
        has_candidate = [name in terms for terms in scores.terms]
        bins = ax.hexbin(scores.cve / 1000, scores.free_energy, has_candidate, lw=0.2, **options)
        ax.set_title(get_display_name(name))
        ax.tick_params(labelbottom=True)
    set_log_ticks(axes[0].xaxis)
    figure.colorbar(bins, ax=axes, label="Fraction of models\nwith the candidate", aspect=30)
    figure.supxlabel("Cross-validation error, CVE (1,000 K²)", size="medium")
    figure.supylabel(FREE_ENERGY_LABEL, size="medium")
    return figure


def plot_folds_against_heats(scores: pd.DataFrame, terms: Sequence[str]) -> Figure:
    """Plot each model's RMSE in K by its size, coloured by whether it contains all of `terms`.

    `scores` also needs `heat_cve`, the CVE in K² with each heat as a fold.
    """
    figure, axes = create_figure(1, 2, size=(8.6, 3.6), sharey=True)
    palette = {f"With {format_model_name(terms)}": BLUE, "Without": ORANGE}
    hue = [list(palette)[not set(terms) <= set(model)] for model in scores.terms]
    size = scores.terms.map(len).rename("Candidates in the model")
    options = {"palette": palette, "dodge": True, "jitter": False, "size": 3, "alpha": 0.5}
    titles = {"cve": "Random tests held out", "heat_cve": "Whole heats held out"}
    for ax, (column, title) in zip(axes, titles.items(), strict=True):
        rmse = scores[column] ** 0.5
        sns.stripplot(x=size, y=rmse, hue=hue, legend=ax is axes[0], ax=ax, **options)
        ax.set(ylabel="Root mean square error of LMP (K)", yscale="log", title=title)
    set_log_ticks(axes[0].yaxis)
    return figure


def plot_calibration(coverages: Mapping[str, pd.Series], test_count: int) -> Figure:
    """Plot two labelled results of `compute_coverage`, each from `test_count` held-out tests."""
    figure, ax = create_figure(size=(5.0, 4.6))
    levels = np.linspace(0.001, 0.999, 100)
    lower, upper = np.array(binom.interval(0.95, test_count, levels)) / test_count
    label = f"95% range for {test_count:,} independent tests"
    ax.fill_between(levels, lower, upper, color=GREY, alpha=0.25, lw=0, label=label)
    ax.axline((0, 0), slope=1, color=GREY, lw=0.8)
    for (name, coverage), marker in zip(coverages.items(), "os", strict=True):
        ax.plot(coverage, marker=marker, lw=1, label=name)
    ax.set(xlabel="Stated probability of the interval", xlim=(0, 1))
    ax.set(ylabel="Fraction of held-out tests inside it", ylim=(0, 1))
    ax.legend(loc="upper left")
    return figure


def plot_repeat_histograms(histograms: Mapping[str, tuple[pd.Series, float]]) -> Figure:
    """Plot `histograms`, which maps an axis label to the repeats' values and the published one."""
    count = len(histograms)
    figure, axes = create_figure(1, count, size=(2.8 + 2.3 * count, 3.0), squeeze=False)
    for ax, (label, (values, published)) in zip(axes[0], histograms.items(), strict=True):
        is_integer = values.dtype.kind == "i"
        sns.histplot(x=values, bins=30, discrete=is_integer, color=BLUE, ax=ax)
        ax.axvline(published, color=RED, lw=1.5, label=f"Published: {published:g}")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=is_integer))
        ax.set(xlabel=label, ylabel=f"Studies, of {len(values)}")
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    return figure


def plot_top_group_against_noise(studies: pd.DataFrame, published: tuple[float, float]) -> Figure:
    """Plot `top_group` against `noise_sd` (K) of `studies`, with the `published` (SD, count)."""
    figure, ax = create_figure(size=(5.6, 3.4))
    ax.plot(studies.noise_sd, studies.top_group, "o", color=BLUE, label="A simulated study")
    ax.plot(*published, "*", color=RED, ms=13, label="Published")
    ax.set(xlabel="Noise SD fitted by the Mo-only model (K)", ylabel="Models with CVE < 10,000 K²")
    ax.legend(loc="lower left")
    return figure
