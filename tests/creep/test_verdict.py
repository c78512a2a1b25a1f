"""The verdict on tables that are designed to cause false positives or false negatives."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis import fit_life, read_creep_table
from analysis.creep.forecast import forecast
from analysis.creep.models.support import compute_support
from analysis.creep.support import singled_out
from analysis.creep.verdict import verdict
from analysis.experiments.scenarios import SCENARIOS, simulate_null, simulate_table
from analysis.schema import list_elements

FAULTS = Path(__file__).parent / "faults"


def fit_fixture(name, *candidates, **options):
    model = fit_life(read_creep_table(FAULTS / f"{name}.csv"), candidates or None, **options)
    return model, " ".join(verdict(model))


@pytest.mark.parametrize("name", SCENARIOS)
def test_search_selects_only_active_element(name):
    scenario, rng, actual = SCENARIOS[name], np.random.default_rng(0), []
    for _ in range(4):
        model = fit_life(scenario.simulate_study(rng), **scenario.options)
        actual.append({*singled_out(model.search), *singled_out(model.tilt)})
    assert actual.count({"Mo"} if scenario.is_mo_active else set()) >= 3


def test_specimen_labels_do_not_inflate_composition_count():
    model, message = fit_fixture("null-specimen-ids")
    assert model.search.inclusion.max() < 0.75
    assert "count as 12 observations of composition" in message


def test_interactions_do_not_inflate_parent_inclusion():
    table = read_creep_table(FAULTS / "no-effect-interactions.csv")
    model = fit_life(table, interactions=[("C", name) for name in list_elements(table)[1:]])
    assert model.search.inclusion.C < 0.75
    assert verdict(model)[0] == "The data single out no element."


@pytest.mark.parametrize("named", [True, False])
def test_element_confounded_with_grade_is_reported(named):
    table = read_creep_table(FAULTS / "mixed-grades.csv")
    model = fit_life(table if named else table.drop(columns="grade"))
    assert model.search.inclusion.V < 0.75
    assert "The effect of Cr, V, Nb or N cannot be told from that of the grade" in " ".join(
        verdict(model)
    )


def test_named_grades_absorb_single_element_difference():
    table = simulate_null(np.random.default_rng(0))
    second = table.heat > "H06"
    table = table.assign(V=table.V + 0.2 * second, rupture_h=table.rupture_h * (1 + 9 * second))
    assert singled_out(fit_life(table).search) == ["V"]
    assert not singled_out(fit_life(table.assign(grade=np.where(second, "b", "a"))).search)


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("typo-mo", ["Check Mo in heat H03: 9.436%", "face value, Si would stand out"]),
        ("outlier-heat", ["The life of heat H01 is far"]),
        ("zeros-mo", ["Mo is 0 in heats H02, H05 and H09"]),
    ],
)
def test_outlier_heat_is_named_and_excluded(name, phrases):
    model, message = fit_fixture(name)
    assert all(phrase in message for phrase in phrases)
    outliers = [heat for each in model.findings[0].odd for heat in each.heats]
    without = fit_life(model.table[~model.table.heat.isin(outliers)]).search.inclusion
    assert model.search.inclusion.idxmax() == "Mo"
    assert list(model.search.inclusion) == pytest.approx(list(without), abs=0.1)


def test_informative_zeros_are_kept():
    table = simulate_null(np.random.default_rng(1))
    added = table.heat > "H04"
    table = table.assign(B=added * table.N / 10, rupture_h=table.rupture_h * (1 + 4 * added))
    model = fit_life(table)
    assert (singled_out(model.search), model.findings[0].odd) == (["B"], ())


def test_candidate_may_be_blank_for_few_heats(study):
    table = study.assign(**{n: study[n].mask(study.heat == "H05") for n in ("Mo", "Si")})
    sparse = study.assign(Mo=study.Mo.mask(study.heat > "H05"))
    assert "Not searched, as some tests lack a value: Mo." in verdict(fit_life(sparse))
    model = fit_life(table)
    assert singled_out(model.search) == ["Mo"]
    assert "Mo and Si are not given for heat H05" in " ".join(verdict(model))
    assert forecast(model, table[table.heat == "H05"]).median_h.notna().all()


def test_single_heat_cannot_select_element():
    table = simulate_null(np.random.default_rng(2))
    is_outlier = table.heat == "H04"
    model = fit_life(
        table.assign(Co=1.5 * is_outlier, rupture_h=table.rupture_h * (1 + 9 * is_outlier))
    )
    assert not singled_out(model.search)
    assert "H04" in " ".join(verdict(model))
    assert singled_out(model.findings[0].unscreened_result) == ["Co"]


def test_mistyped_stress_is_named_by_file_row():
    model, message = fit_fixture("typo-stress")
    conditions = pd.DataFrame([{"temperature_k": 873.15, "Mo": 0.95}])
    actual = forecast(model, conditions)
    expected = forecast(model.refit(model.table.drop(model.odd_tests.index)), conditions)
    assert actual.strength_mpa.item() == pytest.approx(expected.strength_mpa.item(), rel=0.01)
    assert "Check row 5 (heat H01" in message


def test_tilt_is_reported_as_tilt():
    model, message = fit_fixture("slope-by-mo")
    assert (singled_out(model.search), singled_out(model.tilt)) == ([], ["Mo"])
    assert "The curve is tilted by Mo" in message


def test_binding_max_terms_is_reported(study):
    table = study.assign(rupture_h=study.rupture_h * 10 ** (2 * (study.Si - 0.32)))
    assert set(singled_out(fit_life(table).search)) == {"Mo", "Si"}
    message = " ".join(verdict(fit_life(table, max_terms=1)))
    assert "The cap of 1 term binds" in message
    assert "no support" not in message


def test_low_prior_does_not_dismiss_candidates():
    result = fit_life(simulate_null(np.random.default_rng(3)), max_terms=1).search
    assert result.inclusion.min() < 0.1 < compute_support(result).min()


def test_verdict_gives_effect_sizes_display_names_and_collinear_pairs():
    table = simulate_table(np.random.default_rng(4), heats=30)
    sentences = verdict(fit_life(table.assign(tempering_k=600 + 400 * table.pop("Mo"))))
    assert sentences[0] == "The data single out tempering temperature (0.99+)."
    assert sentences[1].startswith("A rise of 20 K in tempering temperature multiplies life by 1.")
    table = simulate_table(np.random.default_rng(4))
    assert "(r = +1.00)" in " ".join(verdict(fit_life(table.assign(W=2 * table.Mo))))


def test_excluding_heat_creates_no_false_positive():
    rng = np.random.default_rng(0)
    table = [simulate_null(rng) for _ in range(10)][
        -1
    ]  # Mn fits all but one of these heats, by chance
    assert not singled_out(fit_life(table).search)


def test_heats_with_same_composition_count_once():
    table = simulate_null(np.random.default_rng(5))
    first = table[table.heat == "H01"]
    copies = [first.assign(heat=f"X{n}", rupture_h=first.rupture_h * 1.01**n) for n in range(12)]
    model = fit_life(pd.concat([table, *copies], ignore_index=True))
    alone = fit_life(table).search.inclusion
    assert list(model.search.inclusion) == pytest.approx(list(alone), abs=0.15)
    assert "The 192 tests count as 12 observations of composition." in verdict(model)
