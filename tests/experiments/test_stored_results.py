"""The stored experiments of notebook 09: that they are current, and how they are scored."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from analysis import exhaustive_search
from analysis.experiments import scenarios
from analysis.experiments.scenario_scores import (
    compute_uniform_inclusion,
    count_outcomes,
    score_scenario,
)
from analysis.experiments.stored_results import EXPERIMENTS, compute_repeat, load_results


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_recomputed_repeat_equals_stored_rows(request, name):
    if name == "negative_controls":
        request.getfixturevalue("map_path")
    experiment, stored = EXPERIMENTS[name], load_results(name)
    recomputed = compute_repeat(name, 0, 0)
    assert len(stored) == experiment.repeat_count * len(experiment.cases) * len(recomputed)
    pd.testing.assert_frame_equal(
        stored.head(len(recomputed)), recomputed, check_dtype=False, atol=1e-3, obj="`make repeats`"
    )


def test_stored_false_positive_rate_of_default_is_at_most_two_percent():
    false_positive_rate = (
        (load_results("negative_controls").set_index("table") >= 0.95).groupby("table").mean()
    )
    assert false_positive_rate[["hierarchical", "tilt"]].max(axis=None) <= 0.02


def test_uniform_inclusion_counts_every_allowed_model_alike():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)), columns=[*"abcy"])
    pairs = [("a", "b"), ("a", "c")]
    search = exhaustive_search(data, "y", [*"abc"], interactions=pairs, method="g-prior")
    ranked = search.top(search.n_models)
    evidence = dict(zip(map(frozenset, ranked.terms), np.exp(-ranked.free_energy), strict=True))
    list_subsets = [set(s) for k in range(6) for s in combinations(search.inclusion.index, k)]
    allowed = [frozenset(s) for s in list_subsets if all(set(t.split("×")) <= s for t in s)]
    expected = sum(evidence[s] for s in allowed if "a" in s) / sum(evidence[s] for s in allowed)
    assert compute_uniform_inclusion(search)["a"] == pytest.approx(expected)
    assert expected > search.inclusion["a"]


@pytest.mark.parametrize(
    ("scenario", "error"),
    [
        (scenarios.Scenario(scenarios.simulate_table), "false_shift"),
        (scenarios.Scenario(scenarios.simulate_stress_interaction, ("Mo",)), "false_tilt"),
        (
            scenarios.Scenario(
                lambda rng: scenarios.simulate_table(rng, heats=300), tuple(scenarios.GRADE)
            ),
            "false_dismissal",
        ),
    ],
)
def test_result_that_contradicts_scenario_counts_as_wrong(scenario, error):
    counts = count_outcomes(
        score_scenario(scenario, np.random.default_rng(0), 1).assign(scenario="misstated")
    )
    assert counts.loc[("misstated", "default"), [error, "wrong"]].tolist() == [1, 1]
