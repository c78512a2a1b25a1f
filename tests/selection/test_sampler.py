"""The sampler against enumeration. The benchmark's section `errors` covers more designs."""

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from reference import simulate_edge_case, simulate_grouped

from analysis import exhaustive_search
from analysis.selection.engines import chains, exact, sampler
from analysis.selection.evidence import METHODS
from benchmarks.accuracy import KINDS, compare_sampler, make_benchmark_design


@pytest.fixture
def few_chains(monkeypatch):
    """A quick, rough sampler."""
    monkeypatch.setattr(sampler, "CHAINS", 64)
    monkeypatch.setattr(sampler, "TARGET_ERROR", 0.02)
    monkeypatch.setattr(chains, "BLOCK_SIZE", 3)


def test_standard_errors_are_calibrated():
    designs = zip(KINDS, [*METHODS, "g-prior", "hierarchical"], strict=True)
    gaps = pd.concat(compare_sampler(*design, 16, seed) for seed, design in enumerate(designs))
    assert gaps.error.max() <= 0.005 and not gaps.unconverged.any()
    assert (gaps.gap <= 2 * gaps.error).mean() > 0.9 and (gaps.gap < 4 * gaps.error).all()
    assert gaps.evidence_gap.max() < 0.1
    wide = gaps[gaps.error > 0.002]
    assert np.sqrt(((wide.gap / wide.error) ** 2).mean()) > 0.4  # nor are they overestimated


@pytest.mark.parametrize("method", METHODS)
def test_sampler_matches_exact_enumeration(method):
    design = make_benchmark_design("correlated", 12, 1)
    expected, actual = (exhaustive_search(**design, method=method, exact=e) for e in (True, False))
    assert expected.exact and not expected.inclusion_error.any() and "sampled" not in repr(expected)
    assert not actual.exact and actual.converged and "sampled" in repr(actual)
    pd.testing.assert_frame_equal(actual.top(10), expected.top(10), rtol=0.05)
    pd.testing.assert_series_equal(actual.sizes, expected.sizes, atol=0.03)
    new = pd.concat([design["data"].head(3), design["data"].head(3).assign(heat=-1)])
    actual_predictions, expected_predictions = actual.predict(new), expected.predict(new)
    assert (actual_predictions - expected_predictions).abs().div(
        expected_predictions.sd, axis=0
    ).max(axis=None) < 0.03
    gaps = (actual.coefficients - expected.coefficients).standardised
    assert (gaps.abs() < 0.1 * expected.coefficients.standardised_sd).all()


@pytest.mark.parametrize("method", ["hierarchical", "g-prior", "paper", "hyper-g"])
@pytest.mark.parametrize(
    "kind", ["duplicate columns", "collinear", "more terms than rows", "perfect fit"]
)
def test_sampler_handles_edge_cases(few_chains, method, kind):
    data, names = simulate_edge_case(kind)
    data["heat"] = np.arange(len(data)) // 2
    expected, actual = (
        exhaustive_search(data, "y", names, ["s"], "heat", method, exact=e) for e in (True, False)
    )
    assert ((actual.inclusion - expected.inclusion).abs() < 4 * actual.inclusion_error).all()
    assert actual.top(1).free_energy.item() == pytest.approx(expected.top(1).free_energy.item())


def test_separated_modes_need_jumps_and_non_convergence_is_reported(monkeypatch):
    design = make_benchmark_design("modes far apart", 20, 16) | {"method": "g-prior"}
    expected, actual = (exhaustive_search(**design, exact=e) for e in (True, False))
    assert 0.1 < expected.inclusion.iloc[-1] < 0.9
    assert actual.converged and (actual.inclusion - expected.inclusion).abs().max() < 0.015
    monkeypatch.setattr(sampler, "JUMPS", 0)
    monkeypatch.setattr(sampler, "MAX_COST", 1e4)
    unconverged = exhaustive_search(**design, exact=False)
    assert not unconverged.converged and "budget" in repr(unconverged)


def test_sampler_finds_jointly_useful_candidates_under_max_terms():
    design = make_benchmark_design("modes far apart", 24, 16) | {
        "method": "g-prior",
        "max_terms": 5,
    }
    expected, actual = (exhaustive_search(**design, exact=e) for e in (True, False))
    assert expected.inclusion.iloc[-1] > 0.01
    assert ((actual.inclusion - expected.inclusion).abs() < 4 * actual.inclusion_error).all()


def test_an_interrupt_stops_the_sampler(monkeypatch):
    rounds, run = [], sampler._run_round

    def run_and_interrupt(*arguments):
        rounds.append(None)
        if len(rounds) == 3:
            raise KeyboardInterrupt
        return run(*arguments)

    monkeypatch.setattr(sampler, "_run_round", run_and_interrupt)
    data, names = simulate_grouped(heats=20)
    with pytest.raises(KeyboardInterrupt):
        exhaustive_search(data, "y", names, method="g-prior", exact=False)
    assert len(rounds) <= 4


def test_the_sample_does_not_depend_on_the_workers():
    data, names = simulate_grouped(heats=20, p=9)
    with ThreadPoolExecutor(1) as one, ProcessPoolExecutor(2, get_context("spawn")) as two:
        first, *others = (
            exhaustive_search(data, "y", names, "s", None, "g-prior", executor=each, exact=False)
            for each in (None, one, two)
        )
    assert all(o.inclusion.equals(first.inclusion) and o.top().equals(first.top()) for o in others)


def test_problem_size_selects_engine(few_chains, monkeypatch):
    data, names = simulate_grouped(heats=100, p=40, effects=(1, 1))
    large = exhaustive_search(data, "y", names, "s", "heat")
    assert not large.exact and large.n_models == 2**40
    assert large.top(1).terms.item()[:2] == ("x0", "x1")
    assert exhaustive_search(data, "y", names, "s", "heat", max_terms=2).exact
    monkeypatch.setattr(exact, "MAX_ENUMERATION_COST", 10)
    assert not exhaustive_search(data, "y", names[:4], "s", "heat").exact
    assert exhaustive_search(data, "y", names[:4], "s", "heat", exact=True).exact
