"""The contract that every form in MODEL_FORMS meets."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from analysis import fit_life
from analysis.creep.models.registry import MODEL_FORMS
from analysis.experiments.scenarios import compute_true_log_life

CANDIDATES = ["Mo", "Cr"]
TEMPERATURE, STRESS = np.meshgrid(np.linspace(800, 950, 4), np.geomspace(60, 260, 6))
GRID = pd.DataFrame({"temperature_k": TEMPERATURE.ravel(), "stress_mpa": STRESS.ravel()})


@pytest.fixture(scope="module", params=MODEL_FORMS)
def fitted(request, study):
    """A model of each form, with options that are not the defaults, whose executor is closed."""
    with ThreadPoolExecutor(1) as executor:
        return fit_life(
            study, CANDIDATES, form=request.param, degree=2.0, max_terms=1, executor=executor
        )


def test_quantiles_are_ordered(fitted):
    quantiles = fitted.predict_quantiles(GRID, a=0.01, b=0.05, c=0.5, d=0.95, e=0.99)
    assert (np.diff(quantiles[list("abcde")]) > 0).all()


def test_life_decreases_with_stress_and_temperature(fitted):
    life = fitted.log_life(GRID)
    for column in "mean", "lower":
        values = life[column].to_numpy().reshape(STRESS.shape)
        assert (np.diff(values, axis=0) < 0).all() and (np.diff(values, axis=1) < 0).all()


def test_interval_contains_the_true_life(fitted):
    life = fitted.log_life(pd.DataFrame([{"temperature_k": 873.15, "stress_mpa": 150}])).iloc[0]
    assert life.lower < compute_true_log_life(150, 873.15) < life.upper


def test_refit_equals_a_fit_with_the_same_form_and_options(fitted, study):
    form = next(name for name, cls in MODEL_FORMS.items() if cls is type(fitted))
    actual = fitted.refit(study[8:])
    expected = fit_life(study[8:], CANDIDATES, form=form, degree=2, max_terms=1)
    assert actual.options == expected.options and len(actual.table) == len(study) - 8
    assert actual.log_life(GRID).to_numpy() == pytest.approx(expected.log_life(GRID), abs=0.02)


def test_pickled_model_predicts_the_same(fitted):
    unused = pickle.loads(pickle.dumps(fitted.refit(fitted.table)))
    assert unused.curve.constant == pytest.approx(fitted.curve.constant, abs=0.1)
    expected = fitted.log_life(GRID)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fitted)).log_life(GRID), expected)


def test_repr_names_the_form_and_the_data(fitted):
    assert repr(fitted).startswith(f"<{type(fitted).__name__}: tests=96, heats=12, method=")


@pytest.mark.parametrize("form", MODEL_FORMS)
def test_heat_labels_match_whatever_their_type(study, form):
    model = fit_life(study.assign(heat=study.heat.factorize()[0] + 1), ["Mo"], form=form)
    rows = GRID[:2].assign(stress_mpa=150, temperature_k=873.15)
    expected = model.log_life(rows.assign(heat=["1", None]))
    assert abs(expected["mean"].diff().iloc[1]) > 0.01
    for labels in [1, None], [1.0, np.nan], pd.Categorical([1, None]):
        pd.testing.assert_frame_equal(model.log_life(rows.assign(heat=labels)), expected)
