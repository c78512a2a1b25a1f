"""Scores of a baseline search and of the default life model on the studies in `scenarios`.

The baseline has one shifted curve, a random intercept for each heat label and a uniform prior over
the allowed models. It is interpreted by its inclusion probabilities alone.
"""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from analysis.creep.forecast import DESIGN_LIFE_H, forecast
from analysis.creep.life import fit_life
from analysis.creep.models.base import LifeModel
from analysis.creep.models.support import SINGLED_OUT, UNSUPPORTED
from analysis.creep.support import singled_out
from analysis.creep.verdict import verdict
from analysis.experiments.scenarios import GRADE, Scenario, insert_typo
from analysis.schema import locate_row
from analysis.selection.search import SearchResult

MAX_STRENGTH_CHANGE = 0.05  # the tolerated relative change from one mistyped test
# The monitored strength is that of a new heat of the grade's mean composition, at 600 °C.
REFERENCE_CONDITION = pd.DataFrame([{name: mean for name, (mean, _) in GRADE.items()}]).assign(
    temperature_k=873.15, stress_mpa=100.0, rupture_h=DESIGN_LIFE_H
)
ERRORS = ["false_shift", "false_tilt", "false_dismissal", "strength_changed"]


def score_scenario(scenario: Scenario, rng: np.random.Generator, study_count: int) -> pd.DataFrame:
    """Simulate `study_count` studies of `scenario` with `rng`, and score both searches on each.

    Returns
    -------
    DataFrame
        A row for each study and `search` ("baseline" or "default"), with 1, 0, or NaN where a
        column does not apply. `detected`: Mo is active and singled out. `false_shift`,
        `false_tilt`: a false positive. `false_dismissal`: an active element is reported as
        unsupported. `strength_changed`: a typo changes the strength by `MAX_STRENGTH_CHANGE` or
        more. `warned`: the summary names the fault.
    """
    rows = []
    for _ in range(study_count):
        clean = scenario.simulate_study(rng)
        table, warning = clean, scenario.warning
        if scenario.has_typo:
            table, row = insert_typo(clean, rng)
            warning = f"Check {locate_row(table, row)} "
        rows += [
            _score_baseline(scenario, table, clean),
            _score_default(scenario, table, clean, warning),
        ]
    columns = ["search", "detected", *ERRORS, "warned"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[1:], float))


def compute_uniform_inclusion(search: SearchResult) -> pd.Series:
    """Return the inclusion probabilities of `search` under a uniform prior over all its models."""
    models = search.top(search.n_models)
    probabilities = models.assign(weight=special.softmax(-models.free_energy)).explode("terms")
    return probabilities.groupby("terms").weight.sum()


def count_outcomes(outcomes: pd.DataFrame) -> pd.DataFrame:
    """Sum the `outcomes` of `score_scenario` by scenario and search. `wrong` is any of `ERRORS`."""
    groups = outcomes.assign(wrong=outcomes[ERRORS].max(axis=1)).groupby(
        ["scenario", "search"], sort=False
    )
    return groups.sum(min_count=1).assign(studies=groups.size())


def _score_baseline(scenario: Scenario, table: pd.DataFrame, clean: pd.DataFrame) -> dict[str, Any]:
    model = fit_life(table, form="shifted", **scenario.options)
    assert model.search is not None
    inclusion = compute_uniform_inclusion(model.search)
    selected = set(inclusion.index[inclusion >= SINGLED_OUT])
    dismissed = set(inclusion.index[inclusion < UNSUPPORTED])
    row = _compare_with_truth(scenario, selected, set(), dismissed)
    if scenario.has_typo:
        row["strength_changed"] = _has_strength_changed(model, clean)
    return row | {"search": "baseline", "false_tilt": None}


def _score_default(
    scenario: Scenario, table: pd.DataFrame, clean: pd.DataFrame, warning: str | None
) -> dict[str, Any]:
    model = fit_life(table, **scenario.options)
    shifts, tilts = (set(singled_out(finding.result)) for finding in model.findings)
    summary = " ".join(verdict(model))
    dismissed = " ".join(re.findall(r"no support to [^.]*", summary)).replace(",", "").split()
    row = _compare_with_truth(scenario, shifts, tilts, set(dismissed))
    if scenario.has_typo:
        row["strength_changed"] = _has_strength_changed(model, clean)
    return row | {"search": "default", "warned": warning in summary if warning else None}


def _has_strength_changed(model: LifeModel, clean: pd.DataFrame) -> bool:
    actual, expected = (
        forecast(fit, REFERENCE_CONDITION).strength_mpa.item()
        for fit in (model, model.refit(clean))
    )
    return not abs(actual / expected - 1) < MAX_STRENGTH_CHANGE


def _compare_with_truth(
    scenario: Scenario, shifts: set[str], tilts: set[str], dismissed: set[str]
) -> dict[str, Any]:
    return {
        "detected": "Mo" in shifts | tilts if scenario.is_mo_active else None,
        "false_shift": bool(shifts - set(scenario.active)),
        "false_tilt": bool(tilts - set(scenario.interacting)),
        "false_dismissal": bool(dismissed & set(scenario.active)) if scenario.active else None,
    }
