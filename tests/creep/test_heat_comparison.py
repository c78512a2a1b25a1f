import numpy as np
import pandas as pd
import pytest

from analysis import fit_life
from analysis.creep.heat_comparison import compare_heats
from analysis.experiments.scenarios import censor_at, compute_true_log_life, simulate_table

COLUMNS = ["heat", "temperature_k", "stress_mpa", "rupture_h"]


def append_heat(table, ratio, rng):
    """Append four tests of a heat with `ratio` times the true mean strength."""
    rows = table[["temperature_k", "stress_mpa"]].drop_duplicates().sample(4, random_state=rng)
    log_life = compute_true_log_life(rows.stress_mpa / ratio, rows.temperature_k)
    rows = rows.assign(heat="new", rupture_h=10 ** (log_life + rng.normal(0, 0.1, 4)))
    return pd.concat([table[COLUMNS], rows], ignore_index=True)


def test_weak_heat_is_flagged_and_ordinary_heats_are_not():
    rng = np.random.default_rng(0)
    tables = (append_heat(simulate_table(rng), 0.75, rng) for _ in range(10))
    heats = pd.concat(compare_heats(fit_life(table)) for table in tables)
    weak, ordinary = heats[heats.heat == "new"], heats[heats.heat != "new"]
    assert weak.is_below_band.mean() >= 0.9
    assert ordinary.is_below_band.mean() <= 0.05
    assert weak.strength_ratio.mean() == pytest.approx(0.75, abs=0.02)
    assert ((weak.lower < 0.75) & (weak.upper > 0.75)).mean() >= 0.7


def test_heat_of_gross_outliers_is_flagged(study):
    table = append_heat(study, 0.5, np.random.default_rng(0))
    weakest = compare_heats(fit_life(table)).iloc[0]
    assert (weakest.heat, weakest.is_below_band) == ("new", True)
    assert weakest.strength_ratio == pytest.approx(0.5, abs=0.06)


def test_censoring_and_one_typo_barely_move_ratios(study):
    table = study[COLUMNS]
    mistyped = table.assign(rupture_h=table.rupture_h.mask(table.index == 5, lambda h: h / 1000))
    expected, *others = (
        compare_heats(fit_life(each)).set_index("heat").strength_ratio.sort_index()
        for each in (table, censor_at(table, table.rupture_h.quantile(0.7)), mistyped)
    )
    for actual in others:
        assert actual.to_numpy() == pytest.approx(expected, abs=0.035)


def test_heats_are_compared_within_their_grade(study):
    weaker = study.assign(heat=study.heat + "b", stress_mpa=0.5 * study.stress_mpa, grade="B")
    table = pd.concat([study.assign(grade="A"), weaker], ignore_index=True)[[*COLUMNS, "grade"]]
    heats = compare_heats(fit_life(table))
    assert len(heats) == 24
    assert not heats.is_below_band.any()


def test_single_heat_has_no_comparison(study):
    assert compare_heats(fit_life(study[study.heat == "H01"])).empty
