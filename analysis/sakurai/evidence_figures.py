"""Figures of the marginal likelihood and its prior, Sakurai's Fig. 5, and the explorer's panels.

Each function returns the figure.
"""

from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from scipy.stats import norm

from analysis.plots.axes import format_axis_label, set_log_ticks
from analysis.plots.selection import plot_model_map
from analysis.plots.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    assign_heat_styles,
    create_figure,
)
from analysis.sakurai.evidence import RidgeFit, SufficientStatistics, fit_ridge
from analysis.sakurai.published import load_printed_values
from analysis.selection.search import SearchResult

TOP_MODEL_COUNT = 15  # as in Fig. 5


def plot_one_parameter_evidence(
    y: float, noise_sd: float, prior_sds: Mapping[str, float]
) -> Figure:
    """Plot three models' marginal likelihoods as densities at `y`, and as integrals over w.

    Parameters
    ----------
    y, noise_sd
        The observation and the SD of its noise, in K.
    prior_sds
        Each model's prior SD of the effect w, in K, by the model's name.
    """
    figure, (left, right) = create_figure(1, 2, size=(8.6, 3.3))
    grid = np.linspace(-4 * abs(y), 4 * abs(y), 401)
    for (name, sd), colour in zip(prior_sds.items(), (GREEN, BLUE, ORANGE), strict=True):
        prior_predictive = norm(0, np.hypot(sd, noise_sd))
        left.plot(grid, prior_predictive.pdf(grid), color=colour, label=name)
        left.plot(y, prior_predictive.pdf(y), "o", color=colour)
        if sd:
            integrand = norm.pdf(y, grid, noise_sd) * norm.pdf(grid, 0, sd)
            right.fill_between(grid, 1e6 * integrand, color=colour, alpha=0.6, lw=0, label=name)
    left.axvline(y, color=GREY, lw=0.8, ls="--", zorder=0, label="Observed")
    left.set(xlabel="Possible result y (K)", ylabel="Probability density (1/K)")
    left.set_title("Marginal likelihood is the height at the observation")
    right.set(xlabel="Effect w (K)", ylabel="Likelihood × prior (10⁻⁶/K²)")
    right.set_title("It is also the area under likelihood × prior")
    for ax in (left, right):
        ax.legend(loc="upper left")
    return figure


