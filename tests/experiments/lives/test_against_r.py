"""Run-outs, against R's survival and MCMCglmm."""

import numpy as np
import pytest

from benchmarks.censored_peers import compare_effects, compare_lines, get_skip_reason


def require_package(package):
    if reason := get_skip_reason(package):
        pytest.skip(reason)


@pytest.mark.parametrize("package", ["survival", "MCMCglmm"])
def test_censored_line_matches_r(package):
    require_package(package)
    estimates = compare_lines(package, np.random.default_rng(0))
    ratio = estimates["creep-select"] / estimates.R
    assert ratio[["slope", "noise_sd"]].tolist() == pytest.approx([1, 1], abs=0.03)
    assert ratio.to_numpy() == pytest.approx(1, abs=0.12)
    assert estimates.dropped["slope"] < 0.85 * estimates.R["slope"]


def test_effect_and_interval_match_mcmcglmm():
    require_package("MCMCglmm")
    estimates = compare_effects("MCMCglmm", np.random.default_rng(0))
    width = estimates.R["upper"] - estimates.R["lower"]
    assert estimates["creep-select"].tolist() == pytest.approx(estimates.R.tolist(), abs=width / 5)
    assert estimates.dropped["effect"] < estimates.R["effect"] - width / 5
