"""Errors of the sampler and of the compressed quadrature, against the full calculation."""

from itertools import product

import numpy as np
import pandas as pd

from analysis import exhaustive_search
from analysis.selection.covariance import Independent
from analysis.selection.engines import exact
from analysis.selection.evidence import METHODS
from benchmarks.workloads import simulate_regression

KINDS = (
    "correlated",
    "collinear pairs",
    "more candidates than heats",
    "modes far apart",
    "binding max_terms",
    "interactions",
    "weighted rows",
)


def make_benchmark_design(kind, p, seed):
    """Return `exhaustive_search` keywords for one of `KINDS`, with about `p` ≥ 12 candidates."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    heats = {"more candidates than heats": p * 2 // 3, "modes far apart": 150}.get(kind, 40)
    effects = {"binding max_terms": (0.6,) * 6, "modes far apart": ()}.get(kind, (1, 0.5, 0.25))
    mains = p - 4 * (kind == "interactions")
    data, names = simulate_regression(mains, 4 * heats, heats, effects, seed)
    options = {"groups": "heat", "model_prior": ("uniform", "beta-binomial")[seed % 2]}

    def draw_heat_noise(sd):
        return sd * rng.normal(size=heats)[data.heat]

    if kind == "collinear pairs":
        for j, sd in enumerate((0.01, 0.1, 0.0, 0.03)):
            data[names[-1 - j]] = data[names[j % 3]] + draw_heat_noise(sd)
    elif kind == "modes far apart":
        # Five candidates explain the response. So do five others, but only all together.
        signal = data[names[:5]].sum(axis=1)
        data[names[-1]] = signal - 2 * data[names[-5:-1]].sum(axis=1) + draw_heat_noise(0.02)
        data["y"] += signal
        options["max_terms"] = 6 if seed % 3 == 0 else None
    elif kind == "binding max_terms":
        options["max_terms"] = 4
    elif kind == "interactions":
        options["interactions"] = [(names[j], names[3 + j // 2]) for j in range(4)]
        data["y"] += 0.3 * data[names[0]] * data[names[3]]
    elif kind == "weighted rows":
        options |= {"groups": None, "covariance": Independent(rng.uniform(0.1, 2, len(data)))}
    return {"data": data, "response": "y", "candidates": names, **options}


def compare_sampler(kind, method, p, seed):
    """Return each candidate's exact probability, and the sampler's error and standard error.

    `kind`, `p` and `seed` go to `make_benchmark_design`, and `method` to the search.
    """
    design = make_benchmark_design(kind, p, seed)
    enumerated, sampled = (
        exhaustive_search(**design, method=method, exact=e) for e in (True, False)
    )
    return pd.DataFrame(
        {
            "kind": kind,
            "exact": enumerated.inclusion,
            "gap": (sampled.inclusion - enumerated.inclusion).abs(),
            "error": sampled.inclusion_error,
            "unconverged": not sampled.converged,
            "evidence_gap": abs(sampled.log_evidence - enumerated.log_evidence),
        }
    )


def tabulate_sampler_errors():
    """Yield table rows: the sampler against enumeration, for each design and evidence, twice."""
    runs = [
        compare_sampler(kind, method, 20, seed).assign(design=seed)
        for seed, (kind, method, _) in enumerate(product(KINDS, METHODS, range(2)))
    ]
    gaps = pd.concat(runs).assign(within=lambda t: t.gap <= 2 * t.error)
    yield (
        "Design, 20 candidates",
        "Designs",
        "Not converged",
        "Gaps within 2 errors, %",
        "The same, probabilities 0.05 to 0.95",
        "Largest gap",
        "Largest gap in log evidence",
    )
    for kind, rows in [*gaps.groupby("kind", sort=False), ("all", gaps)]:
        yield (
            kind.capitalize(),
            rows.design.nunique(),
            rows.design[rows.unconverged].nunique(),
            100 * rows.within.mean(),
            100 * rows.within[rows.exact.between(0.05, 0.95)].mean(),
            round(rows.gap.max(), 3),
            round(rows.evidence_gap.max(), 2),
        )


def tabulate_node_errors():
    """Yield table rows: hierarchical enumeration on the selected nodes against the full grid."""
    yield "Design, 16 candidates", "Nodes in the grid", "Nodes used", "Largest gap in inclusion"
    for kind in KINDS:
        rows = []
        for seed in range(4):
            plan = exhaustive_search(**make_benchmark_design(kind, 16, seed), exact=True)._plan
            selected, full = (
                exact.enumerate_on_selected_nodes(plan, None),
                exact.enumerate_on_full_grid(plan, None),
            )
            gap = np.abs(selected.inclusion - full.inclusion).max()
            rows.append((plan.evidence.n_nodes, selected.active_plan.evidence.n_nodes, gap))
        grid, selected_counts, gaps = np.array(rows).T
        yield (
            kind.capitalize(),
            round(grid.mean()),
            round(selected_counts.mean()),
            round(gaps.max(), 5),
        )
