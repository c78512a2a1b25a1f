"""The figure of creep damage over a service history."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.plots.style import BLACK, BLUE, GREY, RED, create_figure

MAX_LINEAR_RATIO = 20  # of the total time to the history, above which time is on a log scale


def plot_damage(timeline: pd.DataFrame, service_h: float, bound_label: str) -> Figure:
    """Plot the life fraction and the failure probability of `timeline` against time.

    `timeline` is that of `compute_damage`. `service_h` is the end of the history in hours, and
    `bound_label` names the upper bound of the life fraction.
    """
    figure, (upper, lower) = create_figure(2, 1, (7.4, 5.0), sharex=True)
    time_h = timeline.time_h
    upper.plot(time_h, timeline.life_fraction, color=BLUE, label="Median")
    upper.plot(time_h, timeline.life_fraction_upper, "--", color=BLUE, label=bound_label)
    upper.axhline(1, color=BLACK, lw=0.7, label="Failure")
    upper.set(ylabel="Life fraction used", ylim=(0, 1.25 * max(1, timeline.life_fraction.max())))
    lower.plot(time_h, 100 * timeline.failure_probability, color=RED)
    lower.set(ylabel="Probability of failure (%)", ylim=(0, None), xlim=(0, time_h.max()))
    lower.set_xlabel("Time in service (h), continued at the last condition")
    lower.xaxis.set_major_formatter("{x:,.10g}")
    lower.locator_params("x", nbins=6)
    if time_h.max() > MAX_LINEAR_RATIO * service_h:
        lower.set(xlim=(service_h / 5, time_h.max()), xscale="log")
    for axes, label in ((upper, "End of the history"), (lower, None)):
        axes.axvline(service_h, color=GREY, ls=":", label=label, clip_on=False)
    figure.legend(loc="outside upper left", ncols=4)
    return figure
