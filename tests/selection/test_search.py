"""The enumeration, the model space and the executors."""

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from math import comb
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import (
    EDGE_CASES,
    compute_inclusion,
    get_free_energies,
    list_subsets,
    simulate_edge_case,
    simulate_grouped,
)

from analysis import exhaustive_search
from analysis.errors import InputError
from analysis.selection.engines import enumeration, exact
from analysis.selection.evidence import METHODS
from analysis.selection.workers import map_with_progress

parametrize_methods = pytest.mark.parametrize("method", METHODS)


@pytest.fixture
def use_large_search_path(monkeypatch):
    """Give small searches the code path of large ones: selected nodes, many chunks and batches."""

    def reduce_thresholds():
        monkeypatch.setattr(exact, "MAX_FULL_GRID_PAIRS", 0)
        monkeypatch.setattr(exact, "CHUNK_SIZE", 2**10)
        monkeypatch.setattr(enumeration, "BATCH_WIDTH", 4)
        monkeypatch.setattr(enumeration, "TAIL_DEPTH", 2)
        monkeypatch.setattr(exact, "TOP_MODEL_COUNT", 7)

    return reduce_thresholds


@parametrize_methods
@pytest.mark.parametrize("kind", EDGE_CASES)
def test_large_search_path_matches_small_search_path(use_large_search_path, method, kind):
    data, names = simulate_edge_case(kind)
    data["heat"] = np.arange(len(data)) // 2
    small = exhaustive_search(data, "y", names, ["s"], "heat", method)
    expected = get_free_energies(small)
    use_large_search_path()
    large = exhaustive_search(data, "y", names, ["s"], "heat", method)
    tolerance = 5e-4 if method == "hierarchical" else 1e-7
    assert list(large.inclusion) == pytest.approx(list(small.inclusion), abs=tolerance)
    assert list(large.top(5).free_energy) == pytest.approx(list(expected.values())[:5], abs=1e-5)
    assert get_free_energies(large) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("method", ["paper", "hierarchical"])
def test_inaccurate_node_selection_repeats_enumeration(use_large_search_path, monkeypatch, method):
    data, names = simulate_grouped(heats=60, effects=(3,))
    data["y"] -= 30 - 2 * data.s
    expected = exhaustive_search(data, "y", names, ["s"], "heat", method).inclusion
    use_large_search_path()
    monkeypatch.setattr(
        exact, "_run_pilot_chains", lambda plan: (np.array([[0, 0, 0, 1]], bool), np.arange(1))
    )
    enumerations, accumulate = [], exact._accumulate_models
    monkeypatch.setattr(
        exact,
        "_accumulate_models",
        lambda *arguments: enumerations.append(arguments) or accumulate(*arguments),
    )
    actual = exhaustive_search(data, "y", names, ["s"], "heat", method).inclusion
    assert list(actual) == pytest.approx(list(expected), abs=5e-4)
    assert len(enumerations) == 2


@given(st.sampled_from(METHODS), st.integers(1, 8), st.integers(1, 9), st.integers(0, 99))
def test_max_terms_keeps_exactly_the_small_subsets(method, p, max_size, seed):
    data, names = simulate_grouped(seed, heats=7, p=p)
    full = get_free_energies(exhaustive_search(data, "y", names, ["s"], "heat", method))
    capped = exhaustive_search(data, "y", names, ["s"], "heat", method, max_terms=max_size)
    expected = {terms: energy for terms, energy in full.items() if len(terms) <= max_size}
    assert capped.n_models == sum(comb(p, k) for k in range(method == "paper", max_size + 1))
    assert get_free_energies(capped) == pytest.approx(expected, abs=1e-7)
    assert list(capped.inclusion) == pytest.approx(compute_inclusion(expected, names), abs=1e-7)


@parametrize_methods
@pytest.mark.parametrize("kind", [*EDGE_CASES, "perfect fit"])
def test_max_terms_is_accurate_on_edge_cases(method, kind):
    data, names = simulate_edge_case(kind)
    full = get_free_energies(exhaustive_search(data, "y", names, ["s"], method=method))
    capped = exhaustive_search(data, "y", names, ["s"], method=method, max_terms=3)
    expected = {terms: energy for terms, energy in full.items() if len(terms) <= 3}
    assert get_free_energies(capped) == pytest.approx(expected, abs=1e-7)


def test_max_terms_finds_a_planted_model_among_seventy_candidates(use_large_search_path):
    data, names = simulate_grouped(heats=100, tests=1, p=70, effects=())
    data["y"] += 2 * data.x3 - 2 * data.x68
    use_large_search_path()
    result = exhaustive_search(data, "y", names, ["s"], method="g-prior", max_terms=2)
    assert result.n_models == 1 + 70 + comb(70, 2)
    assert result.top(1).terms.item() == ("x3", "x68")
    assert sorted(get_free_energies(result)) == sorted(list_subsets(names, largest=2))


