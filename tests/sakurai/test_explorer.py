import numpy as np
import pytest
from scipy import stats

from analysis.sakurai.evidence import build_design_matrix
from analysis.sakurai.explorer import (
    BASE_PRIOR_SD,
    ExplorerSettings,
    build_explorer,
    run_simulated_search,
)


def test_posterior_odds_equal_ratio_of_normal_densities():
    tests, models, _ = run_simulated_search(ExplorerSettings(noise_sd=400, prior_sd=200))
    x = build_design_matrix(tests, ["Mo"]) * [BASE_PRIOR_SD, BASE_PRIOR_SD, 200]
    none, mo = (
        stats.multivariate_normal.logpdf(tests.lmp, cov=z @ z.T + 400**2 * np.eye(80))
        for z in (x[:, :2], x)
    )
    assert np.log(models["Mo"] / models["none"]) == pytest.approx(mo - none, abs=1e-6)


def test_simulated_search_matches_experiments_of_notebook_04():
    assert run_simulated_search(ExplorerSettings(element="Al"))[1].index[0] == "Al"
    assert run_simulated_search(ExplorerSettings(n_heats=3))[2][
        ["C", "Cu"]
    ].tolist() == pytest.approx([0.5, 0.5])
    assert run_simulated_search(ExplorerSettings(prior_sd=0.01))[2].tolist() == pytest.approx(
        [0.5] * 10, abs=0.001
    )
    best_models = [
        run_simulated_search(ExplorerSettings(noise_sd=700, prior_sd=sd))[1].index[0]
        for sd in (300, 1e6)
    ]
    assert "Mo" in best_models[0]
    assert best_models[1] == "none"


def test_slider_redraws_image_and_reset_restores_defaults():
    controls, image = build_explorer().children
    noise, _, heats, *_, button = controls.children
    before = bytes(image.value)
    heats.value, noise.children[0].value = 4, 1000
    assert bytes(image.value).startswith(b"\x89PNG")
    assert bytes(image.value) != before
    assert noise.children[1].value == "1,000"
    button.click()
    assert (heats.value, noise.children[1].value, bytes(image.value)) == (9, "90", before)


def test_readout_parses_displayed_format_and_ignores_invalid_text():
    slider, box = build_explorer().children[0].children[1].children
    for typed, value, displayed in [
        ("20,000", 2e4, "20,000"),
        ("0,500", 2e4, "20,000"),
        ("wide", 2e4, "20,000"),
        ("1e9", 1e7, "10,000,000"),
    ]:
        box.value = typed
        assert (slider.value, box.value) == (value, displayed)
