"""Repeats of the simulated study, which show whether the published results are typical of it.

The published results are not inputs to the simulation, so this check can fail. Each `summarise_`
function takes the `tests` of one simulated study, with `lmp` and `log_stress`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.creep.larson_miller import with_lmp
from analysis.notebook.claims import Claim
from analysis.sakurai.correlation import fit_heat_lines, predict_lmp
from analysis.sakurai.evidence import fit_terms
from analysis.sakurai.held_out import predict_held_out
from analysis.sakurai.low_stress import run_paper_search
from analysis.sakurai.published import load_compositions, load_printed_values
from analysis.sakurai.simulate import simulate_study
from analysis.selection.cross_validation import cross_validate, draw_folds

Summary = Mapping[str, Any]


def run_repeats(
    summarise: Callable[[pd.DataFrame], Summary],
    study_count: int,
    rng: np.random.Generator,
    **simulation_options: Any,
) -> pd.DataFrame:
    """Return one row of results for each of `study_count` independent simulated studies.

    Parameters
    ----------
    summarise
        Maps one study's tests to its row.
    study_count
        The number of studies.
    rng, **simulation_options
        Passed to `simulate_study`.
    """
    studies = (with_lmp(simulate_study(rng, **simulation_options)) for _ in range(study_count))
    return pd.DataFrame([summarise(tests) for tests in studies])


def summarise_correlations(tests: pd.DataFrame) -> Summary:
    """Return each element's correlation with the heats' LMP at Kimura's stress, 100 MPa."""
    heat_lmp = predict_lmp(fit_heat_lines(tests), load_printed_values().kimura_stress)
    compositions = load_compositions()
    r = np.corrcoef(heat_lmp[compositions.index], compositions.to_numpy().T)[0, 1:]
    return dict(zip(compositions.columns, r, strict=True))


def summarise_search(tests: pd.DataFrame) -> Summary:
    """Return the `best` model, the two highest probabilities, and three results of the paper.

    These are the probabilities of Mo alone (`mo`) and of Mo with Cr (`mo_cr`), and
    `last_pair_rank`. A model outside the top 50 is given probability 0 and rank 51.
    """
    elements = list(load_compositions())
    ranked = run_paper_search(tests, elements).top(50)
    probabilities = get_model_probabilities(ranked)
    return {
        "best": " + ".join(ranked.terms.iloc[0]),
        "best_probability": ranked.probability.iloc[0],
        "second_probability": ranked.probability.iloc[1],
        "mo": probabilities.get(frozenset({"Mo"}), 0.0),
        "mo_cr": probabilities.get(frozenset({"Mo", "Cr"}), 0.0),
        "last_pair_rank": find_last_pair_rank(ranked, elements),
    }


def find_last_pair_rank(ranked: pd.DataFrame, candidates: Sequence[str]) -> int:
    """Return the rank by which every pair of Mo and another of `candidates` is in `ranked`.

    `ranked` is a result of `SearchResult.top`. If a pair is absent, return `len(ranked) + 1`.
    """
    ranks = [
        rank for rank, terms in enumerate(ranked.terms, 1) if len(terms) == 2 and "Mo" in terms
    ]
    return ranks[-1] if ranks and len(ranks) == len(candidates) - 1 else len(ranked) + 1


def count_recoveries(
    elements: Sequence[str], study_count: int, rng: np.random.Generator, **simulation_options: Any
) -> pd.Series:
    """Return how often the best model is the active element alone, contains it, or omits it.

    Each of `elements` is active in `study_count` studies. `rng` and `simulation_options` are
    passed to `simulate_study`.
    """
    counts = pd.Series(0, ["the active element alone", "it and others", "a model without it"])
    for element in elements:
        options = simulation_options | {"element": element}
        for best in run_repeats(summarise_search, study_count, rng, **options).best:
            counts.iloc[0 if best == element else 1 if element in best.split(" + ") else 2] += 1
    return counts


def get_model_probabilities(ranked: pd.DataFrame) -> dict[frozenset[str], float]:
    """Return the probabilities in `ranked`, a result of `SearchResult.top`, by set of terms."""
    return dict(zip(map(frozenset, ranked.terms), ranked.probability, strict=True))


def summarise_cross_validation(tests: pd.DataFrame, rng: np.random.Generator) -> Summary:
    """Return the results of 10 repeats of 10-fold cross-validation, with folds drawn by `rng`.

    These are the number of models under the paper's CVE limit (`top_group`), the `best` model,
    and the Mo-only model's `noise_sd` in K.
    """
    folds = draw_folds(len(tests), 10, 10, rng)
    scores = cross_validate(tests, "lmp", list(load_compositions()), folds, always=["log_stress"])
    return {
        "top_group": int((scores.cve < load_printed_values().cve_limit).sum()),
        "best": " + ".join(scores.terms[scores.cve.idxmin()]),
        "noise_sd": fit_terms(tests, ["Mo"]).noise_precision ** -0.5,
    }


def summarise_coverage(tests: pd.DataFrame, by: str | None = None) -> Summary:
    """Return the Mo-only model's count of held-out tests `within` one SD, and its SD range in K.

    `by` is the column that defines the folds, as in `predict_held_out`.
    """
    predictions = predict_held_out(tests, ["Mo"], by)
    within = int((predictions.z.abs() <= 1).sum())
    return {"within": within, "min_sd": predictions.sd.min(), "max_sd": predictions.sd.max()}


def compare_with_repeats(
    claim: str, values: pd.Series, published: float, format_spec: str
) -> Claim:
    """Return a `Claim`: "typical" unless over 95% of `values` are on one side of `published`.

    Parameters
    ----------
    claim
        The name of the quantity.
    values, published
        Its value in each repeated study, and in the paper.
    format_spec
        How to format the values, such as ".1%".
    """
    low, median, high = (format(x, format_spec) for x in values.quantile([0.05, 0.5, 0.95]))
    below, above = int((values < published).sum()), int((values > published).sum())
    computed = (
        f"a median of {median}, and {low} to {high} in nine studies of ten; "
        f"{below} of {len(values)} are lower than published and {above} higher"
    )
    fraction = max(below, above) / len(values)
    verdict = (
        "typical" if fraction <= 0.95 else "unusual" if fraction < 1 else "beyond every repeat"
    )
    formatted = format(published, format_spec)
    return Claim(f"{claim}, among repeats", formatted, computed, "simulated", verdict)
