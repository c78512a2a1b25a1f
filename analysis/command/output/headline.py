"""The sentences that open an assessment or a damage result, and that describe the model."""

import numpy as np
import pandas as pd

from analysis.command.assess import Assessment
from analysis.command.damage import DamageResult
from analysis.command.output.strength_tables import MAX_TIME_RATIO, format_material
from analysis.command.result import CommandResult
from analysis.creep.checks import Check
from analysis.creep.data.families import (
    COMPOSITION_TOLERANCE,
    compute_distances,
    scale_compositions,
)
from analysis.creep.data.temperatures import assign_nominal_temperatures
from analysis.creep.forecast import DESIGN_LIFE_H
from analysis.creep.heat_comparison import BAND
from analysis.creep.outlier_messages import describe_test
from analysis.creep.verdict import describe_factors, select_material
from analysis.formatting import format_count, format_list, format_significant
from analysis.schema import get_durations

MAX_NAMED_ITEMS = 3  # early failures or weak heats in the headline


def describe_assessment(result: Assessment) -> list[str]:
    """Return sentences on the strength, its warnings, the tested heats and the checks."""
    row, random_heat, heats = (
        rows[(rows.temperature_k == result.temperatures[0]) & (rows.life_h == DESIGN_LIFE_H)]
        for rows in (result.headline_strength, result.strength, result.heat_strength)
    )
    row, units = row.iloc[0], result.units
    condition = f"{units.format_temperature(row.temperature_k)} for {row.life_h:,.0f} h"
    sentences = [*_describe_early_failures(result), *_describe_weak_heats(result)]
    if pd.isna(row.strength_mpa):
        sentences.insert(0, f"These tests give no strength at {condition}. {row.note}")
    else:
        strength = _describe_strength(result, row)
        sentences = [
            f"At {condition}, the rupture strength of {result.material_label} is {strength}",
            *sentences,
            _describe_extrapolation(row),
            *describe_factors(result.model),
        ]
        if not select_material(result.model):
            sentences += _describe_heat_range(result, heats)
        elif random_heat.strength_mpa.count():
            strength = _describe_strength(result, random_heat.iloc[0])
            sentences.append(f"A new heat of this steel is less certain: {strength}")
    return [*sentences, *_list_warnings(result), _summarise_checks(result.checks)]


def describe_damage(result: DamageResult) -> list[str]:
    """Return paragraphs on the life fraction, the remaining life and the limits of `result`."""
    damage, units, confidence = result.damage, result.units, result.confidence
    probability = damage.failure_probability
    percent = f"{format_significant(100 * probability, 2)}%"
    percent = "under 0.01%" if probability < 1e-4 else "over 99%" if probability > 0.99 else percent
    condition = (
        f"{units.format_temperature(damage.temperature_k)} and "
        f"{units.format_stress(damage.stress_mpa, True)}"
    )
    remaining, remaining_lower = (
        f"{float(f'{hours:.3g}'):,.0f} h" if hours else "used up"
        for hours in (damage.remaining_h, damage.remaining_lower_h)
    )
    limits = [
        "The life fractions are summed by Robinson's rule, which ignores fatigue, oxidation and "
        "the order of the periods. No figure takes credit for the component's survival so far.",
        damage.note,
        *(
            f"The history's {n!r} is not used: add it to --candidates."
            for n in result.unused_columns
        ),
        *_describe_early_failures(result),
        *_list_warnings(result),
    ]
    if damage.extrapolates:
        kinds = format_list(damage.extrapolates.split("; "))
        limits.insert(0, f"This extrapolates from the tests in {kinds}.")
    return [
        f"In {format_significant(damage.service_h)} h of service, {result.material_label} has used "
        f"a life fraction of {format_significant(damage.life_fraction)}, with a {confidence} upper "
        f"bound of {format_significant(damage.life_fraction_upper)}. Failure is expected at 1. The "
        f"probability of failure so far is {percent}.",
        f"At the last condition, {condition}, the median remaining life is {remaining}, and its "
        f"{confidence} lower bound is {remaining_lower}.",
        " ".join(filter(None, limits)),
    ]


def describe_model(result: Assessment) -> str:
    """Return a paragraph on what the model of `result` was fitted to, its form and its scatter."""
    model, units = result.model, result.units
    table = result.tests.query("~is_outlier")
    residuals = np.log10(table.rupture_h / table.predicted_h)
    rmse = np.sqrt((residuals**2).mean())
    temperatures = dict.fromkeys(
        map(units.format_temperature, table.temperature_k.agg(["min", "max"]))
    )
    run_outs = " A run-out counts as a life of at least its duration." * table.rupture_h.hasnans
    return (
        f"Log life is modelled on stress and temperature. "
        f"{' '.join(model.curve.notes)} Outliers aside, it was fitted to "
        f"{format_count(len(table), 'test')} at {' to '.join(temperatures)} and "
        f"{units.format_stress(table.stress_mpa.min())} to "
        f"{units.format_stress(table.stress_mpa.max(), True)}, of up to "
        f"{get_durations(table).max():,.0f} h.{run_outs} The ruptures scatter "
        f"about their fitted lives (in fitted.csv) by {rmse:.2f} decades RMS, a "
        f"factor of {10**rmse:.2f}."
    )


