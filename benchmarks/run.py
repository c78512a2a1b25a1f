"""`make bench`: the search, the commands and their peers, in one run on the same data.

`python -m benchmarks.run DIRECTORY [SECTION ...]` prints the tables of docs/speed.md, and saves
each in DIRECTORY beside the scaling plot. With no SECTION, it runs them all.
"""

import argparse
from pathlib import Path

import numpy as np

from analysis import exhaustive_search
from analysis.experiments import COMPARED_METHODS
from analysis.plots import style
from analysis.selection.cross_validation import cross_validate, draw_folds
from benchmarks import accuracy, peers, read_table
from benchmarks.commands import tabulate_commands, tabulate_functions
from benchmarks.workloads import (
    get_peak_megabytes,
    measure_seconds,
    run_in_subprocess,
    simulate_regression,
)


def time_search(method, shape, max_terms=None, exact=True, repeats=3):
    """Time `exhaustive_search` and `top` on `simulate_regression(*shape)`, `repeats` times.

    Return the model count, median seconds, peak MB and largest standard error. `method`,
    `max_terms` and `exact` go to the search.
    """
    data, names = simulate_regression(*shape)
    results = []

    def run_search():
        results[:] = [
            exhaustive_search(data, "y", names, (), "heat", method, max_terms, exact=exact)
        ]
        results[0].top(15)

    seconds = measure_seconds(run_search, repeats)
    return results[0].n_models, seconds, get_peak_megabytes(), results[0].inclusion_error.max()


def tabulate_enumeration():
    """Yield table rows: enumeration against a loop over `BayesianRidge`."""
    yield "Work", "Models", "Seconds", "Models/s", "Loop's models/s", "Ratio", "Peak MB"
    for work, method, shape, max_terms in [
        ("19 candidates, 40 heats", "hierarchical", (19, 200, 40), None),
        ("21 candidates", "paper", (21,), None),
        *(("27 candidates", method, (27,), None) for method in ("g-prior", "hyper-g", "jzs")),
        ("19 candidates, 9 heats", "hierarchical", (19, 200, 9), None),
        ("21 candidates, none active", "paper", (21, 200, None, ()), None),
        ("21 candidates, 15 heats (singular)", "paper", (21, 200, 15), None),
        *(("60 candidates, at most 4, 40 heats", m, (60, 200, 40), 4) for m in COMPARED_METHODS),
    ]:
        models, seconds, peak, _ = run_in_subprocess(time_search, method, shape, max_terms)
        loop = None if max_terms else peers.measure_ridge_rate(*simulate_regression(*shape))
        ratio = loop and models / seconds / loop
        yield f"`{method}`, {work}", models, seconds, models / seconds, loop, ratio, peak
    data, names = simulate_regression(10, 80, 9)
    folds = draw_folds(80, 10, 10, np.random.default_rng(0))
    seconds, fits = measure_seconds(lambda: cross_validate(data, "y", names, folds)), 1023 * 100
    loop = peers.measure_ridge_rate(data, names, folds[0])
    rate = fits / seconds
    yield "10 × 10-fold CV, 80 rows", fits, seconds, rate, loop, rate / loop, None


def tabulate_enumerators():
    """Yield table rows: enumeration against R's BMS."""
    yield "Peer", "Its models/s", "Ours, `g-prior` at 27 candidates", "Ratio"
    models, seconds, *_ = time_search("g-prior", (27,))
    own_rate = models / seconds
    rate = peers.find_bms() and peers.measure_bms_rate(*simulate_regression(27))
    yield "R's BMS", rate or "not installed", own_rate, rate and own_rate / rate


def tabulate_sampling():
    """Yield table rows: the sampler's time, error and memory."""
    yield "Work", "Seconds", "Largest standard error", "Peak MB"
    for work, method, shape in [
        ("30 candidates, 40 heats", "hierarchical", (30, 200, 40)),
        ("60 candidates, 120 heats", "hierarchical", (60, 600, 120)),
        *(("200 candidates, 1,000 rows", m, (200, 1000)) for m in ("g-prior", "jzs", "paper")),
        ("200 candidates, 250 heats", "hierarchical", (200, 1000, 250)),
    ]:
        _, seconds, peak, error = run_in_subprocess(time_search, method, shape, None, None, 1)
        yield f"`{method}`, {work}", seconds, round(error, 4), peak


