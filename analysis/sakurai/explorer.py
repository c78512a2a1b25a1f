"""An interactive simulated study, with controls for the noise, the heats and the prior."""

import re
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from scipy.special import softmax

from analysis.creep.larson_miller import with_lmp
from analysis.plots import style
from analysis.sakurai.evidence import build_design_matrix, compute_statistics, fit_ridge
from analysis.sakurai.evidence_figures import plot_explorer_panels
from analysis.sakurai.published import load_compositions
from analysis.sakurai.simulate import simulate_study

BASE_PRIOR_SD = 1e4  # of the intercept and the stress slope in K, near the optimum of Eq. 8
NUMBER_PATTERN = re.compile(r"(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?(e[-+]?\d+)?|\.\d+")


@dataclass(frozen=True)
class ExplorerSettings:
    """The values of the controls, with SDs in K. `seed` fixes the draws across other settings."""

    noise_sd: float = 90
    n_heats: int = 9
    prior_sd: float = BASE_PRIOR_SD
    element: str = "Mo"
    seed: int = 0


def run_simulated_search(settings: ExplorerSettings) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """Simulate the first heats of Table 1, and score every model, including the null model.

    Both precisions are fixed by `settings`. Columns keep the scale of all nine heats, so that
    `prior_sd` has the same meaning for any `n_heats`.

    Returns
    -------
    tuple
        The tests, the model probabilities in descending order, and the inclusion probabilities.
    """
    compositions = load_compositions()
    elements, rng = compositions.columns, np.random.default_rng(settings.seed)
    tests = with_lmp(simulate_study(rng, settings.element, settings.noise_sd))
    row_mask = tests.heat.isin(compositions.index[: settings.n_heats]).to_numpy()
    x = build_design_matrix(tests, list(elements))[row_mask]
    x[:, 1:] -= x[:, 1:].mean(axis=0)
    # Scaling a column scales the prior SD of its coefficient, and a scale of 0 omits the term.
    masks = np.array(list(product([False, True], repeat=len(elements))))
    scales = np.column_stack([np.ones((len(masks), 2)), masks * settings.prior_sd / BASE_PRIOR_SD])
    statistics = compute_statistics(x * scales[:, None, :], tests.lmp.to_numpy()[row_mask])
    fits = fit_ridge(statistics, settings.noise_sd**-2.0, BASE_PRIOR_SD**-2)
    probability = softmax(-fits.free_energy)
    names = elements.to_numpy()
    models = pd.Series(probability, [" + ".join(names[mask]) or "none" for mask in masks])
    inclusion = pd.Series(probability @ masks, elements)
    return tests[row_mask], models.sort_values(ascending=False, kind="stable"), inclusion


def _format_value(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def plot_settings(settings: ExplorerSettings) -> Figure:
    """Return the explorer's figure for `settings`."""
    title = (
        f"{settings.element} active, noise SD {_format_value(settings.noise_sd)} K, "
        f"{settings.n_heats} heats, prior SD {_format_value(settings.prior_sd)} K"
    )
    return plot_explorer_panels(*run_simulated_search(settings), settings.element, title)


def _add_readout(slider: widgets.FloatLogSlider) -> widgets.HBox:
    """Return `slider` with a linked text box; the built-in readout parses "1,000" as 1."""
    layout = {"width": "7em"}
    box = widgets.Text(_format_value(slider.value), continuous_update=False, layout=layout)

    def update_box(_change: object = None) -> None:
        box.value = _format_value(slider.value)

    def update_slider(_change: object) -> None:
        text = box.value.strip()
        if box.value != _format_value(slider.value) and NUMBER_PATTERN.fullmatch(text):
            slider.value = float(text.replace(",", ""))
        update_box()

    slider.observe(update_box, "value")
    box.observe(update_slider, "value")
    return widgets.HBox([slider, box])


def build_explorer() -> widgets.VBox:
    """Return a control for each field of `ExplorerSettings`, a reset button and a linked image."""
    defaults = current = ExplorerSettings()
    elements, heat_count = list(load_compositions()), len(load_compositions())
    on_release = {"continuous_update": False}
    log_options = {"readout": False, "step": 0.05, **on_release}
    controls = {
        "noise_sd": widgets.FloatLogSlider(defaults.noise_sd, min=1, max=3.5, **log_options),
        "prior_sd": widgets.FloatLogSlider(defaults.prior_sd, min=-2, max=7, **log_options),
        "n_heats": widgets.IntSlider(defaults.n_heats, min=2, max=heat_count, **on_release),
        "element": widgets.Dropdown(value=defaults.element, options=elements),
        "seed": widgets.BoundedIntText(defaults.seed, max=999),
    }
    labels = "Noise SD (K)", "Prior SD (K)", "Heats", "Active element", "Seed"
    image = widgets.Image(format="png", layout={"max_width": "100%"})
    button = widgets.Button(description="Reset")

    def render_image(settings: ExplorerSettings) -> None:
        nonlocal current
        current = settings
        with style.use_style():
            image.value = style.save_figure(plot_settings(settings), "explorer", "simulated")

    def handle_change(change: dict[str, Any]) -> None:
        name = next(name for name, control in controls.items() if control is change["owner"])
        if (settings := replace(current, **{name: change["new"]})) != current:
            render_image(settings)

    def reset_controls(_button: object = None) -> None:
        render_image(defaults)
        for name, control in controls.items():
            control.value = getattr(defaults, name)

    for control, label in zip(controls.values(), labels, strict=True):
        control.description, control.style.description_width = label, "initial"
        control.observe(handle_change, "value")
    button.on_click(reset_controls)
    reset_controls()
    row = [_add_readout(c) if name.endswith("_sd") else c for name, c in controls.items()]
    return widgets.VBox([widgets.Box([*row, button], layout={"flex_flow": "wrap"}), image])


def show_explorer() -> None:
    """Display the explorer, with fallback text for viewers without a kernel."""
    fallback = {"text/plain": "Run this notebook in JupyterLab to get the sliders."}
    display(build_explorer()._repr_mimebundle_() | fallback, raw=True)
