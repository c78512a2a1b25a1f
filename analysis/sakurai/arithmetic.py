"""Quantities derived from the paper's printed numbers alone, with their rounding errors."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from analysis.creep.data.lmp import compute_lmp, invert_lmp
from analysis.sakurai.equation import ONE_SD, published_equation
from analysis.sakurai.published import load_compositions, load_printed_values


def compute_rounding_error(value: float) -> float:
    """Return the largest absolute error of `value` if it was rounded to three significant digits.

    >>> compute_rounding_error(17_900)
    50.0
    """
    return float(10 ** np.floor(np.log10(abs(value))) / 200)


def compute_rounding_bounds(derive: Callable[[pd.Series], pd.Series]) -> pd.DataFrame:
    """Return derived values with first-order, worst-case bounds from the rounding of Eq. 15.

    Parameters
    ----------
    derive
        Maps the result of `load_printed_values` to the derived values.

    Returns
    -------
    DataFrame
        `derived`, `lower` and `upper`, in the units of `derive`.
    """
    paper = load_printed_values()
    derived = derive(paper)
    error = 0 * derived
    for name in published_equation().to_printed_values().index:
        perturbed = paper.copy()
        perturbed[name] += compute_rounding_error(paper[name])
        error += (derive(perturbed) - derived).abs()
    return pd.DataFrame({"derived": derived, "lower": derived - error, "upper": derived + error})


def check_printed_values(names: Sequence[str]) -> pd.DataFrame:
    """Recompute coefficients of Eqs. 15d and 15f from Eqs. 15b, 15c and 15e.

    Parameters
    ----------
    names
        The coefficients, named as in data/sakurai_printed.csv.

    Returns
    -------
    DataFrame
        `printed`, the columns of `compute_rounding_bounds`, and `consistent`: whether the printed
        value could have been rounded from one between `lower` and `upper`.
    """
    table = compute_rounding_bounds(
        lambda paper: published_equation(paper).to_printed_values()[list(names)]
    )
    table.insert(0, "printed", load_printed_values())
    error = table.printed.map(compute_rounding_error)
    return table.assign(consistent=table.printed.between(table.lower - error, table.upper + error))


def compute_min_sd(paper: pd.Series) -> pd.Series:
    """Return `s`, the smallest predictive SD of Eq. 15 in K, from the printed values `paper`."""
    return pd.Series({"s": np.sqrt(1 / paper.noise_precision + paper.covariance_00)})


def predict_example_lives() -> pd.DataFrame:
    """Return `LifeEquation.predict` for each heat at 723 K and 137.2 MPa, with ± one SD."""
    paper = load_printed_values()
    conditions = load_compositions().assign(
        temperature_k=paper.example_temperature, stress_mpa=paper.example_stress
    )
    return published_equation().predict(conditions, level=ONE_SD)


def _build_cab_row(paper: pd.Series) -> np.ndarray:
    return np.array([1, np.log10(paper.example_stress), load_compositions().Mo["CAB"]])


def compute_cab_life(paper: pd.Series) -> pd.Series:
    """Return heat CAB's median life in the worked example, in hours, by Eqs. 15c and 15d.

    `paper` holds the printed values.
    """
    row, equation = _build_cab_row(paper), published_equation(paper)
    lmp_by_form = {
        "Eq. 15c": row @ equation.standardiser @ equation.mean,
        "Eq. 15d": row @ [paper.w_intercept, paper.w_log_stress, paper.w_mo],
    }
    return 10 ** invert_lmp(pd.Series(lmp_by_form), paper.example_temperature)


def with_example_intercept() -> pd.Series:
    """Return the printed values, with the intercept of Eq. 15c that gives CAB its printed life.

    That intercept also absorbs the rounding of the means in Eq. 15b, so use those as printed.
    """
    paper = load_printed_values()
    life_ratio = compute_cab_life(paper)["Eq. 15c"] / paper.cab_expected
    paper["mu_intercept"] -= paper.example_temperature * np.log10(life_ratio)
    return paper


def compute_cab_sd(paper: pd.Series) -> pd.Series:
    """Return the predictive SD in K of CAB's test, by Eq. 15 and by the fit without that test.

    `paper` holds the printed values. The prior is wide enough to treat the fit as least squares:
    omitting a test of leverage h and residual e removes e²/(1 − h) from the residual sum of
    squares, and one degree of freedom.
    """
    equation, temperature_k = published_equation(paper), paper.example_temperature
    sd = equation.predict_moments(_build_cab_row(paper) @ equation.standardiser)[1]
    leverage = sd**2 * paper.noise_precision - 1
    degrees_of_freedom = paper.n_low_stress - len(equation.mean)
    residual = compute_lmp(temperature_k, paper.cab_observed) - compute_lmp(
        temperature_k, paper.cab_expected
    )
    sum_of_squares = degrees_of_freedom / paper.noise_precision - residual**2 / (1 - leverage)
    loo_sd = np.sqrt(sum_of_squares / (degrees_of_freedom - 1) / (1 - leverage))
    return pd.Series({"Eq. 15": sd, "Test left out": loo_sd})
