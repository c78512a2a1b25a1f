"""Figures of a fitted life model, in the units of the input file.

`tests` is a tidy table, whose optional column `is_outlier` selects the tests that are circled.
`curves` has a row for each `temperature_k` and `stress_mpa` along the isotherms, with `median_h`
and `lower_h`. In both, `variant` is a factor's level, or "" for the reference level.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.ticker import NullLocator

from analysis.creep.data.lmp import compute_lmp
from analysis.creep.data.temperatures import ISOTHERM_TOLERANCE_K, assign_nominal_temperatures
from analysis.creep.forecast import DESIGN_LIFE_H
from analysis.file_units import FileUnits
from analysis.formatting import format_list
from analysis.plots.axes import (
    MAX_NAMED_HEATS,
    add_heat_legend,
    create_panels,
    set_log_ticks,
    truncate_labels,
)
from analysis.plots.style import (
    BLACK,
    BLUE,
    GREY,
    MARKERS,
    assign_heat_styles,
    create_figure,
    escape_label,
)
from analysis.schema import get_durations

Styles = dict[Any, dict[str, Any]]
WIDTH = 7.4  # inches
LIGHT_GREY = "#DDDDDD"
MAX_VECTOR_POINTS = 5000  # with more, a PDF holds the points as a raster image
VARIANT_LINE_STYLES = (":", "-.")
OTHER_TEMPERATURES = 0.0  # the style key of tests that lie on none of the plotted isotherms
# A marker that starts at its point, where the test was stopped, and points to longer lives.
ARROW = Path([(0, 0), (1, 0), (0.65, 0.22), (1, 0), (0.65, -0.22)], [1, 2, 2, 1, 2])
RUN_OUT: dict[str, Any] = {"ls": "", "marker": ARROW, "ms": 20, "mfc": "none", "mew": 0.8}
OPEN_MARKER: dict[str, Any] = {"ls": "", "ms": 4.2, "mfc": "none", "mew": 0.8}
OUTLIER: dict[str, Any] = {
    "ls": "",
    "marker": "o",
    "ms": 11,
    "mfc": "none",
    "color": BLACK,
    "zorder": 4,
}


def plot_isotherms(
    tests: pd.DataFrame, curves: pd.DataFrame, units: FileUnits, label: str, bound_label: str
) -> Figure:
    """Plot stress against life for `tests`, with the median and bound of each of `curves`.

    `label` names the material of the curves, and `bound_label` their lower bound.
    """
    figure, axes = create_figure(size=(WIDTH, 5.0))
    hours, stress = get_durations(tests), units.stress.from_tidy(tests.stress_mpa)
    styles, keys = _assign_temperature_styles(tests, curves)
    _plot_tests(axes, tests, hours, stress, styles, keys)
    life_range = max(hours.min() / 2, hours.max() / 1e6), max(3e5, 2 * hours.max())
    visible = [stress]
    variants = dict(zip(curves.variant.unique()[1:], VARIANT_LINE_STYLES, strict=False))
    for (variant, temperature), curve in curves.groupby(["variant", "temperature_k"]):
        curve_stress, colour = (
            units.stress.from_tidy(curve.stress_mpa),
            styles[temperature]["color"],
        )
        line_style = variants.get(variant, "-")
        axes.plot(curve.median_h, curve_stress, color=colour, lw=1.3, ls=line_style, zorder=3)
        if not variant:
            axes.plot(curve.lower_h, curve_stress, color=colour, lw=0.8, ls="--")
        visible += [curve_stress[curve[c].between(1e4, 1.3e5)] for c in ("median_h", "lower_h")]
    limits = pd.concat(visible).agg(["min", "max"]) * [0.88, 1.1]
    axes.set(xscale="log", yscale="log", xlim=life_range, ylim=tuple(limits))
    axes.set(xlabel="Life (h)", ylabel=f"Stress ({units.stress.symbol})")
    axes.axvline(DESIGN_LIFE_H, color=GREY, ls=":", lw=0.8)
    _set_major_ticks(axes.xaxis, axes.yaxis)
    lines = {
        f"Median for {escape_label(label)}": Line2D([], [], color=BLACK),
        bound_label: Line2D([], [], color=BLACK, lw=0.8, ls="--"),
    }
    for name, line_style in zip(truncate_labels(variants), variants.values(), strict=True):
        lines[f"Median, {name}"] = Line2D([], [], color=BLACK, ls=line_style)
    _add_line_legend(figure, tests, lines)
    _add_temperature_legend(figure, styles, units, "outside right center")
    return figure


def plot_master_curve(
    tests: pd.DataFrame, curves: pd.DataFrame, units: FileUnits, constant: float, label: str
) -> Figure:
    """Plot stress against the Larson–Miller parameter with C = `constant`.

    One panel has `tests` by temperature, with `curves` for the material `label`. If there are
    several heats, a second has them by heat. The absolute temperature is in °R for a table in °F.
    """
    has_heats = tests.heat.nunique() > 1
    height = 2.7 if has_heats else 3.4
    figure, grid = create_panels(1 + has_heats, height, 1, WIDTH, sharex=True, sharey=True)
    kelvin_per_degree = units.temperature.factor
    lmp = compute_lmp(tests.temperature_k / kelvin_per_degree, get_durations(tests), constant)
    stress = units.stress.from_tidy(tests.stress_mpa)
    styles, keys = _assign_temperature_styles(tests, curves)
    _plot_tests(grid[0], tests, lmp, stress, styles, keys)
    for temperature, curve in curves.query("variant == '' and 10 < median_h < 2e5").groupby(
        "temperature_k"
    ):
        x = compute_lmp(curve.temperature_k / kelvin_per_degree, curve.median_h, constant)
        y = units.stress.from_tidy(curve.stress_mpa)
        grid[0].plot(x, y, color=styles[temperature]["color"], lw=1.2, zorder=3)
    _add_temperature_legend(figure, styles, units, "outside right upper")
    if has_heats:
        heat_styles = _assign_heat_styles(tests)
        _plot_tests(grid[1], tests, lmp, stress, heat_styles, tests.heat)
        grid[0].set(title="By temperature")
        grid[1].set(title="By heat")
        add_heat_legend(figure, heat_styles, heat_styles, "outside right lower")
        for legend in figure.legends[1:]:
            legend.set_bbox_to_anchor((0, 0.08, 1, 0.9))  # above the label of the kind of data
    symbol = "K" if kelvin_per_degree == 1 else "°R"
    grid[-1].set(xlabel=f"Larson–Miller parameter with C = {constant:.4g} ({symbol})")
    grid[-1].xaxis.set_major_formatter("{x:,.0f}")
    for axes in grid:
        axes.set(ylabel=f"Stress ({units.stress.symbol})", yscale="log")
    _set_major_ticks(grid[0].yaxis)
    _add_line_legend(
        figure, tests, {f"Median for {escape_label(label)}": Line2D([], [], color=BLACK)}
    )
    return figure


def plot_parity(tests: pd.DataFrame, show_regression: bool = False) -> Figure:
    """Plot `predicted_h` of `tests` against observed life, with `lower_h` to `upper_h` if present.

    `show_regression` adds the least-squares line.
    """
    figure, axes = create_figure(size=(WIDTH, 3.9))
    hours, styles = get_durations(tests), _assign_heat_styles(tests)
    lives = np.r_[hours, tests.predicted_h]
    limits = np.array([lives.min() / 2, lives.max() * 2])
    lines = {"Equal": axes.plot(limits, limits, color=BLACK, lw=1)[0]}
    for factor in (2, 0.5):
        lines["A factor of two"] = axes.plot(limits, limits * factor, "--", c=BLACK, lw=0.7)[0]
    if "lower_h" in tests:
        axes.vlines(hours, tests.lower_h, tests.upper_h, color=LIGHT_GREY, zorder=0)
        lines["90% interval"] = Line2D([], [], color=LIGHT_GREY)
    if show_regression:
        coefficients = np.polyfit(np.log10(hours), np.log10(tests.predicted_h), 1)
        fitted = 10 ** np.polyval(coefficients, np.log10(limits))
        lines["Fitted line"] = axes.plot(limits, fitted, color=BLUE, lw=1.5, zorder=3)[0]
    _plot_tests(axes, tests, hours, tests.predicted_h, styles, tests.heat)
    axes.set(xscale="log", yscale="log", xlim=limits, ylim=limits)
    axes.set(xlabel="Observed life (h)", ylabel="Predicted life (h)")
    _set_major_ticks(axes.xaxis, axes.yaxis)
    _add_line_legend(figure, tests, lines)
    if len(styles) > 1:
        add_heat_legend(figure, styles, styles, "outside right center")
    return figure


def plot_residuals(tests: pd.DataFrame, units: FileUnits) -> Figure:
    """Plot each rupture's life over its `predicted_h`, against stress and against heat.

    If `tests` has one heat, temperature replaces heat.
    """
    ruptures, styles = tests.dropna(subset="rupture_h"), _assign_heat_styles(tests)
    figure, (left, right) = create_figure(1, 2, (WIDTH, 3.4), sharey=True)
    ratio = ruptures.rupture_h / ruptures.predicted_h
    heat_index, heats = pd.factorize(ruptures.heat, sort=True)
    if len(styles) == 1:
        x = units.temperature.from_tidy(ruptures.temperature_k)
        left.set(xlabel=f"Temperature ({units.temperature.symbol})")
    else:
        x = pd.Series(heat_index + 1, ruptures.index)
        if is_named := len(heats) <= MAX_NAMED_HEATS:
            left.set_xticks(range(1, len(heats) + 1), truncate_labels(heats), rotation=90)
        left.set(xlabel="Heat" if is_named else "Heats, in order of name")
        left.set(xlim=(0.3, len(heats) + 0.7))
    for axes, values in ((left, x), (right, units.stress.from_tidy(ruptures.stress_mpa))):
        _plot_tests(axes, ruptures, values, ratio, styles, ruptures.heat)
        for factor, line_style in ((1, "-"), (2, "--"), (0.5, "--")):
            axes.axhline(factor, color=BLACK, ls=line_style, lw=0.7)
    left.set(ylabel="Observed ÷ predicted life", yscale="log")
    right.set(xlabel=f"Stress ({units.stress.symbol})", xscale="log")
    _set_major_ticks(left.yaxis, right.xaxis)
    _add_line_legend(figure, ruptures, {})
    return figure


def plot_strength_differences(table: pd.DataFrame, units: FileUnits, tolerance: float) -> Figure:
    """Plot each column of `table`, in MPa by `temperature_k`, relative to a reference.

    Of two columns the first is the reference, and a band marks ±`tolerance` of it. Of more, the
    reference is the lowest, and the band reaches `tolerance` above it.
    """
    figure, axes = create_figure(size=(WIDTH, 2.5))
    is_refit = table.shape[1] == 2
    reference = table.iloc[:, 0] if is_refit else table.min(axis=1)
    positions = np.arange(len(table))
    axes.axhspan(-100 * tolerance * is_refit, 100 * tolerance, color="#EEEEEE", label="Passes")
    for i, name in enumerate(table):
        offset = 0.08 * (i - (table.shape[1] - 1) / 2)
        difference = 100 * (table[name] / reference - 1)
        axes.plot(positions + offset, difference, MARKERS[i], ms=6, label=name)
    labels = [
        f"{units.format_temperature(temperature)}\n{units.format_stress(stress, True)}"
        for temperature, stress in zip(table.index, reference, strict=True)
    ]
    axes.set_xticks(positions, labels)
    source = "from all the tests" if is_refit else "the lowest"
    axes.set(xlabel=f"Temperature, and the strength at {DESIGN_LIFE_H:,.0f} h ({source})")
    axes.set(ylabel="Difference (%)", xlim=(-0.5, len(table) - 0.5))
    axes.margins(y=0.2)
    figure.legend(loc="outside right upper")
    return figure


def _set_major_ticks(*axes: Any) -> None:
    """Label logarithmic axes, without the minor ticks that are slow to draw."""
    for axis in axes:
        set_log_ticks(axis)
        axis.set_minor_locator(NullLocator())


def _assign_heat_styles(tests: pd.DataFrame) -> Styles:
    """Heats that are too many for a legend differ in colour only."""
    styles = assign_heat_styles(tests.heat)
    marker = {} if len(styles) <= MAX_NAMED_HEATS else {"marker": "o"}
    return {heat: style | marker for heat, style in styles.items()}


def _assign_temperature_styles(tests: pd.DataFrame, curves: pd.DataFrame) -> tuple[Styles, Any]:
    """Return the style of each temperature of `curves`, and the key of each test's style."""
    temperatures = np.unique(curves.temperature_k)
    colours = colormaps["plasma"](np.linspace(0, 0.8, len(temperatures)))
    styles: Styles = {
        t: {"color": tuple(colours[i]), "marker": MARKERS[i % len(MARKERS)]}
        for i, t in enumerate(temperatures)
    }
    distance = np.abs(assign_nominal_temperatures(tests).to_numpy()[:, None] - temperatures)
    keys = pd.Series(temperatures[distance.argmin(axis=1)], tests.index)
    if (is_other := distance.min(axis=1) > ISOTHERM_TOLERANCE_K).any():
        styles[OTHER_TEMPERATURES] = {"color": GREY, "marker": "."}
    return styles, keys.mask(is_other, OTHER_TEMPERATURES)


