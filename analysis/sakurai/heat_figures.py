"""Figures with a marker for each heat: Sakurai's Figs. 1, 2, 6 and 7, and related plots.

A parameter `all_heats` lists every heat of the table, so that a heat has one colour and marker in
all figures. Each function returns the figure.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from analysis.plots.axes import (
    MAX_NAMED_HEATS,
    add_heat_legend,
    create_panels,
    format_axis_label,
    set_log_ticks,
)
from analysis.plots.style import (
    BLACK,
    BLUE,
    GREY,
    ORANGE,
    assign_heat_styles,
    create_figure,
    escape_label,
)
from analysis.schema import ELEMENT_NAMES, get_display_name

LMP_LABEL = "LMP (K)"


def plot_stress_against_lmp(
    all_tests: pd.DataFrame, lines: pd.DataFrame, max_stress: float
) -> Figure:
    """Plot Fig. 1: the tests up to `max_stress` MPa, with the `lines` of `fit_heat_lines`.

    If `all_tests` has tests at higher stress, a second panel shows them in grey.
    """
    is_used, styles = all_tests.stress_mpa <= max_stress, assign_heat_styles(all_tests.heat)
    if is_used.all():
        figure, detail = create_figure(size=(6.8, 4.6))
    else:
        figure, (detail, overview) = create_figure(1, 2, size=(8.8, 4.4), width_ratios=[2, 1])
        for mask, colour in ((~is_used, GREY), (is_used, BLACK)):
            overview.plot(all_tests.lmp[mask], all_tests.stress_mpa[mask], ".", ms=3, color=colour)
        overview.axhline(max_stress, color=GREY, lw=0.8, ls="--")
        overview.xaxis.set_major_locator(MaxNLocator(3))
        overview.set_title("All tests (grey: not used)")
        detail.set_title(f"The tests at {max_stress:g} MPa or less")
    for heat, tests in all_tests[is_used].groupby("heat"):
        detail.plot(tests.lmp, tests.stress_mpa, ls="", **styles[heat])
        stress_range = np.array([tests.stress_mpa.min(), tests.stress_mpa.max()])
        lmp = lines.intercept[heat] + lines.slope[heat] * np.log10(stress_range)
        detail.plot(lmp, stress_range, color=styles[heat]["color"], lw=0.9)
    for ax in figure.axes:
        ax.set(xlabel=LMP_LABEL, ylabel="Stress (MPa)", yscale="log")
        set_log_ticks(ax.yaxis)
    detail.set_xlabel(f"Larson–Miller parameter, {LMP_LABEL}")
    add_heat_legend(figure, styles, all_tests.heat[is_used])
    return figure


def plot_slopes(lines: pd.DataFrame, common_slope: float, all_heats: Iterable[str]) -> Figure:
    """Plot the slopes and 95% intervals in `lines` against `common_slope`, in K per decade."""
    intervals = lines[lines.has_slope]
    figure, ax = create_figure(size=(6.4, 3.2))
    styles = assign_heat_styles(all_heats)
    for index, (heat, row) in enumerate(intervals.iterrows()):
        ax.errorbar(index, row.slope, row.upper - row.slope, lw=1, **styles[heat])
    ax.axhline(common_slope, color=GREY, lw=1, label="Common slope", zorder=0)
    names = intervals.index if len(intervals) <= MAX_NAMED_HEATS else []
    ax.set_xticks(range(len(names)), map(escape_label, names), rotation=45, ha="right")
    ax.set(xlabel="Heat", ylabel="Slope (K per decade of stress)")
    figure.legend(loc="outside upper right")
    return figure


def _plot_life_panels(
    heats: pd.DataFrame,
    life_h: pd.Series,
    condition: str,
    all_heats: Iterable[str],
    **marker_options: Any,
) -> tuple[Figure, list[Any]]:
    figure, axes = create_panels(heats.shape[1], sharey=True)
    styles = {heat: style | marker_options for heat, style in assign_heat_styles(all_heats).items()}
    for ax, name in zip(axes, heats, strict=True):
        for heat, content in heats[name].items():
            ax.plot(content, life_h[heat], **styles[heat])
        ax.set(xlabel=format_axis_label(name), yscale="log")
        ax.xaxis.set_major_locator(MaxNLocator(3))
        ax.margins(0.1)
    figure.supylabel(f"Life at {condition} (h)", size="medium")
    add_heat_legend(figure, styles, heats.index)
    return figure, axes


def plot_life_against_elements(
    heats: pd.DataFrame, life_h: pd.Series, r: pd.Series, condition: str, all_heats: Iterable[str]
) -> Figure:
    """Plot Fig. 2: each heat's estimated life against each candidate.

    Parameters
    ----------
    heats
        A column for each candidate, indexed by heat.
    life_h
        Each heat's life in hours.
    r
        Each candidate's correlation with log life.
    condition
        The temperature and stress of `life_h`, as text for the axis label.
    """
    figure, axes = _plot_life_panels(heats, life_h, condition, all_heats)
    for ax, name in zip(axes, heats, strict=True):
        prefix = f"{name}: " if name in ELEMENT_NAMES else ""
        ax.set_title(f"{prefix}r = {r[name]:.2f}")
    set_log_ticks(axes[0].yaxis)
    return figure


def plot_apparent_correlations(
    heats: pd.DataFrame,
    life_h: pd.Series,
    predictions: pd.DataFrame,
    condition: str,
    all_heats: Iterable[str],
) -> Figure:
    """Plot Fig. 6: the points of Fig. 2, with `predictions` from `LifeEquation.predict`.

    The intervals of `predictions` are labelled as one SD. The other parameters are those of
    `plot_life_against_elements`.
    """
    figure, axes = _plot_life_panels(heats, life_h, condition, all_heats, mfc="none", ms=7)
    medians = predictions.life_h
    errors = [medians - predictions.lower_h, predictions.upper_h - medians]
    for ax, name in zip(axes, heats, strict=True):
        model_handle = ax.errorbar(heats[name], medians, errors, fmt=".", color=BLACK, lw=0.8)
    heat_handle = Line2D([], [], ls="", marker="o", color=GREY, mfc="none", ms=7)
    labels = "Open marks: each heat's own estimate", "The model's prediction, ± one SD"
    figure.legend([heat_handle, model_handle], labels, loc="outside upper center", ncols=2)
    set_log_ticks(axes[0].yaxis)
    figure.set_figheight(figure.get_figheight() + 0.6)
    return figure


def plot_correlation_intervals(
    intervals: pd.DataFrame, expected_r: pd.Series, element: str
) -> Figure:
    """Plot correlations with log life beside `expected_r`, their values if only `element` acts.

    `intervals` is a result of `compute_fisher_interval`, indexed by candidate.
    """
    figure, ax = create_figure(size=(6.4, 1.4 + 0.24 * len(intervals)))
    rows = np.arange(len(intervals))
    ax.hlines(rows, intervals.lower, intervals.upper, color=BLUE, lw=1.2)
    ax.plot(intervals.r, rows, "o", color=BLUE, label="Found, with 95% interval")
    label = f"Expected if only {get_display_name(element)} matters"
    ax.plot(expected_r[intervals.index], rows, "x", color=ORANGE, ms=8, mew=1.5, label=label)
    ax.axvline(0, color=GREY, lw=0.8, zorder=0)
    ax.set_yticks(rows, map(get_display_name, intervals.index))
    ax.set(xlabel="Correlation with log life, over heats", xlim=(-1.05, 1.05))
    ax.set_ylim(len(rows) - 0.5, -0.5)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def plot_causal_diagram(r_with_cause: pd.Series, cause: str) -> Figure:
    """Draw the hypothesis that only `cause` affects life, and is collinear with other elements.

    `r_with_cause` holds those elements' correlations with `cause`, indexed by element.
    """
    figure, ax = create_figure(size=(6.4, 2.7))
    labels = [cause, *(f"{name} (r = {r:.2f})" for name, r in r_with_cause.items())]
    heights = np.linspace(0.9, 0.1, len(labels))

    def draw_node(x: float, y: float, label: str, colour: str = GREY) -> Any:
        box = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": colour}
        return ax.text(x, y, label, ha="center", va="center", bbox=box)

    def draw_edge(source: Any, target: Any, colour: str = GREY) -> None:
        arrow = {"arrowstyle": "-|>", "color": colour, "shrinkA": 6, "shrinkB": 6}
        ax.annotate("", (0, 0.5), (1, 0.5), xycoords=target, textcoords=source, arrowprops=arrow)

    origin = draw_node(0.12, 0.5, "Raw materials\nand melting")
    for height, label in zip(heights, labels, strict=True):
        node = draw_node(0.52, height, label, BLUE if label == cause else GREY)
        draw_edge(origin, node)
        if label == cause:
            draw_edge(node, draw_node(0.9, 0.5, "Creep life", BLUE), BLUE)
    ax.set_axis_off()
    return figure


def plot_predicted_against_observed(
    tests: pd.DataFrame, predictions: pd.DataFrame, all_heats: Sequence[str]
) -> Figure:
    """Plot Fig. 7: the `predictions` of `predict_held_out`, ± one SD, against `tests.lmp`."""
    figure, ax = create_figure(size=(5.8, 4.8))
    styles = assign_heat_styles(all_heats)
    for heat, rows in tests.join(predictions).groupby("heat"):
        ax.errorbar(rows.lmp, rows["mean"], rows.sd, ls="", lw=0.7, ms=3.5, **styles[heat])
    ax.axline((tests.lmp.mean(),) * 2, slope=1, color=GREY, lw=0.8, zorder=0)
    ax.set(xlabel=f"Observed {LMP_LABEL}", ylabel=f"Predicted {LMP_LABEL}, ± one SD")
    add_heat_legend(figure, styles, tests.heat)
    return figure


def plot_life_against_content(
    content: pd.Series,
    predictions: pd.DataFrame,
    tested_range: tuple[float, float],
    saturation: float,
) -> Figure:
    """Plot the published equation's life at 773 K and 100 MPa against Mo.

    Parameters
    ----------
    content, predictions
        Mo in mass%, and the result of `LifeEquation.predict` at each value.
    tested_range, saturation
        The range of Mo in the tests, and the content at which its effect saturates, in mass%.
    """
    figure, ax = create_figure(size=(6.4, 3.6))
    ax.axvspan(*tested_range, color=GREY, alpha=0.2, lw=0, label="Mo of the nine heats")
    ax.fill_between(content, predictions.lower_h, predictions.upper_h, color=BLUE, alpha=0.25, lw=0)
    ax.plot(content, predictions.life_h, color=BLUE, label="Eq. 15, with its 90% interval")
    ax.axvline(saturation, color=ORANGE, ls="--", label="Saturation, after Kimura et al.")
    ax.set(xlabel=format_axis_label("Mo"), ylabel="Life at 773 K and 100 MPa (h)", yscale="log")
    set_log_ticks(ax.yaxis)
    figure.legend(loc="outside upper center", ncols=3)
    return figure