def _describe_strength(result: Assessment, row: pd.Series) -> str:
    median = result.units.format_stress(row.strength_mpa, True)
    if pd.isna(row.strength_lower_mpa):
        return f"{median}, with no lower bound. {row.note}"
    bound = result.units.format_stress(row.strength_lower_mpa, True)
    return f"{median}, with a {result.confidence} lower bound of {bound}."


def _describe_early_failures(result: CommandResult) -> list[str]:
    model, sentences = result.model, []
    isotherms = model.table.stress_mpa.groupby(assign_nominal_temperatures(model.table))
    outliers = model.odd_tests.query("factor < 1")
    is_lowest = outliers.stress_mpa <= isotherms.transform("min")[outliers.index]
    for rows, consequence in (
        (
            model.early_failures,
            "That can be the start of a loss of strength, so it lowers the bounds.",
        ),
        (
            outliers[is_lowest],
            "It is discounted as an outlier: if it is real, the bounds are unsafe.",
        ),
    ):
        if tests := [
            f"{describe_test(model, label)} broke after {life_h:,.0f} h"
            for label, life_h in rows.rupture_h.items()
        ]:
            listing = format_list(tests, max_items=MAX_NAMED_ITEMS)
            sentences.append(
                f"Early failure at the lowest stress: {listing}, far sooner than the other tests "
                f"predict. {consequence}"
            )
    return sentences


def _describe_weak_heats(result: Assessment) -> list[str]:
    heats = [
        f"heat {row.heat} has {row.strength_ratio:.0%} ({row.lower:.0%} to {row.upper:.0%})"
        for row in result.heat_comparison.itertuples()
        if row.is_below_band
    ]
    message = (
        f"Below the usual band of ±{BAND:.0%} of the other heats' strength: "
        f"{format_list(heats, max_items=MAX_NAMED_ITEMS)}."
    )
    return [message] if heats else []


def _describe_extrapolation(row: pd.Series) -> str:
    hours = f"{row.life_h / row.beyond_longest:,.0f} h"
    support = f"the {hours} that the tests support at this temperature"
    if row.beyond_longest <= 1:
        message = f"A life of {row.life_h:,.0f} h lies within {support}."
    else:
        ratio = f"{row.beyond_longest:,.{1 if row.beyond_longest < 10 else 0}f}"
        side = "past" if row.beyond_longest > MAX_TIME_RATIO else "within"
        message = (
            f"A life of {row.life_h:,.0f} h is {ratio} times {support}, which is {side} the usual "
            "limit of three times."
        )
    kinds = [kind for kind in row.extrapolates.split("; ") if kind not in ("", "time")]
    return message + f" It also lies outside the tests in {format_list(kinds)}." * bool(kinds)


def _describe_heat_range(result: Assessment, heats: pd.DataFrame) -> list[str]:
    heats = heats.dropna(subset="strength_mpa").sort_values("strength_mpa", kind="stable")
    if len(heats) < 2:
        return []
    units = result.units
    extremes = (
        f"{units.format_stress(r.strength_mpa, True)} (heat {format_material(r.heat, r.treatment)})"
        for r in heats.iloc[[0, -1]].itertuples()
    )
    return [f"The tested heats range from {' to '.join(extremes)}."]


def _list_warnings(result: CommandResult) -> list[str]:
    warnings, model = [], result.model
    materials = model.data.materials
    average = scale_compositions(materials.melts.filter(COMPOSITION_TOLERANCE).mean().to_frame().T)
    is_similar = compute_distances(average, scale_compositions(materials.melts)) <= 1
    if is_similar.mean() < 0.5 or materials.group_indices.family.nunique() > 1:
        warnings.append(
            "The table mixes unlike steels. Use the tested heats' strengths, or take one grade "
            "with --only."
        )
    if model.factors and model.level_effects.empty:
        warnings.append(f"This method gives no strength ratio for {format_list(model.factors)}.")
    if model.options.method == "paper":
        warnings.append(
            "The paper's method allows neither for scatter between heats nor for late "
            "weakening, so its lower bounds can be unsafe."
        )
    return warnings


def _summarise_checks(checks: list[Check]) -> str:
    completed = [check for check in checks if check.passed is not None]
    if not completed:
        return "The table is too small for any of the checks, so nothing confirms this."
    failed = [check.title[0].lower() + check.title[1:] for check in completed if not check.passed]
    message = f"The fit passes {len(completed) - len(failed)} of {len(completed)} checks"
    if skipped_count := len(checks) - len(completed):
        message += f", and {skipped_count} more could not be run on this table"
    return f"{message}. It fails: {'; '.join(failed)}." if failed else f"{message}."
