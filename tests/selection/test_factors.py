"""Text columns as candidates, against direct calculations on their indicator columns."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from reference import (
    build_matrix,
    compute_g_prior_energy,
    compute_inclusion,
    compute_paper_energy,
    fit_dense_hierarchical,
    get_free_energies,
    list_subsets,
    simulate_grouped,
)

from analysis import exhaustive_search
from analysis.errors import InputError
from analysis.selection.cross_validation import cross_validate
from analysis.selection.engines import exact
from analysis.selection.evidence import METHODS

NAMES = ["x0", "form", "x1", "zone", "state"]


@pytest.fixture(scope="module")
def data():
    """`form` is constant within a heat; `zone` and `state` vary within it."""
    table, _ = simulate_grouped(5, heats=12, tests=3, p=2)
    rng = np.random.default_rng(0)
    table["form"] = np.array(["bar", "plate", "tube", "pipe"])[table.heat % 4]
    table["zone"] = rng.choice(["base", "weld", "HAZ"], len(table), p=[0.5, 0.25, 0.25])
    table["state"] = rng.choice(["as received", "reannealed"], len(table))
    return table.assign(y=table.y - 1.0 * (table.zone == "weld"))


def build_blocks(data, names):
    """Return an orthogonal basis of each candidate's centred columns, with unit variance."""
    blocks = [np.empty((len(data), 0))]
    for name in names:
        values = pd.get_dummies(data[[name]], drop_first=True).to_numpy(float)
        blocks.append(np.linalg.qr(values - values.mean(axis=0))[0] * np.sqrt(len(data)))
    return np.hstack(blocks)


@pytest.mark.parametrize("max_terms", [None, 1, 2, 3])
@pytest.mark.parametrize("method", ["g-prior", "paper"])
def test_factor_is_one_candidate(data, monkeypatch, method, max_terms):
    monkeypatch.setattr(exact, "CHUNK_SIZE", 8 if max_terms == 3 else 2**22)
    fixed, y = build_matrix(data, ["s"]), data.y.to_numpy()
    expected = {
        terms: compute_paper_energy(np.hstack([fixed, build_blocks(data, terms)]), y)
        if method == "paper"
        else compute_g_prior_energy(fixed, build_blocks(data, terms), y)
        for terms in list_subsets(NAMES, method == "paper", max_terms)
    }
    result = exhaustive_search(data, "y", NAMES, "s", None, method, max_terms)
    assert result.n_models == len(expected)
    assert get_free_energies(result) == pytest.approx(expected, abs=1e-6)
    assert list(result.inclusion) == pytest.approx(compute_inclusion(expected, NAMES), abs=1e-6)


def test_hierarchical_evidence_of_factors_equals_dense_calculation(data):
    actual = get_free_energies(exhaustive_search(data, "y", NAMES, "s", "heat"))
    fixed, y, heat = build_matrix(data, ["s"]), data.y.to_numpy(), data.heat.to_numpy()
    null, *expected = (
        fit_dense_hierarchical(fixed, build_blocks(data, terms), y, heat)[0]
        for terms in [(), ("form",), ("x0", "zone")]
    )
    differences = [actual[terms] - actual[()] for terms in [("form",), ("x0", "zone")]]
    assert differences == pytest.approx(np.array(expected) - null, abs=1e-3)


def test_mixture_of_g_priors_counts_every_indicator(data):
    encoded = data.join(pd.get_dummies(data.zone, dtype=float))
    actual = exhaustive_search(data, "y", ["zone", "x0"], "s", method="jzs")
    expected = exhaustive_search(encoded, "y", ["weld", "HAZ", "x0"], "s", method="jzs")
    assert get_free_energies(actual)["zone", "x0"] == pytest.approx(
        get_free_energies(expected)["weld", "HAZ", "x0"]
    )
    pd.testing.assert_frame_equal(
        actual.model(["zone"]).predict(data), expected.model(["weld", "HAZ"]).predict(encoded)
    )


@pytest.mark.parametrize("method", ["hierarchical", "hyper-g"])
def test_sampler_matches_enumeration_with_factors(data, method):
    expected, actual = (
        exhaustive_search(data, "y", NAMES, "s", "heat", method, exact=e) for e in (True, False)
    )
    assert list(actual.inclusion) == pytest.approx(list(expected.inclusion), abs=0.015)
    assert list(actual.top(3).terms) == list(expected.top(3).terms)


def test_coefficients_are_differences_from_reference_level(data):
    result = exhaustive_search(data, "y", NAMES, "s", method="g-prior")
    assert result.levels["zone"][0] == "base"
    actual = result.model(["zone"]).coefficients.original[["zone[weld]", "zone[HAZ]"]]
    fit = smf.ols("y ~ s + C(zone, Treatment('base'))", data).fit().params
    expected = [fit.filter(like=f"T.{level}").item() for level in ("weld", "HAZ")]
    assert list(actual) == pytest.approx(np.array(expected) * len(data) / (len(data) + 1))


@pytest.mark.parametrize("method", METHODS)
def test_original_coefficients_reproduce_predictions(data, method):
    result = exhaustive_search(data, "y", NAMES, "s", "heat", method, interactions=[("x0", "s")])
    raw = data.assign(intercept=1, **{"x0×s": data.x0 * data.s})
    for name, levels in result.levels.items():
        raw = raw.assign(**{f"{name}[{level}]": 1.0 * (data[name] == level) for level in levels})
    original = result.coefficients.original
    expected = result.predict(data.drop(columns="heat"))["mean"]
    assert list(raw[original.index] @ original) == pytest.approx(list(expected))


def test_cross_validation_handles_level_absent_from_training(data):
    errors = cross_validate(data, "y", ["form", "zone"], data.form, "s").set_index("terms").cve
    assert list(errors.index) == [("form",), ("zone",), ("form", "zone")]
    assert np.isfinite(errors).all()


def test_constant_factor_is_excluded_and_categorical_numbers_are_levels(data):
    table = data.assign(maker="A", furnace=(data.heat % 3).astype("category"))
    result = exhaustive_search(table, "y", ["maker", "furnace"], "s", "heat")
    assert result.set_aside == ("maker",)
    assert sorted(result.levels["furnace"]) == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"zone": lambda d: d.zone.mask(d.index == 4)}, {}, "'zone' has a missing value in row 4"),
        ({"zone": lambda d: "Z" + d.index.astype(str)}, {}, "levels; a text candidate may have"),
        ({"x0": lambda d: d.x0.astype(str).mask(d.index == 2, "n/a")}, {}, "'n/a', not a finite"),
        ({"x0": lambda d: "0," + d.heat.astype(str)}, {}, "'0,0', not a finite number"),
        ({}, {"interactions": [("x0", "zone")]}, "'zone' is text"),
    ],
)
def test_invalid_factor_raises_input_error(data, change, options, message):
    with pytest.raises(InputError, match=message):
        exhaustive_search(data.assign(**change), "y", NAMES, **options)


def test_unknown_level_in_prediction_raises_input_error(data):
    with pytest.raises(InputError, match="unknown level 'Weld' in row 0"):
        exhaustive_search(data, "y", NAMES).predict(data.assign(zone="Weld"))
