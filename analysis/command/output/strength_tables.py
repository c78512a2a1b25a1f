"""An assessment's results as tables of text, in the units of the input file."""

from typing import Any

import pandas as pd

from analysis.command.assess import Assessment
from analysis.creep.master_curve import MasterCurve
from analysis.formatting import format_list

MAX_TIME_RATIO = 3  # life over the longest comparable test: the usual limit of extrapolation
MAX_TEMPERATURE_COLUMNS = 6  # a wider table is split, so that it fits a printed page
FLAG = "*"
ALLOWABLE_LEGEND = (
    "Allowable stress by the two rupture criteria of ASME Section II, Part D: the lesser of 67% of "
    "the median strength at 100,000 h (less above 815 °C) and 80% of its lower bound, which stands "
    "for the minimum. The tensile and creep-rate criteria are not applied, and this is no code "
    "approval."
)


def format_material(heat: str, treatment: str) -> str:
    """Return the name `heat`, followed by its `treatment` unless that is empty."""
    return f"{heat}, {treatment}" if treatment else heat


def format_legend(result: Assessment) -> str:
    """Return the sentences that explain the cells of the strength tables of `result`."""
    return (
        f"Rupture strength in {result.units.stress.symbol}, with its {result.confidence} lower "
        f"bound in brackets. {FLAG} flags extrapolation: the life is over three times the longest "
        "informative test on a comparable heat, where other temperatures count for less."
    )


def tabulate_strength(result: Assessment, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the strengths in `rows` of `result`, by temperature and by life."""
    rows = rows.assign(Temperature=rows.temperature_k.map(result.units.format_temperature))
    return _tabulate_cells(result, rows, "Temperature", rows.life_h.map("{:,.0f} h".format))


def tabulate_heat_strength(result: Assessment, life_h: float) -> list[pd.DataFrame]:
    """Return `result.heat_strength` at `life_h` hours, by material and by temperature."""
    rows = result.heat_strength[result.heat_strength.life_h == life_h]
    if rows.heat.nunique() > 1:
        key, labels = "Heat", list(map(format_material, rows.heat, rows.treatment))
    else:
        key, labels = "Material", list(rows.treatment)
    columns = rows.temperature_k.map(result.units.format_temperature)
    table = _tabulate_cells(result, rows.assign(**{key: labels}), key, columns)
    starts = range(1, table.shape[1], MAX_TEMPERATURE_COLUMNS)
    return [table[[key, *table.columns[i : i + MAX_TEMPERATURE_COLUMNS]]] for i in starts]


def tabulate_allowable(result: Assessment) -> pd.DataFrame:
    """Return `result.allowable`, with the governing criterion at each temperature."""
    rows, units = result.allowable, result.units
    return pd.DataFrame(
        {
            "Temperature": rows.temperature_k.map(units.format_temperature),
            f"Allowable ({units.stress.symbol})": rows.allowable_mpa.map(units.format_stress),
            "Governed by": rows.criterion.fillna("–"),
        }
    )


def tabulate_heat_comparison(result: Assessment) -> pd.DataFrame:
    """Return `result.heat_comparison`, with the heats below the scatter band marked."""
    return pd.DataFrame(
        {
            "Heat": row.heat,
            "Tests": row.test_count,
            "Strength ratio": f"{row.strength_ratio:.2f}{', below the band' * row.is_below_band}",
            f"{result.options.level * 100:g}% interval": f"{row.lower:.2f} to {row.upper:.2f}",
        }
        for row in result.heat_comparison.itertuples()
    )


def describe_master_curve(result: Assessment, curve: MasterCurve) -> dict[str, Any]:
    """Return the `equation`, `validity`, spreadsheet `formula` and `isotherms` of `curve`.

    The formula takes the temperature in A1 and the hours in B1, and has the units of `result`.
    """
    units = result.units
    temperature, stress = units.temperature, units.stress
    kelvin = f"(A1+{temperature.offset:g})" if temperature.offset else "A1"
    formula = curve.format_strength_formula(kelvin + "/1.8" * (temperature.factor != 1), "B1")
    powers = zip(curve.coefficients, ("", " x", " x²", " x³"), strict=True)
    polynomial = " + ".join(f"{value:.9g}{power}" for value, power in powers)
    polynomial = polynomial.replace("+ -", "− ").replace("-", "−")
    temperatures = dict.fromkeys(map(units.format_temperature, curve.temperature_range_k))
    low, high = curve.stress_range_mpa
    return {
        "equation": f"T ({curve.constant:g} + log₁₀ t) = {polynomial}",
        "validity": (
            f"It holds for {' to '.join(temperatures)}, "
            f"{' to '.join(map('{:,.0f}'.format, curve.life_range_h))} h and "
            f"{units.format_stress(low)} to {units.format_stress(high, True)}. Its largest error "
            f"in stress is {curve.max_stress_error:.1%}."
        ),
        "formula": formula + f"/{stress.factor:.10G}" * (stress.factor != 1),
        "isotherms": [describe_master_curve(result, isotherm) for isotherm in curve.isotherms],
    }


def list_notes(result: Assessment, *tables: pd.DataFrame) -> list[str]:
    """Return each distinct note in the strength `tables` of `result`, with its temperatures."""
    rows = pd.concat(tables).query("note != ''")
    return [
        f"At {format_list(map(result.units.format_temperature, sorted(temperatures)))}: {note}"
        for note, temperatures in rows.groupby("note", sort=False).temperature_k.unique().items()
    ]


def _tabulate_cells(
    result: Assessment, rows: pd.DataFrame, index: str, columns: pd.Series
) -> pd.DataFrame:
    format_stress = result.units.format_stress
    cells = [
        f"{format_stress(median)} ({format_stress(lower)}){FLAG if ratio > MAX_TIME_RATIO else ' '}"
        if median > 0
        else "–"
        for median, lower, ratio in zip(
            rows.strength_mpa, rows.strength_lower_mpa, rows.beyond_longest, strict=True
        )
    ]
    table = rows.assign(cell=cells, column=columns).drop_duplicates([index, "column"])
    wide = table.pivot(index=index, columns="column", values="cell")
    wide = wide.loc[table[index].unique(), table.column.unique()]
    return wide.rename_axis(index=index, columns=None).reset_index()