def plot_misfit_and_occam(free_energies: pd.DataFrame) -> Figure:
    """Plot `free_energies`, a result of `split_free_energy`, relative to sizes 0 and 1."""
    figure, axes = create_figure(1, 2, size=(8.6, 3.3))
    line_styles = {
        "misfit": ("Misfit", ORANGE, "s"),
        "occam_penalty": ("Occam penalty", GREEN, "^"),
        "free_energy": ("Free energy, their sum", BLUE, "o"),
    }
    components = free_energies[list(line_styles)]
    for ax, start in zip(axes, (0, 1), strict=True):
        change = components.iloc[start:] - components.iloc[start]
        for column, (label, colour, marker) in line_styles.items():
            ax.plot(change[column], color=colour, marker=marker, label=label)
        ax.axhline(0, color=GREY, lw=0.8, zorder=0)
        ax.set(xlabel="Candidates in the best model of that size", xticks=change.index)
        ax.set_ylabel("Change (nats)")
        ax.set_title(("From no candidate", "From the best single candidate")[start])
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def plot_precision_surface(
    statistics: SufficientStatistics, iterates: Sequence[RidgeFit]
) -> Figure:
    """Plot the free energy of `statistics` over both precisions, with the `iterates` of Eq. 8."""
    figure, ax = create_figure(size=(6.4, 4.4))
    steps = np.array([[fit.noise_precision, fit.prior_precision] for fit in iterates])
    lower, upper = steps.min(axis=0) / [3, 10], steps.max(axis=0) * [5, 300]
    noise, prior = np.meshgrid(*np.geomspace(lower, upper, 150).T)
    excess = fit_ridge(statistics, noise, prior).free_energy - iterates[-1].free_energy
    levels = [0, 1, 3, 10, 30, 100, 300]
    colours = colormaps["Blues"](np.linspace(0.7, 0, len(levels)))
    contours = ax.contourf(noise, prior, excess.clip(1e-9), levels, colors=colours, extend="max")
    figure.colorbar(contours, label="Free energy above its minimum (nats)")
    ax.plot(*steps.T, "o-", color=RED, lw=1.2, label="Steps of Eq. 8")
    ax.plot(*steps[-1], "*", color=BLACK, ms=12, label="Least free energy")
    ax.annotate("start", steps[0], xytext=(7, -3), textcoords="offset points", color=RED)
    ax.set(xscale="log", xlabel=r"Noise precision $\beta_N$ (1/K²)")
    ax.set(yscale="log", ylabel=r"Prior precision $\beta_d$ (1/K²)")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def plot_prior_predictive(tests: pd.DataFrame, simulated_lmp: np.ndarray) -> Figure:
    """Plot the LMP of `tests` against stress, and a line for each row of `simulated_lmp` (K)."""
    figure, ax = create_figure(size=(6.4, 3.6))
    slopes, intercepts = np.polyfit(tests.log_stress, simulated_lmp.T, 1)
    stress_range = np.array([tests.stress_mpa.min(), tests.stress_mpa.max()])
    line_ends = intercepts + np.outer(np.log10(stress_range), slopes)
    lines = ax.plot(stress_range, line_ends, color=BLUE, lw=0.8, alpha=0.5)
    lines[0].set_label("Line through a study simulated from the prior")
    ax.plot(tests.stress_mpa, tests.lmp, ".", color=RED, label="The table's tests")
    ax.set(xlabel="Stress (MPa)", ylabel="LMP (K)", xscale="log")
    set_log_ticks(ax.xaxis)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def plot_top_models(result: SearchResult, show_published: bool = False) -> Figure:
    """Plot Fig. 5: the coefficients and probabilities of the most probable models of `result`.

    With `show_published`, the upper axis gives the paper's probability of each of these models.
    """
    figure = plot_model_map(result, TOP_MODEL_COUNT)
    if show_published:
        paper = load_printed_values()
        published = {
            frozenset({"Mo"}): f"{paper.mo_probability:.2%}",
            frozenset({"Mo", "Cr"}): f"{paper.mo_cr_probability:.2%}",
        }
        # The paper's text bounds every other model's probability, without printing it.
        models = result.top(TOP_MODEL_COUNT).terms
        labels = [published.get(frozenset(terms), "<2%") for terms in models]
        upper_axis = figure.axes[0].secondary_xaxis("top")
        upper_axis.set_xticks(np.arange(len(labels)) + 0.5, labels, rotation=90)
        upper_axis.set_xlabel("Published probability of the same model")
        figure.set_figheight(figure.get_figheight() + 0.7)
    return figure


def plot_explorer_panels(
    tests: pd.DataFrame, models: pd.Series, inclusion: pd.Series, element: str, title: str
) -> Figure:
    """Plot the tests against the active element, the best models, and inclusion probabilities.

    Parameters
    ----------
    tests, models, inclusion
        The result of `run_simulated_search`.
    element
        The active element, which is highlighted.
    title
        The title of the figure.
    """
    figure, axes = create_figure(1, 3, size=(9.6, 3.3), width_ratios=[1, 0.8, 1.1])
    tests_ax, models_ax, inclusion_ax = axes
    paper, styles = load_printed_values(), assign_heat_styles(tests.heat)
    adjusted = tests.lmp - paper.w_log_stress * (tests.log_stress - np.log10(paper.kimura_stress))
    for heat, rows in tests.groupby("heat"):
        tests_ax.plot(rows[element], adjusted[rows.index], ls="", alpha=0.8, **styles[heat])
    tests_ax.set(xlabel=format_axis_label(element), ylabel="LMP adjusted to 100 MPa (K)")
    tests_ax.set_title("The tests")
    tests_ax.locator_params(axis="x", nbins=4)

    top = models.head(6)
    colours = [ORANGE if name == element else BLUE for name in top.index]
    labels = [fill(name.replace(" + ", " "), 14).replace(" ", "+") for name in top.index]
    bars = models_ax.barh([label.replace("\n", "\n+") for label in labels], top, color=colours)
    models_ax.bar_label(bars, fmt="{:.1%}", padding=2, size="small")
    models_ax.set(xlabel="Probability", xlim=(0, 1.3), xticks=[0, 0.5, 1], title="The best models")
    models_ax.invert_yaxis()

    colours = [ORANGE if name == element else BLUE for name in inclusion.index]
    inclusion_ax.bar(inclusion.index, inclusion, color=colours)
    inclusion_ax.axhline(0.5, color=BLACK, lw=1, ls="--")
    inclusion_ax.set(ylabel="Inclusion probability", ylim=(0, 1), title="Elements (dashed: prior)")
    figure.suptitle(title, size="medium", weight="bold")
    return figure
