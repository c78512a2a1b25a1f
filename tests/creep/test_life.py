"""The life model against simulations with known parameters."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import fit_life, read_creep_table
from analysis.creep.datasets import load
from analysis.creep.effects import effects
from analysis.creep.forecast import forecast
from analysis.creep.larson_miller import with_lmp
from analysis.errors import InputError
from analysis.experiments.scenarios import (
    CONSTANT,
    GRADE,
    MO_EFFECT,
    censor_at,
    compute_true_log_life,
    insert_typo,
    simulate_stress_interaction,
    simulate_table,
)

MEAN_MO = GRADE["Mo"][0]


def predict_strength(model, **row):
    return forecast(model, pd.DataFrame([{"temperature_k": 873.15, **row}])).strength_mpa.item()


def test_curve_recovers_the_true_constant(model):
    assert model.curve.constant == pytest.approx(CONSTANT, abs=3 * model.curve.constant_sd)
    assert model.curve.constant_sd < 1


def test_constant_matches_pycreep_lot_centred_fit(oracle):
    table = oracle("pycreep_quadratic.csv")
    table.columns = ["heat", "temperature_k", "stress_mpa", "rupture_h"]
    curve = fit_life(table.assign(temperature_k=table.temperature_k + 273.15), degree=2).curve
    fits = oracle("pycreep_quadratic_fit.csv").set_index(["analysis", "quantity"]).value
    assert curve.constant == pytest.approx(fits["LotCenteredAnalysis", "C_avg"], abs=0.05)


@pytest.mark.parametrize("degree", [None, 1, 2])
def test_mean_curve_has_the_fixed_constant_and_degree(study, degree):
    model = fit_life(study, [], constant=25, degree=degree)
    assert (model.curve.constant, model.curve.constant_sd) == (25, None)
    stress, curves = np.geomspace(80, 230, 7), model.curves
    x = np.log10(stress) - curves.spec.basis.median_log_stress
    hot, cold = (
        t * (curves.posterior_mean.evaluate_mean_curve(x, np.full(7, median_k / t)) + 25)
        for t, median_k in [(920, 873.15), (830, 873.15)]
    )
    assert list(hot) == pytest.approx(list(cold), abs=1)
    if degree:
        line = np.polynomial.Polynomial.fit(np.log10(stress), hot, degree)
        assert list(hot) == pytest.approx(line(np.log10(stress)), abs=1)


@pytest.mark.parametrize("options", [{}, {"constant": 30}, {"method": "g-prior"}])
def test_effects_recover_the_true_shift(options):
    table = simulate_table(np.random.default_rng(1), heats=60)
    mo = (
        effects(fit_life(table, **options)).query("effect == 'shift' and candidate == 'Mo'").iloc[0]
    )
    assert np.log10(mo.factor) / mo.step == pytest.approx(MO_EFFECT, rel=0.12)
    assert mo.lower < mo.factor < mo.upper


def test_effects_and_predictions_recover_the_true_tilt():
    model = fit_life(simulate_stress_interaction(np.random.default_rng(2)))
    mo = effects(model).query("effect == 'tilt'").iloc[0]
    assert mo.candidate == "Mo"
    assert np.log10(mo.factor) / mo.step == pytest.approx(2 * MO_EFFECT, rel=0.25)
    rows = pd.DataFrame({"temperature_k": [923.15, 823.15], "stress_mpa": [70, 240]})
    high_mo, low_mo = (model.log_life(rows.assign(Mo=MEAN_MO + d))["mean"] for d in (0.05, -0.05))
    assert list(high_mo - low_mo) == pytest.approx([0.5, -0.5], abs=0.2)


def test_intervals_have_nominal_coverage_on_new_heats():
    inside = []
    for seed in range(12):
        table = simulate_table(np.random.default_rng(seed), heats=40)
        train, new = table[:160], table[160:]
        result = fit_life(train, ["Mo", "Cr"]).log_life(new)
        inside.append(np.log10(new.rupture_h).between(result.lower, result.upper).mean())
    assert 0.87 < np.mean(inside) < 0.98


def test_censoring_half_the_tests_does_not_bias_an_effect():
    ratios = []
    for seed in range(6):
        table = simulate_table(np.random.default_rng(seed))
        stopped = censor_at(table, table.rupture_h.median())
        full, half = (fit_life(t, ["Mo"]).search.model(["Mo"]).mean.Mo for t in (table, stopped))
        ratios.append(half / full)
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)


def test_fully_censored_heat_is_predicted_above_its_run_outs(study):
    unbroken = study.assign(rupture_h=study.rupture_h.where(study.heat != "H01", np.inf))
    stopped = censor_at(unbroken, 1e9).assign(stopped_h=2 * study.rupture_h)
    model = fit_life(stopped.assign(stopped_h=stopped.stopped_h.where(study.heat == "H01")), [])
    rows = study[study.heat == "H01"]
    assert (model.log_life(rows)["mean"] - np.log10(2 * rows.rupture_h)).mean() > 0
    assert len(with_lmp(model.table)) == len(study) - 8


def test_interval_covers_the_unknown_constant_with_one_temperature():
    row = pd.DataFrame([{"temperature_k": 923.15, "stress_mpa": 120.0, "Mo": MEAN_MO}])
    for seed in range(4):
        table = simulate_table(np.random.default_rng(seed), programme={600: (100, 120, 150, 180)})
        model = fit_life(table, ["Mo"])
        result = model.log_life(row).iloc[0]
        assert result.lower < compute_true_log_life(120, 923.15) < result.upper
    assert "prior" in model.curve.notes[0]


@pytest.mark.parametrize("seed", range(10))
def test_mistyped_test_is_an_outlier_with_little_influence(study, model, seed):
    table, row = insert_typo(study, np.random.default_rng(seed))
    with_typo = fit_life(table)
    assert list(with_typo.odd_tests.index) == [row]
    assert predict_strength(with_typo) == pytest.approx(predict_strength(model), rel=0.05)


def test_early_failure_of_the_longest_test_keeps_its_weight(study, model):
    late = (study.stress_mpa == 70) & (study.heat == "H01")
    slower = pd.concat(
        [study, study[late].assign(stress_mpa=48.0, rupture_h=study.rupture_h[late] * 1.1)],
        ignore_index=True,
    )
    result = fit_life(slower)
    expected = model.log_life(slower.tail(1))["mean"].item()
    assert expected - np.log10(slower.rupture_h.iloc[-1]) > 0.6
    assert result.odd_tests.empty
    assert result.log_life(slower.tail(1))["mean"].item() < expected - 0.2


@given(
    seed=st.integers(0, 10**6),
    heats=st.integers(1, 6),
    fraction=st.floats(0.4, 1),
    noise=st.sampled_from([0, 0.3, 1.5]),
    degree=st.sampled_from([None, None, 2]),
)
def test_median_life_decreases_with_stress_and_temperature(seed, heats, fraction, noise, degree):
    rng = np.random.default_rng(seed)
    table = simulate_table(rng, heats=heats).sample(frac=fraction, random_state=rng)
    table["rupture_h"] *= 10 ** rng.normal(0, noise, len(table))
    model = fit_life(table, [] if seed % 2 else ["Mo"], degree=degree)
    temperature, stress = np.meshgrid(np.linspace(600, 1150, 14), np.geomspace(2, 1500, 25))
    grid = pd.DataFrame({"temperature_k": temperature.ravel(), "stress_mpa": stress.ravel()})
    material = {"heat": table.heat.iloc[0]} if seed % 3 else {"Mo": rng.uniform(0.5, 1.5)}
    life = model.predict_quantiles(grid.assign(**material))["mean"].to_numpy().reshape(25, 14)
    assert (np.diff(life, axis=0) < 0).all()
    assert (np.diff(life, axis=1) < 0).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t[t.heat == "H01"],
        lambda t: t[t.heat.isin(["H01", "H02"])],
        lambda t: t.drop(columns=list(GRADE)),
        lambda t: t.drop(columns=["heat", *GRADE]),
    ],
    ids=["one heat", "two heats", "no compositions", "nothing but tests"],
)
@pytest.mark.parametrize("method", ["hierarchical", "paper"])
def test_fit_without_a_search_gives_a_curve(study, change, method):
    model = fit_life(change(study), method=method, constant=30, degree=2)
    assert model.search is None and model.tilt is None and model.no_search
    assert compute_true_log_life(predict_strength(model, rupture_h=5e3), 873.15) == pytest.approx(
        3.7, abs=0.4
    )


def test_new_heat_has_prior_variance_with_one_tested_heat(study):
    model = fit_life(study[study.heat == "H01"])
    rows = pd.DataFrame({"heat": ["H01", None], "temperature_k": 873.15, "stress_mpa": 150})
    tested, new = model.log_life(rows).sd
    assert tested < 0.15 < 0.25 < new < 0.5


def test_each_composition_is_a_heat_without_a_heat_column(study, model):
    result = fit_life(study.drop(columns="heat")).search.inclusion
    assert list(result) == pytest.approx(list(model.search.inclusion))


def test_fit_is_invariant_to_dtypes_and_index(study, model):
    hours = pd.to_timedelta(study.rupture_h, unit="h")
    converted = study.convert_dtypes().assign(rupture_h=hours).set_axis([7] * len(study))
    assert list(fit_life(converted).search.inclusion) == pytest.approx(list(model.search.inclusion))
    assert list(forecast(model, converted[:3]).index) == [7, 7, 7]


def test_large_table_recovers_the_true_variances():
    table = simulate_table(np.random.default_rng(5), heats=700)
    model = fit_life(table, ["Mo", "Cr"])
    row = pd.DataFrame([{"temperature_k": 873.15, "stress_mpa": 150.0, "Mo": MEAN_MO + 0.05}])
    result = model.log_life(row).iloc[0]
    assert result["mean"] == pytest.approx(compute_true_log_life(150, 873.15) + 0.25, abs=0.03)
    assert result.sd == pytest.approx(np.hypot(0.08, 0.1), rel=0.15)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(rupture_h=1000), {}, "Every rupture has a life of 1000 h"),
        (lambda t: t[:2], {}, "at least 3 ruptures"),
        (lambda t: censor_at(t, 1), {}, "there are 0"),
        (lambda t: t.assign(rupture_h=t.rupture_h.mask(t.index == 4, 0)), {}, "rupture_h.*row 4"),
        (lambda t: t.assign(Mo=t.Mo.mask(t.index == 4)), {"candidates": ["Mo"]}, "'Mo'.*row 4"),
        (lambda t: t.drop(columns="stress_mpa"), {}, "no column 'stress_mpa'"),
        (lambda t: t, {"candidates": ["Mo", "rupture_h"]}, "cannot be a candidate"),
        (lambda t: t, {"candidates": ["Mo"], "interactions": [("Mo", "C")]}, "Both parents"),
        (lambda t: t, {"degree": 7}, "1 to 3"),
        (lambda t: t, {"constant": float("nan")}, "between 0 and 100"),
        (lambda t: t, {"method": "unknown"}, "method must be one of"),
        (lambda t: t, {"form": "unknown"}, "form must be one of"),
        (lambda t: t, {"candidates": [], "constnat": 20}, "Unknown option 'constnat'"),
        (lambda t: t, {"groups": "heat"}, "Unknown option 'groups'"),
        (lambda t: t, {"candidates": [], "max_terms": 2}, "max_terms has no effect"),
        (lambda t: t[:8], {"model_prior": "flat"}, "model_prior must be one of"),
        (lambda t: t, {"method": "jzs", "node_density": 2}, "node_density has no effect"),
        (lambda t: t, {"degree": 1.5}, "degree=1.5"),
        (lambda t: t, {"degree": True}, "degree=True"),
        (lambda t: t, {"constant": "20"}, "constant='20'"),
        (lambda t: t, {"interactions": ["Mo", "C"]}, "list of pairs"),
        (lambda t: t, {"candidates": [f"x{i}" for i in range(201)]}, "limit of 200"),
    ],
)
def test_fit_life_rejects_invalid_input(study, change, options, message):
    with pytest.raises(InputError, match=message):
        fit_life(change(study), **options)


@pytest.mark.parametrize("name", ["clean.csv", "run-outs.csv"])
def test_paper_method_matches_reference_inclusion(inputs, name):
    inclusion = fit_life(read_creep_table(inputs / name), method="paper").search.inclusion
    assert list(inclusion[["Mo", "Cr", "N"]]) == pytest.approx(
        [0.999996, 0.010778, 0.007841], abs=1e-6
    )


def test_search_recovers_the_active_elements_of_simulated_p92():
    inclusion = fit_life(load("p92-simulated").table, max_terms=4).search.inclusion
    assert set(inclusion.index[inclusion > 0.95]) == {"W", "B", "Al"}
