import numpy as np
import pandas as pd
import pytest

from analysis.sakurai import replication
from analysis.sakurai.equation import ONE_SD


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_count_recoveries_finds_active_element_unless_noise_dominates(rng):
    assert replication.count_recoveries(["Cr", "Mn"], 10, rng)["the active element alone"] >= 18
    noisy = replication.count_recoveries(["Cr"], 10, rng, noise_sd=5000)
    assert noisy["a model without it"] >= 5
    assert noisy.sum() == 10


def test_find_last_pair_rank_requires_all_pairs():
    ranked = pd.DataFrame({"terms": [("Mo",), ("Cr", "Mo"), ("Cr", "N"), ("Mo", "N"), ("N",)]})
    assert replication.find_last_pair_rank(ranked, ["Cr", "Mo", "N"]) == 4
    assert replication.find_last_pair_rank(ranked, ["Cr", "Mo", "N", "S"]) == 6


def test_noise_free_correlations_equal_those_with_active_element(rng, tests):
    actual = replication.run_repeats(
        replication.summarise_correlations, 1, rng, element="Al", noise_sd=0
    )
    heats = tests.groupby("heat")[list(actual)].first()
    np.testing.assert_allclose(actual.iloc[0], heats.corrwith(heats.Al), atol=1e-9)


def test_coverage_is_nominal_without_heat_effects_and_low_with_them(rng):
    unshifted = replication.run_repeats(replication.summarise_coverage, 100, rng)
    assert unshifted.within.mean() / 80 == pytest.approx(ONE_SD, abs=0.015)
    shifted = replication.run_repeats(
        lambda tests: replication.summarise_coverage(tests, "heat"), 50, rng, heat_sd=200
    )
    assert shifted.within.mean() / 80 < 0.62


def test_top_group_contains_all_mo_models_at_low_noise(rng):
    actual = replication.run_repeats(
        lambda tests: replication.summarise_cross_validation(tests, rng), 1, rng, noise_sd=30
    ).iloc[0]
    assert 512 <= actual.top_group < 1023
    assert actual.noise_sd == pytest.approx(30, rel=0.25)


@pytest.mark.parametrize(
    ("published", "verdict"),
    [(50, "typical"), (2, "unusual"), (99, "unusual"), (100, "beyond every repeat")],
)
def test_compare_with_repeats_classifies_published_value(published, verdict):
    claim = replication.compare_with_repeats("x", pd.Series(range(100)), published, ".0f")
    assert claim.verdict == verdict
    assert f"{published} of 100 are lower" in claim.computed
