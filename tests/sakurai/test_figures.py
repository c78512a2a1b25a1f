import pandas as pd

from analysis.plots import style
from analysis.plots.selection import plot_inclusion
from analysis.sakurai import evidence_figures, explorer, heat_figures, validation_figures
from analysis.sakurai.correlation import fit_heat_lines


def test_fig_1_plots_used_and_all_tests_and_escapes_heat_names(data):
    names = {"CAA": "=A1", "CAB": r"$\x_$", "CAC": "_c"}
    table = data.all_tests.replace({"heat": names})
    figure = heat_figures.plot_stress_against_lmp(
        table, fit_heat_lines(table[table.stress_mpa <= 150]), 150
    )
    assert style.save_figure(figure, "fig", "simulated").startswith(b"\x89PNG")
    assert len(figure.legends[0].texts) == 9
    counts = [
        sum(len(line.get_xdata()) for line in ax.lines if line.get_linestyle() == "None")
        for ax in figure.axes
    ]
    assert counts == [80, 210]


def test_fig_4_colours_bins_by_fraction_of_models_with_candidate():
    scores = pd.DataFrame(
        {
            "terms": [("Mo",), ("Mo", "Cr"), ("Mo", "N"), ("Mo", "C"), ("Cr",)],
            "cve": [1e4] * 4 + [1e5],
            "free_energy": [500] * 4 + [600],
        }
    )
    axes = validation_figures.plot_cve_by_candidate(scores, ["Mo", "Cr"]).axes[:2]
    assert [ax.collections[0].get_array().tolist() for ax in axes] == [[1, 0], [0.25, 1]]


def test_fig_5_aligns_published_probabilities_by_model_not_rank(data):
    result = data.run_search()
    [upper_axis] = evidence_figures.plot_top_models(result, show_published=True).axes[0].child_axes
    labels = [label.get_text() for label in upper_axis.get_xticklabels()]
    actual = dict(zip(result.top(15).terms, labels, strict=True))
    assert (actual["Mo",], actual["Cr", "Mo"], actual["Mn", "Mo"]) == ("79.76%", "14.66%", "<2%")
    assert not evidence_figures.plot_top_models(result).axes[0].child_axes


@style.use_style()
def test_explorer_titles_fit_in_figure_at_narrowest_prior():
    figure = explorer.plot_settings(explorer.ExplorerSettings(prior_sd=0.01))
    figure.draw_without_rendering()
    boxes = [ax.title.get_window_extent() for ax in figure.axes]
    edges = [0, *(x for box in boxes for x in box.intervalx), figure.bbox.width]
    assert edges == sorted(edges)


def test_plot_inclusion_aligns_priors_and_uses_display_names():
    inclusion = pd.Series({"Mo": 0.9, "tempering_k": 0.1})
    prior = pd.Series({"tempering_k": 0.25, "Mo": 0.5})
    axes = plot_inclusion({"paper": inclusion}, prior).axes[0]
    *bars, line = axes.patches
    assert [bar.get_height() for bar in bars] == [0.9, 0.1]
    assert line.get_data().values.tolist() == [0.5, 0.25]
    assert [text.get_text() for text in axes.get_xticklabels()] == ["Mo", "tempering temperature"]
