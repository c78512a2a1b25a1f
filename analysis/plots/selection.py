"""Figures of a search result."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.plots.style import (
    BLACK,
    DIVERGING,
    GREY,
    METHOD_COLOURS,
    PALETTE,
    create_figure,
    escape_label,
)
from analysis.schema import get_display_name
from analysis.selection.search import SearchResult


def _format_labels(candidates: Iterable[str]) -> list[str]:
    return [escape_label(get_display_name(str(name))) for name in candidates]


def plot_inclusion(
    inclusions: Mapping[str, pd.Series], prior: float | pd.Series | None = None
) -> Figure:
    """Return a bar chart of inclusion probabilities.

    Parameters
    ----------
    inclusions
        For each legend label, the probabilities by candidate.
    prior
        The prior inclusion probability of all candidates, or of each by name: a dashed line.
    """
    table = pd.DataFrame(dict(inclusions))
    labels = _format_labels(table.index)
    max_length = max(map(len, labels))
    size = max(6.4, 0.32 * len(table)), 3.4 + 0.04 * max(max_length - 4, 0)
    figure, axes = create_figure(size=size)
    positions, width = np.arange(len(table)), 0.8 / table.shape[1]
    for i, label in enumerate(table):
        colour = METHOD_COLOURS.get(label, PALETTE[i])
        centres = positions - 0.4 + (i + 0.5) * width
        axes.bar(centres, table[label], width, color=colour, label=escape_label(label))
    if prior is not None:
        line = {"color": BLACK, "ls": "--", "lw": 1, "label": "Before the data (prior)"}
        edges = np.arange(len(table) + 1) - 0.5
        axes.stairs(pd.Series(prior, table.index), edges, baseline=None, **line)
    rotation = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if max_length > 4 else {}
    axes.set_xticks(positions, labels, **rotation)
    axes.set(ylabel="Inclusion probability", ylim=(0, 1.02), xmargin=0.01, axisbelow=True)
    axes.grid(axis="y", color="#E5E5E5")
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def plot_model_map(result: SearchResult, n: int = 15, unit: str = "LMP (K)") -> Figure:
    """Return Sakurai's Fig. 5: the coefficients and probabilities of the top `n` of `result`.

    Red is positive and blue negative, as in the paper. `unit` names the response.
    """
    top, terms = result.top(n), result.inclusion.index
    means = np.array([result.model(model).mean.reindex(terms) for model in top.terms]).T
    limit = np.nanmax(np.abs(means), initial=1e-12)
    figure, axes = create_figure(size=(7.0, 1.7 + 0.23 * len(terms)))
    # Outlines distinguish a coefficient near zero, which is white, from an excluded term.
    cells = axes.pcolor(means, cmap=DIVERGING, vmin=-limit, vmax=limit, edgecolor=GREY, lw=0.6)
    labels = [f"{p:.2%}" if p >= 5e-5 else "<0.01%" for p in top.probability]
    axes.set_xticks(np.arange(len(top)) + 0.5, labels, rotation=90)
    axes.set_yticks(np.arange(len(terms)) + 0.5, _format_labels(terms))
    axes.set(xlim=(0, len(top)), ylim=(len(terms), 0))
    axes.set_xlabel("Models, by posterior probability (no box: term left out)")
    figure.colorbar(cells, label=f"Change in {unit} per SD")
    return figure