def tabulate_samplers():
    """Yield table rows: the sampler against BMS and millipede."""
    yield "Sampler", "Steps", "Seconds", "Largest gap", "Times ours"
    data, names = simulate_regression(27)
    exact, sampled = (
        exhaustive_search(data, "y", names, method="g-prior", exact=e).inclusion.to_numpy()
        for e in (True, False)
    )
    own_seconds = measure_seconds(
        lambda: exhaustive_search(data, "y", names, method="g-prior", exact=False)
    )
    yield "Ours", None, own_seconds, round(np.abs(sampled - exact).max(), 4), None
    for name, command, steps in [
        ("R's BMS", peers.find_bms(), 30_000),
        ("millipede", peers.find_millipede(), 500),
    ]:
        if command:
            steps, seconds, gap = peers.time_convergence(command, data, names, exact, steps)
            yield name, steps, seconds, round(gap, 4), seconds / own_seconds
        else:
            yield name, None, "not installed", None, None


def tabulate_row_scaling():
    """Yield table rows: search time against the number of rows."""
    yield "Rows (16 candidates, 40 heats)", *(f"`{method}`, seconds" for method in COMPARED_METHODS)
    for rows in (200, 2_000, 20_000, 200_000):
        yield rows, *(time_search(method, (16, rows, 40))[1] for method in COMPARED_METHODS)


def plot_scaling():
    """Return the figure of time and memory against the number of candidates."""
    figure, (left, right) = style.create_figure(1, 2, (8.0, 3.6), sharex=True)
    for method, largest, marker in zip(COMPARED_METHODS, (24, 30, 24), style.MARKERS, strict=False):
        line_style = {"color": style.METHOD_COLOURS[method], "marker": marker}
        for sizes, exact, overrides in [
            (range(8, largest + 1, 2), True, {"label": method}),
            (range(28, 41, 4), False, {"linestyle": ":", "markerfacecolor": "white"}),
        ]:
            runs = run_in_subprocess(_time_sizes, method, sizes, exact)
            left.semilogy(sizes, [run[1] for run in runs], **line_style, **overrides)
            right.plot(sizes, [run[2] for run in runs], **line_style, **overrides | {"label": None})
    left.plot([], [], "o:", color=style.GREY, markerfacecolor="white", label="sampled")
    sizes, rate = np.array([8, 18]), peers.measure_ridge_rate(*simulate_regression(14, 200, 40))
    left.semilogy(
        sizes, 2**sizes / rate, "--", color=style.GREY, label="BayesianRidge loop, by its rate"
    )
    left.set(xlabel="Candidates", ylabel="Time (s)")
    right.set(xlabel="Candidates", ylabel="Peak memory (MB)", ylim=(0, 500))
    figure.legend(loc="outside upper center", ncols=5)
    return figure


def _time_sizes(method, sizes, exact):
    """In order of size, so that the peak memory so far is that of the last search."""
    return [time_search(method, (p, 200, 40), None, exact, 3 if p < 21 else 1) for p in sizes]


def format_markdown(rows):
    """Return `rows`, the header first, as a Markdown table with three significant digits."""

    def format_cell(cell):
        if cell is None or isinstance(cell, str):
            return cell or ""
        if np.isnan(cell):
            return "timeout"
        if isinstance(cell, int):
            return f"{cell:,}"
        return f"{float(f'{cell:.3g}'):,f}".rstrip("0").removesuffix(".")

    header, *body = rows
    lines = [
        header,
        ["---"] + ["---:"] * (len(header) - 1),
        *(map(format_cell, row) for row in body),
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


TABLES = {
    "walk": tabulate_enumeration,
    "enumerators": tabulate_enumerators,
    "rows": tabulate_row_scaling,
    "nodes": accuracy.tabulate_node_errors,
    "sampled": tabulate_sampling,
    "samplers": tabulate_samplers,
    "errors": accuracy.tabulate_sampler_errors,
    "commands": tabulate_commands,
    "functions": tabulate_functions,
    "files": read_table.tabulate_files,
}


def main():
    sections = [*TABLES, "scaling"]
    parser = argparse.ArgumentParser(description="Time the search, and check its errors.")
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(sections)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"no section {unknown.pop()!r}; there are: {', '.join(sections)}")
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    for name in arguments.sections or sections:
        if name in TABLES:
            table = format_markdown(TABLES[name]())
            (arguments.output_directory / f"{name}.md").write_text(table, encoding="utf-8")
            print(f"{name}\n\n{table}", flush=True)
        else:
            with style.use_style():
                kind = "times measured on simulated"
                style.save_figure(plot_scaling(), name, kind, arguments.output_directory)


if __name__ == "__main__":
    main()
