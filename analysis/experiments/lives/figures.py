"""The figures of notebook 11."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.creep.classical import PARAMETERS, fit_classical
from analysis.creep.forecast import DESIGN_LIFE_H, forecast
from analysis.creep.models.base import LifeModel
from analysis.experiments.lives.steels import REFERENCE_STRENGTHS, ZERO_CELSIUS_K
from analysis.plots import style
from analysis.plots.axes import add_heat_legend, create_panels, set_log_ticks

HOLLOW_MARKER: dict[str, Any] = {"linestyle": "", "marker": "o", "markerfacecolor": "none"}


def plot_heat_curves(
    table: pd.DataFrame, celsius: float, models: Mapping[str, LifeModel]
) -> Figure:
    """Plot the tests of `table` at `celsius` and each heat's isotherm, a panel for each model."""
    isotherm, styles = _select_isotherm(table, celsius), style.assign_heat_styles(table.heat)
    figure, panels = style.create_figure(1, len(models), (8, 4), sharex=True, sharey=True)
    for axes, (title, model) in zip(panels, models.items(), strict=True):
        for heat, rows in isotherm.groupby("heat"):
            stress = np.geomspace(rows.stress_mpa.min(), rows.stress_mpa.max(), 30)
            life = 10 ** model.log_life(rows.iloc[[0] * 30].assign(stress_mpa=stress))["mean"]
            axes.plot(life, stress, color=styles[heat]["color"], linewidth=1)
            axes.plot(rows.rupture_h, rows.stress_mpa, linestyle="", **styles[heat])
        axes.set_title(f"{title.capitalize()}, at {celsius:g} °C")
    add_heat_legend(figure, styles, isotherm.heat)
    return _format_isotherm_axes(figure)


def plot_classical_fits(
    steels: Mapping[str, pd.DataFrame], celsius: float, max_life_h: float
) -> Figure:
    """Plot the classical fits to the tests under `max_life_h` at `celsius`, a panel per steel."""
    figure, panels = style.create_figure(1, len(steels), (8, 4.2), sharex=True)
    life = np.geomspace(30, 2 * DESIGN_LIFE_H, 60)
    conditions = pd.DataFrame({"temperature_k": np.full_like(life, celsius + ZERO_CELSIUS_K)})
    for axes, (steel, table) in zip(panels, steels.items(), strict=True):
        for name, dashes in zip(PARAMETERS, ("-", "--", "-.", ":"), strict=True):
            fit = fit_classical(table[table.rupture_h < max_life_h], name)
            axes.plot(life, fit.strength(conditions, life), dashes, label=name)
        points = _select_isotherm(table, celsius)[["rupture_h", "stress_mpa"]].to_numpy()
        is_train = points[:, 0] < max_life_h
        axes.plot(*points[is_train].T, "o", color=style.GREY, zorder=1, label="training test")
        axes.plot(*points[~is_train].T, color=style.BLACK, label="held-out test", **HOLLOW_MARKER)
        axes.set_title(f"{steel} at {celsius:g} °C")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return _format_isotherm_axes(figure)


def plot_held_out_lives(predictions: pd.DataFrame) -> Figure:
    """Plot one model's `predictions` against the observed lives, a panel per steel.

    Each panel shows the last of that steel's values of `gap`.
    """
    steels = predictions.groupby("table", sort=False)
    figure, panels = create_panels(steels.ngroups, 2.0, 4, 8.5, sharex=True, sharey=True)
    for axes, (steel, rows) in zip(panels, steels, strict=True):
        gap = rows.gap.iloc[-1]
        hours = 10 ** rows.loc[rows.gap == gap, ["observed", "mean", "lower", "upper"]]
        early = hours[hours.observed < hours.lower]
        look: dict[str, Any] = {"linewidth": 0.8, "alpha": 0.6, "label": "90% prediction interval"}
        axes.vlines(hours.observed, hours.lower, hours.upper, style.SKY, **look)
        axes.loglog(hours.observed, hours["mean"], ".", color=style.BLUE, label="median")
        axes.plot(
            early.observed, early["mean"], "x", color=style.RED, label="broke before the bound"
        )
        axes.axline((1e3, 1e3), (1e4, 1e4), color=style.BLACK, linewidth=0.7, label="equality")
        axes.set_title(f"{steel} ({gap})")
    figure.supxlabel("Observed life (h)", size="medium")
    figure.supylabel("Forecast life (h)", size="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def plot_strengths(models: Mapping[str, LifeModel], celsius: int) -> Figure:
    """Plot a new heat's strength at `celsius` with the tests and reference, a panel per steel."""
    figure, panels = style.create_figure(1, len(models), (8.5, 3.9), sharex=True, sharey=True)
    life = np.geomspace(100, DESIGN_LIFE_H, 25)
    conditions = pd.DataFrame({"temperature_k": celsius + ZERO_CELSIUS_K, "rupture_h": life})
    for axes, (steel, model) in zip(panels, models.items(), strict=True):
        rows = _select_isotherm(model.table, celsius).query("rupture_h >= 100")
        result = forecast(model, conditions)
        axes.plot(rows.rupture_h, rows.stress_mpa, color=style.GREY, label="test", **HOLLOW_MARKER)
        axes.plot(life, result.strength_mpa, color=style.BLUE, label="median of a new heat")
        axes.plot(life, result.strength_lower_mpa, "--", color=style.BLUE, label="its 5% bound")
        reference = DESIGN_LIFE_H, REFERENCE_STRENGTHS[steel][celsius]
        axes.plot(*reference, "*", color=style.RED, markersize=10, label="reference mean")
        axes.set_title(f"{steel} at {celsius:g} °C")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return _format_isotherm_axes(figure)


def _select_isotherm(table: pd.DataFrame, celsius: float) -> pd.DataFrame:
    return table[(table.temperature_k - ZERO_CELSIUS_K - celsius).abs() < 1]


def _format_isotherm_axes(figure: Figure) -> Figure:
    for axes in figure.axes:
        axes.set(xscale="log", yscale="log", xlabel="Rupture life (h)")
    for axes in figure.axes:
        set_log_ticks(axes.xaxis)
        set_log_ticks(axes.yaxis)
    figure.axes[0].set_ylabel("Stress (MPa)")
    return figure