def _plot_tests(axes: Any, tests: pd.DataFrame, x: Any, y: Any, styles: Styles, keys: Any) -> None:
    """Plot each test in the style of its key. Run-outs get an arrow, and outliers a circle."""
    x, y, is_run_out = np.asarray(x), np.asarray(y), tests.rupture_h.isna().to_numpy()
    is_reference = np.asarray(tests.get("variant", "") == "")
    style_ids = keys.map({key: str(style) for key, style in styles.items()}).to_numpy()
    shared = {"rasterized": len(tests) > MAX_VECTOR_POINTS, "alpha": 0.8}
    for style_id, style in {str(style): style for style in styles.values()}.items():
        has_style = style_ids == style_id
        if (mask := has_style & is_reference).any():
            axes.plot(x[mask], y[mask], ls="", ms=4.2, mew=0, **style, **shared)
        if (mask := has_style & ~is_reference).any():
            axes.plot(x[mask], y[mask], **OPEN_MARKER, **style, **shared)
        if (mask := has_style & is_run_out).any():
            axes.plot(x[mask], y[mask], color=style["color"], **RUN_OUT, **shared)
    if (mask := _get_outlier_mask(tests)).any():
        axes.plot(x[mask], y[mask], **OUTLIER)


def _get_outlier_mask(tests: pd.DataFrame) -> Any:
    return np.asarray(tests.get("is_outlier", False))


