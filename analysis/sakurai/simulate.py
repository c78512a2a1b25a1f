"""A simulated substitute for Creep Data Sheet 7B: the nine heats, with lives drawn from Eq. 15.

`python -m analysis.sakurai.simulate OUTFILE` writes the table `stb410-simulated`.
"""

import argparse
from functools import cache

import numpy as np
import pandas as pd

from analysis.creep.data.lmp import invert_lmp
from analysis.errors import InputError
from analysis.sakurai.published import load_compositions, load_printed_values
from analysis.schema import TEST_COLUMNS

# The number of tests on each heat of Table 1, by temperature (K) and stress (MPa). The paper lists
# no conditions. These give the means, SDs and correlation in Eqs. 15b and 15e.
LOW_STRESS_TESTS = {
    (723, 147.0): (0, 0, 0, 1, 1, 0, 1, 1, 1),
    (723, 137.2): (1, 2, 1, 1, 2, 2, 2, 2, 2),
    (723, 117.6): (0, 1, 1, 0, 0, 1, 1, 1, 1),
    (723, 107.8): (1, 1, 1, 0, 0, 1, 1, 1, 1),
    (773, 137.2): (1, 1, 1, 1, 1, 1, 1, 1, 1),
    (773, 107.8): (1, 1, 0, 1, 1, 1, 1, 1, 1),
    (773, 98.0): (1, 1, 1, 0, 1, 1, 1, 1, 1),
    (773, 88.2): (1, 1, 1, 1, 1, 1, 1, 1, 1),
    (773, 78.4): (1, 1, 1, 0, 0, 1, 1, 1, 1),
    (773, 68.6): (1, 1, 0, 0, 0, 1, 1, 1, 1),
}
HIGH_STRESS_TESTS = {
    **{(673, stress): (1,) * 9 for stress in (372.6, 333.4, 294.2, 264.8, 235.4, 215.7)},
    (673, 196.1): (0, 0, 0, 0, 0, 1, 1, 1, 1),
    **{(723, stress): (1,) * 9 for stress in (264.8, 215.7, 196.1, 176.5, 156.9)},
    **{(773, stress): (1,) * 9 for stress in (196.1, 176.5, 156.9)},
}

# Illustrative: above the stress limit, LMP is below Eq. 15 by this many K per (decade of stress)².
HIGH_STRESS_CURVATURE = 6000.0


@cache
def _build_design(is_low_stress: bool) -> pd.DataFrame:
    compositions = load_compositions()
    test_counts = LOW_STRESS_TESTS if is_low_stress else HIGH_STRESS_TESTS
    rows = [
        (heat, *condition, np.nan)
        for heat_index, heat in enumerate(compositions.index)
        for condition, counts in test_counts.items()
        for _ in range(counts[heat_index])
    ]
    return pd.DataFrame(rows, columns=TEST_COLUMNS).join(compositions, on="heat")


def _draw_lives(
    design: pd.DataFrame, effect: np.ndarray, noise_sd: float | None, rng: np.random.Generator
) -> pd.DataFrame:
    """Return `design` with `rupture_h`, given each test's composition `effect` on LMP in K."""
    paper = load_printed_values()
    log_stress = np.log10(design.stress_mpa.to_numpy())
    linear = paper.mu_log_stress * (log_stress - paper.log_stress_mean) / paper.log_stress_sd
    quadratic = HIGH_STRESS_CURVATURE * np.maximum(log_stress - np.log10(paper.max_stress), 0) ** 2
    scale = paper.noise_precision**-0.5 if noise_sd is None else noise_sd
    lmp = paper.mu_intercept + linear - quadratic + effect + rng.normal(0, scale, len(design))
    return design.assign(rupture_h=10 ** invert_lmp(lmp, design.temperature_k.to_numpy()))


def _compute_effect(design: pd.DataFrame, element: str | None) -> np.ndarray:
    """Return the Mo term of Eq. 15 in K, or a term of that standardised size in `element`."""
    if element is None:
        return np.zeros(len(design))
    if element not in (elements := list(load_compositions())):
        raise InputError(f"element must be None or one of {elements}; got element={element!r}.")
    paper, content = load_printed_values(), design[element].to_numpy()
    centre, sd = (
        (paper.mo_mean, paper.mo_sd) if element == "Mo" else (content.mean(), content.std())
    )
    return paper.mu_mo * (content - centre) / sd


def simulate_study(
    rng: np.random.Generator,
    element: str | None = "Mo",
    noise_sd: float | None = None,
    heat_sd: float = 0.0,
) -> pd.DataFrame:
    """Return the 80 tests at 150 MPa or less as a tidy table, with lives drawn from Eq. 15.

    Parameters
    ----------
    rng
        The source of the noise and the heat effects.
    element
        The active element, with the standardised effect of Mo. None makes no element active.
    noise_sd
        The SD of the independent noise on LMP, in K. The default is Eq. 15's, 90.9.
    heat_sd
        The SD in K of a random effect on LMP that all tests on a heat share. Eq. 15 has none.
    """
    design = _build_design(is_low_stress=True)
    effect = _compute_effect(design, element)
    if heat_sd:
        heat_index, heats = pd.factorize(design.heat)
        effect = effect + rng.normal(0, heat_sd, len(heats))[heat_index]
    return _draw_lives(design, effect, noise_sd, rng)


def simulate_data_sheet(rng: np.random.Generator) -> pd.DataFrame:
    """Return one `simulate_study(rng)` and 130 tests at higher stress, with lives to 0.1 h."""
    design = _build_design(is_low_stress=False)
    low_stress = simulate_study(rng)
    table = pd.concat([low_stress, _draw_lives(design, _compute_effect(design, "Mo"), None, rng)])
    sort_keys = ["heat", "temperature_k", "stress_mpa"]
    table = table.sort_values(sort_keys, ascending=[True, True, False], ignore_index=True)
    return table.round({"rupture_h": 1})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the table stb410-simulated (seed 0).")
    parser.add_argument("outfile")
    sheet = simulate_data_sheet(np.random.default_rng(0))
    sheet.to_csv(parser.parse_args().outfile, index=False, lineterminator="\n")
