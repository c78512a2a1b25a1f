"""The effect of censoring tests, and of testing at one temperature."""

import numpy as np
import pandas as pd

from analysis.creep.effects import effects
from analysis.creep.life import fit_life
from analysis.experiments import scenarios
from analysis.experiments.lives.steels import predict_design_strength

Programme = dict[int, tuple[int, ...]]  # °C → MPa

ALL, CENSORED, DROPPED = "every test run to rupture", "run-outs kept", "run-outs dropped"
# The hard case for run-outs. All target lives are 2,000 to 5,000 h, so censoring depends on the
# heat more than on the conditions.
EQUAL_LIFE_PROGRAMME: Programme = {550: (235, 245, 255), 600: (135, 140, 150), 650: (65, 75)}
ONE_TEMPERATURE: Programme = {600: (110, 130, 150, 180)}
HOTTER_CONDITION = pd.DataFrame({"temperature_k": [923.15], "stress_mpa": [110.0]})
CONSTANTS = {"C has a prior": None, "C = 20, taken as exact": 20}


def build_censoring_variants(table: pd.DataFrame, hours: float) -> dict[str, pd.DataFrame]:
    """Return `table` uncensored, censored at `hours`, and without the censored rows."""
    censored = scenarios.censor_at(table, hours)
    return {ALL: table, CENSORED: censored, DROPPED: censored.dropna(subset="rupture_h")}


def estimate_mo_effect(table: pd.DataFrame) -> pd.Series:
    """Fit `table` with Mo as the only candidate, and return its effect in decades per mass%.

    The Series holds `effect`, and its 90% interval from `lower` to `upper`.
    """
    shift = effects(fit_life(table, ["Mo"]), min_support=0).query("effect == 'shift'").iloc[0]
    decades = np.log10(shift[["factor", "lower", "upper"]].astype(float)) / shift.step
    return decades.rename({"factor": "effect"})


def simulate_censoring(
    rng: np.random.Generator, programme: Programme = EQUAL_LIFE_PROGRAMME, study_count: int = 20
) -> pd.DataFrame:
    """Censor the longer half of the tests in simulated studies, and estimate Mo's effect.

    Parameters
    ----------
    rng
        Draws the studies.
    programme
        The test stresses in MPa, by temperature in °C.
    study_count
        The number of studies.

    Returns
    -------
    For each censoring variant: the mean effect in decades per mass%, its percentage of the
    uncensored effect, and the number of intervals that cover `scenarios.MO_EFFECT`.
    """
    studies = (scenarios.simulate_table(rng, programme=programme) for _ in range(study_count))
    result = pd.DataFrame(
        estimate_mo_effect(variant_table).rename(variant)
        for table in studies
        for variant, variant_table in build_censoring_variants(
            table, table.rupture_h.median()
        ).items()
    )
    result["covers"] = (result.lower < scenarios.MO_EFFECT) & (result.upper > scenarios.MO_EFFECT)
    variants = result.groupby(level=0, sort=False)
    effect = variants.effect.mean()
    return pd.DataFrame(
        {
            "effect of Mo": effect,
            "of the uncensored (%)": 100 * effect / effect[ALL],
            f"intervals that cover, of {study_count}": variants.covers.sum(),
        }
    )


def compare_censored_strengths(table: pd.DataFrame, hours: float, celsius: float) -> pd.DataFrame:
    """Return a new heat's 100,000 h strength (MPa) at `celsius`, by censoring variant.

    The variants are those of `table` censored at `hours`.
    """
    variants = build_censoring_variants(table, hours)
    strengths = [predict_design_strength(fit_life(rows), celsius) for rows in variants.values()]
    return pd.DataFrame(strengths, list(variants))


def simulate_one_temperature(rng: np.random.Generator, study_count: int = 20) -> pd.DataFrame:
    """Predict a new heat 50 K above the only test temperature, in `study_count` studies.

    Returns `log_life`'s columns and the `observed` log₁₀ life of a new test, for each study that
    `rng` draws and each `model` of `CONSTANTS`.
    """
    true_log_life, rows = (
        scenarios.compute_true_log_life(
            HOTTER_CONDITION.stress_mpa, HOTTER_CONDITION.temperature_k
        ),
        [],
    )
    for _ in range(study_count):
        table = scenarios.simulate_table(rng, lambda stress_mpa: 0, programme=ONE_TEMPERATURE)
        observed = true_log_life + rng.normal(0, np.hypot(scenarios.HEAT_SD, scenarios.TEST_SD))
        for model, constant in CONSTANTS.items():
            result = fit_life(table, [], constant=constant).log_life(HOTTER_CONDITION)
            rows.append(result.assign(model=model, observed=observed))
    return pd.concat(rows, ignore_index=True).assign(table="simulated")
