"""Axes, labels and legends that figures of several subjects share."""

import re
from collections.abc import Iterable
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from analysis.plots.style import create_figure, escape_label
from analysis.schema import ELEMENT_NAMES, get_display_name

MAX_NAMED_HEATS = 18  # a longer legend would leave too little space for the axes
MAX_LABEL_LENGTH = 14
UNIT_SYMBOLS = {"k": "K", "h": "h"}


def format_axis_label(candidate: str) -> str:
    """Return the display name and unit of `candidate`, an element or a heat-treatment column.

    >>> format_axis_label("Mo"), format_axis_label("tempering_k")
    ('Mo (mass%)', 'tempering temperature (K)')
    """
    if candidate in ELEMENT_NAMES:
        return f"{candidate} (mass%)"
    return f"{get_display_name(candidate)} ({UNIT_SYMBOLS[candidate.rpartition('_')[2]]})"


def create_panels(
    panel_count: int,
    height: float = 2.0,
    max_columns: int = 5,
    width: float | None = None,
    **options: Any,
) -> tuple[Figure, list[Any]]:
    """Return a figure and its `panel_count` axes, in rows of at most `max_columns`.

    `height` is that of one row and `width` that of the figure, in inches. `options` are passed
    to `Figure.subplots`.
    """
    columns, rows = min(panel_count, max_columns), -(-panel_count // max_columns)
    size = (width or max(1.8 * columns + 0.6, 5.5), height * rows + 0.7)
    figure, grid = create_figure(rows, columns, size, squeeze=False, **options)
    for unused in grid.flat[panel_count:]:
        unused.remove()
    return figure, list(grid.flat[:panel_count])


def set_log_ticks(axis: Any) -> None:
    """Label a logarithmic `axis` with decimal numbers, more sparsely the more decades it spans."""
    low, high = axis.get_view_interval()
    if high / low < 3:
        axis.set_major_locator(MaxNLocator(4))
    else:
        steps = (1, 1.5, 2, 3, 5, 7) if high / low < 10 else (1, 2, 5) if high / low < 300 else (1,)
        axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


def truncate_labels(names: Iterable[str]) -> list[str]:
    """Return `names` escaped, each cut to `MAX_LABEL_LENGTH` characters and still distinct.

    >>> truncate_labels(["Melt 7 of the Duisburg works", "Melt 8 of the Duisburg works", "A"])
    ['…7…', '…8…', 'A']
    """
    texts = [" ".join(str(name).split()) for name in names]
    token_lists = [text.split() for text in texts if len(text) > MAX_LABEL_LENGTH]
    shared_tokens = set.intersection(*map(set, token_lists)) if len(token_lists) > 1 else set()

    def truncate_text(text: str) -> str:
        if len(text) > MAX_LABEL_LENGTH:
            text = re.sub(
                " ?…( …)* ?", "…", " ".join("…" if w in shared_tokens else w for w in text.split())
            )
        return text if len(text) <= MAX_LABEL_LENGTH else f"{text[:6]}…{text[-7:]}"

    labels = list(map(truncate_text, texts))
    return [
        escape_label(label if labels.count(label) == 1 else f"{label} ({index})")
        for index, label in enumerate(labels, 1)
    ]


def add_heat_legend(
    figure: Figure, styles: dict[str, Any], heats: Iterable[str], loc: str = "outside right upper"
) -> None:
    """Add a legend of `heats` in their `styles` to `figure` at `loc`, up to `MAX_NAMED_HEATS`."""
    names = sorted(set(heats))
    if len(names) <= MAX_NAMED_HEATS:
        handles = [Line2D([], [], linestyle="", **styles[heat]) for heat in names]
        layout: dict[str, Any] = {"loc": loc, "ncols": 1 if len(names) <= 10 else 2}
        figure.legend(handles, truncate_labels(names), title="Heat", columnspacing=0.3, **layout)
