from dataclasses import replace

import numpy as np
import pytest

from analysis.errors import InputError
from analysis.sakurai.evidence import fit_terms
from analysis.sakurai.held_out import predict_held_out
from analysis.sakurai.low_stress import compute_max_terms, load_low_stress, select_low_stress


@pytest.mark.parametrize(("p", "max_terms"), [(3, None), (11, None), (12, 5), (20, 3), (40, 2)])
def test_compute_max_terms_returns_largest_size_within_model_limit(data, p, max_terms):
    assert compute_max_terms(p) == max_terms
    assert ("at most" in replace(data, max_terms=max_terms).describe_data()) == bool(max_terms)


def test_make_claim_verdict_depends_on_data_kind_and_settings(data):
    user_supplied = replace(
        data, dataset=replace(data.dataset, name="7B.csv", kind="user-supplied")
    )
    assert data.make_claim("", "", "", agrees=True).verdict == "agrees, but circular"
    assert [user_supplied.make_claim("", "", "", agrees).verdict for agrees in (True, False)] == [
        "agrees",
        "differs",
    ]
    assert "circular" in data.describe_data()
    assert "circular" not in user_supplied.describe_data()
    for other in (
        replace(user_supplied, constant=25),
        replace(
            user_supplied,
            all_tests=user_supplied.all_tests.assign(Mo=user_supplied.all_tests.Mo + 1),
        ),
        replace(
            user_supplied, all_tests=user_supplied.all_tests.drop(columns="Mo"), candidates=["Cr"]
        ),
    ):
        assert other.make_claim("", "", "", agrees=True).verdict.startswith("no test")


@pytest.mark.parametrize(("max_stress", "constant"), [(150, 20), (149, 20), (150, 25), (80, 20)])
def test_choose_condition_returns_arguments_for_paper_heats(data, max_stress, constant):
    assert select_low_stress(data.dataset, max_stress, constant).choose_condition(723, 137) == (
        723,
        137,
    )


def test_choose_condition_returns_tested_condition_for_other_heats(data):
    table = data.tests.assign(Mo=1, temperature_k=[823, 873] * 40, stress_mpa=[120, 60] * 40)
    other = select_low_stress(replace(data.dataset, table=table), 150, 20)
    assert other.choose_condition(773, 100) in {(823, 120), (873, 60)}


@pytest.mark.parametrize(("max_stress", "message"), [(10, "0 of the heats"), (70, "one stress")])
def test_load_low_stress_rejects_too_low_max_stress(max_stress, message):
    with pytest.raises(InputError, match=message):
        load_low_stress("stb410-simulated", max_stress, 20)


def test_select_low_stress_excludes_and_reports_run_outs(data):
    table = data.dataset.table
    is_censored = table.rupture_h > 20_000
    table = table.assign(
        rupture_h=table.rupture_h.mask(is_censored), stopped_h=np.where(is_censored, 2e4, np.nan)
    )
    selection = select_low_stress(replace(data.dataset, table=table), 150, 20)
    assert selection.tests.lmp.tolist() == data.tests.query("rupture_h <= 20_000").lmp.tolist()
    assert f"leave out the table's {is_censored.sum()}." in selection.describe_data()
    assert "leave out" not in data.describe_data()


def test_covariates_are_in_every_model_and_are_not_candidates(data):
    selection = select_low_stress(data.dataset, 150, 20, covariates=["Mo"])
    assert "Mo" not in selection.candidates
    best = selection.run_search(max_terms=1).top(1).iloc[0]
    terms = ["Mo", *best.terms]
    assert best.free_energy == pytest.approx(fit_terms(data.tests, terms).free_energy)

    tests = data.tests.assign(fold=np.arange(80) % 4)
    scores = replace(selection, candidates=list(best.terms)).cross_validate(tests.fold)
    errors = tests.lmp - predict_held_out(tests, terms, "fold")["mean"]
    assert scores.cve.item() == pytest.approx(np.mean(errors**2), rel=1e-3)


def test_only_default_candidates_have_model_size_limit(data):
    rng = np.random.default_rng(0)
    contents = {name: data.dataset.table.Mo * rng.uniform(1, 2) for name in ("Nb", "V")}
    dataset = replace(data.dataset, table=data.dataset.table.assign(**contents))
    default = select_low_stress(dataset, 150, 20)
    assert default.max_terms == 5
    assert select_low_stress(dataset, 150, 20, default.candidates).max_terms is None