@given(st.integers(0, 999), st.floats(-6, 6), st.floats(-1e5, 1e5))
def test_the_default_ignores_units_origin_and_order(seed, power, origin):
    data, names = simulate_grouped(seed, p=5)
    rng = np.random.default_rng(seed)
    transformed = data.sample(frac=1, random_state=rng)
    transformed[names] = (transformed[names] + 100) * 10 ** rng.uniform(-6, 6, len(names))
    transformed["y"] = (transformed.y + origin) * 10**power
    first = exhaustive_search(data, "y", names, ["s"], "heat")
    second = exhaustive_search(transformed, "y", rng.permutation(names).tolist(), ["s"], "heat")
    assert second.inclusion.to_dict() == pytest.approx(first.inclusion.to_dict(), abs=1e-8)
    restored = second.predict(transformed).upper.sort_index() / 10**power - origin
    assert list(restored) == pytest.approx(list(first.predict(data).upper), abs=1e-5)


def test_without_groups_equal_candidates_are_one_group():
    data, names = simulate_grouped()
    actual = exhaustive_search(data, "y", names, ["s"]).inclusion
    assert list(actual) == pytest.approx(
        list(exhaustive_search(data, "y", names, "s", "heat").inclusion)
    )


def is_serial_result(executor, monkeypatch):
    monkeypatch.setattr(exact, "CHUNK_SIZE", 2**15)
    data, names = simulate_grouped(heats=15, p=10)
    with ThreadPoolExecutor(1) as serial:
        expected = exhaustive_search(data, "y", names, ["s"], executor=serial)
    actual = exhaustive_search(data, "y", names, ["s"], executor=executor)
    return actual.inclusion.equals(expected.inclusion) and actual.top(50).equals(expected.top(50))


def test_threads_and_processes_give_the_serial_result(monkeypatch):
    with (
        ThreadPoolExecutor(5) as threads,
        ProcessPoolExecutor(2, get_context("spawn")) as processes,
    ):
        assert all(
            is_serial_result(executor, monkeypatch) for executor in (None, threads, processes)
        )


def test_a_dask_cluster_gives_the_serial_result(monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        assert is_serial_result(client.get_executor(), monkeypatch)


def test_interrupt_cancels_pending_chunks():
    started = []

    def run_chunk(chunk):
        started.append(chunk)
        if chunk == 0:
            raise KeyboardInterrupt
        return np.linalg.eigvalsh(np.eye(300))

    with pytest.raises(KeyboardInterrupt):
        list(map_with_progress(run_chunk, range(10_000), [1] * 10_000, None))
    assert len(started) < 300


@parametrize_methods
def test_constant_and_redundant_terms_are_excluded_and_listed(method):
    data, names = simulate_grouped()
    expected = exhaustive_search(data, "y", names, ["s"], "heat", method)
    data = data.assign(flat=np.where(data.s > 0, 0.1 + 0.2, 0.3), one=1.0, twin=2 * data.s)
    always = ["s", "one"] if method == "paper" else ["s", "one", "twin"]
    result = exhaustive_search(data, "y", ["flat", *names], always, "heat", method)
    assert set(result.set_aside) == {"flat", *always[1:]}
    pd.testing.assert_series_equal(result.inclusion, expected.inclusion)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"y": 4.0}, {}, "'y' is 4 in every row"),
        ({"x1": lambda d: d.x1.mask(d.index == 5)}, {}, "'x1' has a missing value in row 5"),
        ({"y": lambda d: d.y.mask(d.index == 2, np.inf)}, {}, "'y' has 'inf'.* row 2"),
        ({"s": "low"}, {}, "'s' has 'low'.* row 0"),
        ({"heat": lambda d: d.heat.mask(d.index == 3)}, {}, "'heat' has a missing value in row 3"),
        ({"heat": "A"}, {}, "same 'heat'"),
        ({"x0": 1}, {"candidates": ["x0"]}, "No candidate varies"),
        ({}, {"candidates": ["x0", "Mo"]}, "no column 'Mo'"),
        ({}, {"candidates": ["x0", "y"]}, "'y' is used for two"),
        ({}, {"interactions": [("x0", "Mo")]}, "parents of 'x0×Mo'"),
        ({}, {"method": "lasso"}, "must be one of"),
        ({}, {"model_prior": "flat"}, "must be one of"),
        ({}, {"exact": "no"}, "True, False or None"),
        ({}, {"node_density": 0}, "positive number"),
        ({}, {"max_terms": 0}, "at least 1"),
    ],
)
def test_bad_input_names_its_cause(change, options, message):
    data, names = simulate_grouped()
    arguments = {"candidates": names, "always": ["s"], "groups": "heat"} | options
    with pytest.raises(InputError, match=message):
        exhaustive_search(data.assign(**change), "y", **arguments)


def test_too_many_subsets_raise_with_count_and_max_terms():
    data, names = simulate_grouped(p=40)
    with pytest.raises(InputError, match=r"1,099,511,627,776 models.*max_terms.* 11 or less"):
        exhaustive_search(data, "y", names, exact=True)
