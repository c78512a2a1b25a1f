"""Simulated studies with a known truth, most with a fault that can mislead a search.

The clean study has 96 tests on 12 heats of a steel like grade 91. Only Mo is active.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats

# Mean and SD in mass%.
GRADE = {
    "C": (0.1, 0.01), "Si": (0.32, 0.06), "Mn": (0.45, 0.05), "Cr": (8.8, 0.25),
    "Mo": (0.94, 0.045), "V": (0.21, 0.015), "Nb": (0.08, 0.008), "N": (0.052, 0.006),
}  # fmt: skip
OTHER_GRADE = GRADE | {
    "Cr": (2.2, 0.1),
    "V": (0.01, 0.002),
    "Nb": (0.005, 0.001),
    "N": (0.01, 0.001),
}
PROGRAMME = {550: (200, 240), 600: (120, 150, 180), 650: (70, 90, 110)}  # °C → MPa
CONSTANT = 30
MO_EFFECT, SI_EFFECT = 5.0, -2.5  # decades of life per mass%
HEAT_SD, TEST_SD = 0.08, 0.1  # decades
LOW_STRESS_MPA = 100
UNANALYSED = ["H03", "H06", "H09"]


def compute_true_log_life(stress_mpa: Any, temperature_k: Any) -> Any:
    """Return the true log₁₀ hours of a mean heat at `stress_mpa` and `temperature_k`."""
    x = np.log10(stress_mpa / 120)
    return (29_700 - 6_000 * x - 3_000 * x**2) / temperature_k - CONSTANT


def simulate_table(
    rng: np.random.Generator,
    effect: Callable[[Floats], Any] = lambda stress_mpa: MO_EFFECT,
    heats: int = 12,
    grade: dict[str, tuple[float, float]] = GRADE,
    programme: dict[int, tuple[int, ...]] = PROGRAMME,
) -> pd.DataFrame:
    """Return the table of one simulated study.

    Parameters
    ----------
    rng
        Source of the compositions and the noise.
    effect
        Maps stress in MPa to the effect of Mo, in decades of life per mass%.
    heats, grade
        Number of heats, and the mean and SD of each element in mass%.
    programme
        The stresses in MPa at each temperature in °C.
    """
    contents = {name: rng.normal(*spread, heats).round(4) for name, spread in grade.items()}
    names = [f"H{number + 1:02d}" for number in range(heats)]
    analyses = pd.DataFrame(
        {"heat": names, **contents, "heat_effect": rng.normal(0, HEAT_SD, heats)}
    )
    conditions = [(t + 273.15, float(s)) for t, stresses in programme.items() for s in stresses]
    table = analyses.merge(
        pd.DataFrame(conditions, columns=["temperature_k", "stress_mpa"]), "cross"
    )
    life = compute_true_log_life(table.stress_mpa, table.temperature_k) + table.pop("heat_effect")
    life += effect(table.stress_mpa.to_numpy()) * (table.Mo - GRADE["Mo"][0])
    return table.assign(rupture_h=10 ** (life + rng.normal(0, TEST_SD, len(table))))


def censor_at(table: pd.DataFrame, hours: float) -> pd.DataFrame:
    """Return `table` with every life above `hours` replaced by a run-out at that time."""
    is_censored = table.rupture_h > hours
    return table.assign(
        rupture_h=table.rupture_h.mask(is_censored), stopped_h=np.where(is_censored, hours, np.nan)
    )


def simulate_null(rng: np.random.Generator) -> pd.DataFrame:
    """Return a study from `rng` in which no element is active."""
    return simulate_table(rng, lambda stress_mpa: 0)


def simulate_specimen_labels(rng: np.random.Generator) -> pd.DataFrame:
    """Return a null study from `rng` with a distinct heat label for each test."""
    table = simulate_null(rng)
    return table.assign(heat=table.heat + "-" + (table.index + 1).astype(str))


def simulate_two_grades(rng: np.random.Generator) -> pd.DataFrame:
    """Return a null study from `rng`, plus six heats of a weaker, unlabelled grade."""
    hotter = {500: (140, 180, 220), 550: (90, 120), 600: (60, 80)}
    other = simulate_table(rng, lambda stress_mpa: 0, 6, OTHER_GRADE, hotter)
    other = other.assign(heat="G" + other.heat, rupture_h=other.rupture_h / 300)
    return pd.concat([simulate_null(rng), other], ignore_index=True)


def simulate_mistyped_content(rng: np.random.Generator) -> pd.DataFrame:
    """Return a study from `rng` in which the Mo of heat H03 is ten times too high."""
    table = simulate_table(rng)
    return table.assign(Mo=table.Mo.mask(table.heat == "H03", 10 * table.Mo))


def simulate_zero_contents(rng: np.random.Generator) -> pd.DataFrame:
    """Return a study from `rng` in which three heats have 0 for a missing Mo content."""
    table = simulate_table(rng)
    return table.assign(Mo=table.Mo.mask(table.heat.isin(UNANALYSED), 0))


def simulate_fewer_heats(rng: np.random.Generator) -> pd.DataFrame:
    """Return a clean study from `rng` without the `UNANALYSED` heats."""
    table = simulate_table(rng)
    return table[~table.heat.isin(UNANALYSED)]


def simulate_outlier_heat(rng: np.random.Generator) -> pd.DataFrame:
    """Return a study from `rng` in which heat H03 has a tenth of its expected life."""
    table = simulate_table(rng)
    return table.assign(rupture_h=table.rupture_h.mask(table.heat == "H03", table.rupture_h / 10))


def simulate_stress_interaction(rng: np.random.Generator) -> pd.DataFrame:
    """Return a study from `rng` in which the effect of Mo reverses from low to high stress."""
    return simulate_table(
        rng, lambda stress: MO_EFFECT * np.interp(np.log(stress), np.log([70, 240]), [1, -1])
    )


def simulate_low_stress_effect(rng: np.random.Generator) -> pd.DataFrame:
    """Return a study from `rng` in which Mo is active only below `LOW_STRESS_MPA`."""
    return simulate_table(rng, lambda stress_mpa: MO_EFFECT * (stress_mpa < LOW_STRESS_MPA))


def simulate_two_elements(rng: np.random.Generator) -> pd.DataFrame:
    """Return a study from `rng` in which Si is active as well as Mo."""
    table = simulate_table(rng)
    return table.assign(rupture_h=table.rupture_h * 10 ** (SI_EFFECT * (table.Si - GRADE["Si"][0])))


def insert_typo(table: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, int]:
    """Return a copy of `table` with one typo drawn by `rng`, and the index of its row.

    The typo is a factor of ten in a stress or a life, or 100 K in a temperature.
    """
    table, row, direction = table.copy(), int(rng.integers(len(table))), rng.choice([-1, 1])
    column = str(rng.choice(["stress_mpa", "temperature_k", "rupture_h"]))
    value = table.loc[row, column]
    table.loc[row, column] = (
        value + 100 * direction if column == "temperature_k" else value * 10.0**direction
    )
    return table, row


@dataclass(frozen=True)
class Scenario:
    """A kind of study, its known truth, and the `options` of `fit_life` for it.

    `active` lists the elements that change life, and `interacting` those whose effect varies with
    stress. A summary that names the fault contains `warning`. With `has_typo`, one test of each
    study is mistyped.
    """

    simulate_study: Callable[[np.random.Generator], pd.DataFrame]
    active: tuple[str, ...] = ()
    interacting: tuple[str, ...] = ()
    warning: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    has_typo: bool = False

    @property
    def is_mo_active(self) -> bool:
        """Whether Mo changes life."""
        return "Mo" in self.active


MO = ("Mo",)
# In each of these, the correct result is Mo alone or nothing.
SCENARIOS = {
    "A clean study": Scenario(simulate_table, MO),
    "No active element": Scenario(simulate_null),
    "A name for each specimen": Scenario(
        simulate_specimen_labels, warning="count as 12 observations"
    ),
    "Products of C with all others": Scenario(
        simulate_null, options={"interactions": [("C", name) for name in GRADE if name != "C"]}
    ),
    "Two grades in one table": Scenario(simulate_two_grades, warning="2 families"),
    "One content ten times too high": Scenario(
        simulate_mistyped_content, MO, warning="Check Mo in heat H03"
    ),
    "Zero for three contents": Scenario(simulate_zero_contents, MO, warning="Mo is 0 in heats H03"),
    "One heat with a tenth of the life": Scenario(
        simulate_outlier_heat, MO, warning="life of heat H03"
    ),
    "Mo tilts the curve": Scenario(simulate_stress_interaction, MO, MO),
    "Mo active at low stress only": Scenario(simulate_low_stress_effect, MO, MO),
}
CAPPED_SCENARIO = Scenario(
    simulate_two_elements, ("Mo", "Si"), warning="cap of 1 term binds", options={"max_terms": 1}
)
CLEAN_SCENARIOS = {
    "A clean study": SCENARIOS["A clean study"],
    "A clean study, less three heats": Scenario(simulate_fewer_heats, MO),
    "No active element": SCENARIOS["No active element"],
}
ALL_SCENARIOS = {
    **CLEAN_SCENARIOS,
    **SCENARIOS,
    "Two active, with max_terms=1": CAPPED_SCENARIO,
    "One mistyped test": Scenario(simulate_table, MO, has_typo=True),
}
