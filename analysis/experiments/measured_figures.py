"""Figures for notebook 10."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from analysis.file_units import format_quantity
from analysis.plots.axes import create_panels, set_log_ticks
from analysis.plots.style import BLACK, BLUE, GREEN, GREY, MARKERS, ORANGE, RED, create_figure
from analysis.schema import get_display_name


def plot_mo_slopes(
    heats: pd.DataFrame, slope: float, slope_sd: float, published: float, logarithmic: float
) -> Figure:
    """Plot each heat's LMP residual against its Mo content, with three slopes.

    Parameters
    ----------
    heats
        `Mo` in mass%, and the `mean` and standard error `sem` of the residual in K.
    slope, slope_sd, published, logarithmic
        The fitted slope and its SD, Eq. 15's slope and a logarithmic law's, in K per mass%.
    """
    figure, axes = create_figure(size=(6.6, 4.1))
    centre, mean_lmp = heats.Mo.mean(), heats["mean"].mean()
    mo = np.linspace(heats.Mo.min(), heats.Mo.max(), 3)
    mo = np.sort(np.append(mo + 0.1 * (mo - centre), centre))
    equal_mo = heats.groupby("Mo").Mo  # offset, so that their error bars do not overlap
    position = heats.Mo + np.ptp(mo) / 120 * (
        equal_mo.cumcount() - (equal_mo.transform("size") - 1) / 2
    )
    line_style: dict[str, Any] = {"color": BLACK, "elinewidth": 0.8, "zorder": 3}
    axes.errorbar(
        position, heats["mean"], 2 * heats["sem"], fmt="o", label="A heat, ± 2 SE", **line_style
    )
    band = [mean_lmp + (slope + direction * 2 * slope_sd) * (mo - centre) for direction in (-1, 1)]
    axes.fill_between(mo, *band, color=BLUE, alpha=0.18, lw=0, label="Fitted slope, ± 2 SD")
    axes.plot(mo, mean_lmp + slope * (mo - centre), color=BLUE, label="Fitted slope")
    axes.set(xlim=mo[[0, -1]], ylim=axes.get_ylim())
    for value, colour, line, label in (
        (logarithmic, GREEN, "-.", "A logarithmic law"),
        (published, RED, "--", "Eq. 15, far outside its range"),
    ):
        axes.plot(mo, mean_lmp + value * (mo - centre), color=colour, ls=line, label=label)
    axes.set(xlabel="Mo (mass%)", ylabel="LMP above the common curve (K)")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def plot_effect_sizes(effect_sizes: Mapping[str, pd.DataFrame], steps: pd.Series) -> Figure:
    """Plot the labelled `effect_sizes`, in decades for `steps`, as factors on life."""
    figure, axes = create_figure(size=(6.8, 1.3 + 0.55 * len(steps)))
    for i, (label, table) in enumerate(effect_sizes.items()):
        position = np.arange(len(steps)) + 0.22 * (i - (len(effect_sizes) - 1) / 2)
        line_style = {"color": (BLUE, ORANGE, GREEN)[i], "fmt": MARKERS[i], "label": label}
        axes.errorbar(10 ** table["mean"], position, xerr=_compute_error_bars(table), **line_style)
    axes.axvline(1, color=GREY, lw=0.8)
    axes.set_yticks(range(len(steps)), [_format_step(name, step) for name, step in steps.items()])
    axes.set(xscale="log", xlabel="Factor on life (± 2 SD)", ylim=(len(steps) - 0.5, -0.5))
    set_log_ticks(axes.xaxis)
    figure.legend(loc="outside upper center", ncols=len(effect_sizes))
    return figure


def plot_stress_interactions(lines: pd.DataFrame, bands: pd.DataFrame, steps: pd.Series) -> Figure:
    """Plot the effect of each candidate's step against stress, one panel per candidate.

    Parameters
    ----------
    lines
        Decades of life, with a column per candidate and stress in MPa as the index.
    bands, steps
        The result of `estimate_effects_by_stress`, and its increments.
    """
    figure, row = create_panels(lines.shape[1], 2.8, 3, 8.2, sharey=True)
    for axes, (name, line) in zip(row, lines.items(), strict=True):
        axes.axhline(1, color=GREY, lw=0.8)
        axes.plot(10**line, color=BLUE, label="Shift and tilt, from all the tests")
        band_effects, label = bands.loc[[name]], "Shift alone, from each band of stress (± 2 SD)"
        axes.errorbar(
            band_effects.stress_mpa,
            10 ** band_effects["mean"],
            _compute_error_bars(band_effects),
            fmt="o",
            color=BLACK,
            label=label,
        )
        axes.set(title=_format_step(str(name), steps[name]), xlabel="Stress (MPa)")
        axes.set(xscale="log", yscale="log")
        set_log_ticks(axes.xaxis)
        axes.xaxis.set_minor_locator(NullLocator())
    set_log_ticks(row[0].yaxis)
    row[0].set_ylabel("Factor on life")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _compute_error_bars(table: pd.DataFrame) -> list[pd.Series]:
    """Return the lengths of two-SD error bars, after converting decades to factors."""
    return [abs(10 ** table["mean"] * (10 ** (direction * table.sd) - 1)) for direction in (-2, 2)]


def _format_step(name: str, step: float) -> str:
    return f"{get_display_name(name)} +{format_quantity(name, step)}"