def _add_line_legend(figure: Figure, tests: pd.DataFrame, handles: dict[str, Any]) -> None:
    """Add a legend above the axes for `handles`, and for any run-outs and outliers."""
    if tests.rupture_h.hasnans:
        handles = handles | {"Run-out": Line2D([], [], color=BLACK, **RUN_OUT)}
    if variants := sorted(set(tests.get("variant", [])) - {""}):
        label = f"Tests, {format_list(truncate_labels(variants), 'or', max_items=1)}"
        handles = handles | {label: Line2D([], [], color=BLACK, marker="o", **OPEN_MARKER)}
    if _get_outlier_mask(tests).any():
        handles = handles | {"Outlier": Line2D([], [], **OUTLIER)}
    if handles:
        labels = list(handles)
        column_count = 2 if sum(len(label) + 8 for label in labels) > 115 else len(labels)
        layout: dict[str, Any] = {"ncols": column_count, "columnspacing": 1.2}
        figure.legend(handles.values(), labels, loc="outside upper left", **layout)


def _add_temperature_legend(figure: Figure, styles: Styles, units: FileUnits, loc: Any) -> None:
    handles = [Line2D([], [], ls="", **style) for style in styles.values()]
    labels = ["Others" if t == OTHER_TEMPERATURES else units.format_temperature(t) for t in styles]
    figure.legend(handles, labels, loc=loc, ncols=1 + (len(labels) - 1) // 14)
