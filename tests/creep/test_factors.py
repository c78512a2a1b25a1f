"""Text columns as factors of the life model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis import fit_life, read_creep_table
from analysis.creep.effects import compute_strength_ratios
from analysis.creep.forecast import forecast
from analysis.creep.support import singled_out
from analysis.errors import InputError
from analysis.experiments.scenarios import simulate_table

AT_600_C = pd.DataFrame({"temperature_k": [873.15]})


def simulate_levels(rng, ratios, heats=6, name="treatment"):
    """Return a null study in which each heat has each level, whose strength is in `ratios`."""
    table = simulate_table(rng, lambda stress_mpa: 0, heats)
    levels = rng.permuted(np.resize(list(ratios), (heats, 8)), axis=1).ravel()
    return table.assign(**{name: levels}, stress_mpa=table.stress_mpa * [ratios[k] for k in levels])


@pytest.fixture(scope="module")
def weld_table():
    return read_creep_table(Path(__file__).parent / "faults" / "base-and-weld.csv")


@pytest.mark.parametrize(
    "options", [{}, {"candidates": []}, {"method": "paper"}, {"form": "shifted"}]
)
def test_weld_and_base_metal_get_two_curves(weld_table, options):
    model = fit_life(weld_table, **options)
    result = forecast(model, AT_600_C.assign(heat="H1"), life_h=2000)
    assert list(result.treatment) == ["base", "cross-weld"]
    assert result.strength_mpa.iloc[1] / result.strength_mpa.iloc[0] == pytest.approx(
        0.79, abs=0.05
    )


def test_strength_ratio_matches_the_ratio_of_two_lines(weld_table):
    model = fit_life(weld_table)
    ratio = compute_strength_ratios(model).iloc[0]
    is_weld, r = weld_table["Specimen type"] != "base", 1000 / weld_table.temperature_k
    design = np.column_stack([r**0, r, np.log10(weld_table.stress_mpa), is_weld])
    *_, slope, shift = np.linalg.lstsq(design, np.log10(weld_table.rupture_h))[0]
    assert (ratio.level, ratio.reference) == ("cross-weld", "base")
    assert ratio.lower < 10 ** (-shift / slope) < ratio.upper < 1.1 * ratio.lower
    assert singled_out(model.search) == ["Specimen type"]


def test_new_heat_is_base_metal_even_if_welds_are_more_frequent(weld_table):
    result = forecast(fit_life(weld_table[3:]), AT_600_C)
    assert result.note.item() == "Specimen type is taken as 'base'."


def test_strength_ratio_intervals_cover_the_true_ratios():
    is_covered, true_ratios = [], {"a": 1, "b": 0.85, "c": 1.1}
    for seed in range(8):
        model = fit_life(simulate_levels(np.random.default_rng(seed), true_ratios), ["treatment"])
        ratios = compute_strength_ratios(model)
        expected = ratios.level.map(true_ratios) / ratios.reference.map(true_ratios)
        assert list(ratios.strength_ratio) == pytest.approx(list(expected), rel=0.05)
        is_covered += list(expected.between(ratios.lower, ratios.upper))
    assert np.mean(is_covered) >= 0.75


@pytest.mark.parametrize(("ratio", "expected"), [(0.8, ["treatment"]), (1, [])])
def test_factor_is_one_candidate(ratio, expected):
    table = simulate_levels(np.random.default_rng(0), {"a": 1, "b": 1, "c": ratio})
    model = fit_life(table, ["Mo", "treatment"])
    assert list(model.search.inclusion.index) == ["Mo", "treatment"]
    assert singled_out(model.search) == expected and list(model.tilt.inclusion.index) == ["Mo"]
    rows = pd.DataFrame({"temperature_k": 873.15, "Mo": 0.94, "treatment": ["a", "c"]})
    strengths = forecast(model, rows, life_h=3000).strength_mpa
    assert strengths.iloc[1] / strengths.iloc[0] == pytest.approx(ratio, abs=0.05)


def test_constant_text_candidate_is_no_factor(weld_table):
    model = fit_life(weld_table[:15], ["Specimen type"])
    assert model.factors == {} and model.search is None


def test_level_whose_only_test_is_a_gross_outlier_can_be_predicted(study):
    table = study.assign(form=np.where(study.index == 3, "bar", "pipe"))
    model = fit_life(table.assign(stress_mpa=table.stress_mpa.mask(table.index == 3, 3)), ["form"])
    assert model.factors == {"form": ("pipe", "bar")} and model.fitted.notna().all()


def test_blank_is_a_level(weld_table):
    labels = weld_table["Specimen type"]
    model = fit_life(weld_table.assign(**{"Specimen type": labels.mask(labels == "base")}))
    assert model.factors == {"Specimen type": ("(blank)", "cross-weld")}


def test_forecast_rejects_an_untested_level(weld_table):
    with pytest.raises(InputError, match="untested level 'HAZ'"):
        forecast(fit_life(weld_table), AT_600_C.assign(**{"Specimen type": "HAZ"}))


@pytest.mark.parametrize("name", ["Minimum creep rate (%/h)", "Elongation (%)", "Fracture"])
def test_outcome_is_rejected_as_a_candidate(study, name):
    with pytest.raises(InputError, match="outcome of the test"):
        fit_life(study.assign(**{name: 1 / study.rupture_h}), ["Mo", name])
