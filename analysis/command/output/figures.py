"""The figures of each command, as calls that can be rendered in parallel."""

from collections.abc import Callable
from functools import partial
from textwrap import fill
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from analysis.command.assess import Assessment
from analysis.command.damage import DamageResult
from analysis.command.result import CommandResult
from analysis.command.search import Ranking
from analysis.creep.checks import MAX_CLASSICAL_GAP, MAX_RELATIVE_CHANGE, Check
from analysis.creep.data.temperatures import ISOTHERM_TOLERANCE_K, assign_nominal_temperatures
from analysis.creep.verdict import select_material
from analysis.file_units import FileUnits
from analysis.plots import life
from analysis.plots.damage import plot_damage
from analysis.plots.selection import plot_inclusion, plot_model_map
from analysis.plots.style import describe_figure, render_images, use_style
from analysis.selection.search import SearchResult

PlotCall = Callable[[], Figure]
MAX_ISOTHERMS = 12  # unless more are requested; the tests of any others are drawn in grey
MAX_BOUNDS = 6  # with more isotherms, only the headline's has its lower bound drawn
CURVE_POINT_COUNT = 70
MAX_VARIANTS = len(life.VARIANT_LINE_STYLES)  # further levels of factors that get their own curves


class RenderedFigure(NamedTuple):
    """A figure's file contents by format, and its alternative text."""

    images: dict[str, bytes]
    alt_text: str


@use_style()
# Type 3 fonts are faster to embed, and can hold the outlines of Japanese and Chinese fonts.
@rc_context({"pdf.fonttype": 3})
def render_figure(plot: PlotCall, kind: str) -> RenderedFigure:
    """Call `plot`, and render its figure as PNG and PDF, labelled with the `kind` of data."""
    figure = plot()
    return RenderedFigure(render_images(figure, kind), describe_figure(figure))


def list_figures(result: CommandResult) -> dict[str, PlotCall]:
    """Return the call that draws each figure of `result`, by file stem."""
    model, label = result.model, result.material_label
    match result:
        case DamageResult(damage=damage):
            bound_label = f"{result.confidence} upper bound"
            return {"damage": partial(plot_damage, damage.timeline, damage.service_h, bound_label)}
        case Ranking():
            curves, units = _compute_curves(result, []), FileUnits.from_tables(model.table)
            arguments = result.tests, curves, units, model.curve.constant, label
            return {
                "inclusion": _bind_inclusion_plot(result),
                "models": partial(_plot_models, result.search, model.curve.unit),
                "curve": partial(life.plot_master_curve, *arguments),
            }
        case Assessment(tests=tests, units=units):
            curves, first_k = _compute_curves(result, result.temperatures), result.temperatures[0]
            bound_label = f"{result.confidence} lower bound"
            if curves.temperature_k.nunique() > MAX_BOUNDS:
                curves["lower_h"] = curves.lower_h.where(curves.temperature_k == first_k)
                bound_label += f" at {units.format_temperature(first_k)}"
            shared = tests, curves, units
            figures: dict[str, PlotCall] = {
                "isotherms": partial(life.plot_isotherms, *shared, label, bound_label),
                "master-curve": partial(
                    life.plot_master_curve, *shared, model.curve.constant, label
                ),
                "predicted": partial(life.plot_parity, tests),
                "residuals": partial(life.plot_residuals, tests, units),
            }
            if result.searches:
                figures["elements"] = _bind_inclusion_plot(result)
            checks = [check for check in result.checks if len(check.evidence)]
            return figures | {f"check-{c.name}": _bind_check_plot(c, units) for c in checks}
    return {}


def _compute_curves(result: CommandResult, required_k: list[float]) -> pd.DataFrame:
    """Return the headline material's life along the tested and the `required_k` isotherms."""
    model, (low, high) = result.model, result.model.curve.log_stress_range
    tested = assign_nominal_temperatures(model.table).value_counts().index
    others = [t for t in tested if not np.isclose(t, required_k, 0, ISOTHERM_TOLERANCE_K).any()]
    temperatures = [*required_k, *others][: max(MAX_ISOTHERMS, len(required_k))]
    stresses = np.logspace(low - 0.7 * model.curve.is_decreasing, high + 0.05, CURVE_POINT_COUNT)
    grid = pd.MultiIndex.from_product([sorted(temperatures), stresses])
    rows = grid.to_frame(False, ["temperature_k", "stress_mpa"]).assign(**select_material(model))
    variants = [(name, level) for name, levels in model.factors.items() for level in levels[1:]]
    copies = [rows.assign(**{n: level}, variant=level) for n, level in variants[:MAX_VARIANTS]]
    rows = pd.concat([rows.assign(variant=""), *copies], ignore_index=True)
    lives = 10 ** model.log_life(rows, result.options.level).clip(-30, 30)
    return rows.assign(median_h=lives["mean"], lower_h=lives.lower)


def _bind_inclusion_plot(result: CommandResult) -> PlotCall:
    inclusions = {}
    for effect, search in result.searches.items():
        error = "" if search.exact else f" (sampled, ±{search.inclusion_error.max():.3f})"
        inclusions[f"{effect.title()}s the curve{error}"] = search.inclusion
    return partial(plot_inclusion, inclusions, result.searches["shift"].prior_inclusion)


def _bind_check_plot(check: Check, units: FileUnits) -> PlotCall:
    if "predicted_h" in check.evidence:
        return partial(life.plot_parity, check.evidence, show_regression=check.name == "slope")
    tolerance = MAX_CLASSICAL_GAP if check.name == "classical" else MAX_RELATIVE_CHANGE
    return partial(life.plot_strength_differences, check.evidence, units, tolerance)


def _plot_models(search: SearchResult, unit: str) -> Figure:
    figure = plot_model_map(search, unit=unit)
    if not search.exact:
        figure.suptitle(fill(search.accuracy, 100), size=8.5)
    return figure
