"""Eq. 15, the paper's regression of LMP on stress and composition: published, or refitted.

>>> new = pd.DataFrame({"temperature_k": 773, "stress_mpa": [100, 200], "Mo": [0.01, 0.5]})
>>> life = published_equation().predict(new)
>>> round(life.life_h[0]), life.outside.tolist()
(2239, ['', 'stress_mpa, Mo, life_h'])
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from analysis.creep.data.lmp import invert_lmp
from analysis.creep.data.ranges import is_out_of_range
from analysis.errors import InputError
from analysis.sakurai.evidence import CoefficientPosterior, fit_terms
from analysis.sakurai.published import load_compositions, load_printed_values
from analysis.schema import ELEMENT_NAMES
from analysis.selection.design import to_finite_array
from analysis.selection.posterior import get_tail_probabilities

ONE_SD = float(ndtr(1) - ndtr(-1))  # the probability within one SD of a normal's mean
MAX_LIFE_H = 1e5  # assumed range of the published equation: the paper omits its longest test
PRINTED_TERMS = ("intercept", "log_stress", "mo")  # as named in data/sakurai_printed.csv
CONDITION_COLUMNS = ["temperature_k", "stress_mpa"]


@dataclass(frozen=True)
class LifeEquation(CoefficientPosterior):
    """Eq. 15a, for rows x that hold 1, then log stress and the terms standardised by Eq. 15b."""

    centre: np.ndarray
    scale: np.ndarray
    constant: float
    tested_range: pd.DataFrame  # minimum and maximum of the conditions, the terms and life_h

    @property
    def standardiser(self) -> np.ndarray:
        """Eq. 15b as the matrix T for which x = (1, log σ, c) T."""
        matrix = np.diag([1, *(1 / self.scale)])
        matrix[0, 1:] = -self.centre / self.scale
        return matrix

    def to_printed_values(self) -> pd.Series:
        """Return Eqs. 15b to 15f of a one-term equation, named as in data/sakurai_printed.csv."""
        transform = self.standardiser
        quadratic_form = transform @ self.covariance @ transform.T
        quadratic_form[0, 0] += 1 / self.noise_precision
        values = {"noise_precision": self.noise_precision}
        for term, centre, scale in zip(PRINTED_TERMS[1:], self.centre, self.scale, strict=True):
            values |= {f"{term}_mean": centre, f"{term}_sd": scale}
        for term, mu, w in zip(PRINTED_TERMS, self.mean, transform @ self.mean, strict=True):
            values |= {f"mu_{term}": mu, f"w_{term}": w}
        for i, j in combinations_with_replacement(range(3), 2):
            values[f"covariance_{i}{j}"] = self.covariance[i, j]
            values[f"variance_{i}{j}"] = quadratic_form[i, j] * (1 if i == j else 2)
        return pd.Series(values, dtype=float)

    def predict(self, new: pd.DataFrame, level: float = 0.9) -> pd.DataFrame:
        """Predict LMP and life.

        Parameters
        ----------
        new
            Rows of `temperature_k`, `stress_mpa` and the equation's terms (elements in mass%).
        level
            The probability of the central prediction interval.

        Returns
        -------
        DataFrame
            `lmp` and its `sd` in K; the median `life_h` and its interval, `lower_h` to `upper_h`;
            and `outside`, the columns (including `life_h`) that are outside `tested_range`.
        """
        names = self.tested_range.columns
        inputs = to_finite_array(new, names[:-1])
        is_invalid = (inputs < 0) & names[:-1].isin(ELEMENT_NAMES)
        is_invalid[:, :2] = inputs[:, :2] <= 0
        if is_invalid.any():
            row, column = np.argwhere(is_invalid)[0]
            raise InputError(
                f"Column {names[column]!r} of new must be "
                f"{'positive' if column < 2 else 'non-negative'}; "
                f"got {inputs[row, column]:g} in row {new.index[row]}."
            )
        unscaled = np.column_stack([np.ones(len(new)), np.log10(inputs[:, 1]), inputs[:, 2:]])
        lmp, sd = self.predict_moments(unscaled @ self.standardiser)
        half_width = ndtri(get_tail_probabilities(level)["upper"]) * sd
        with np.errstate(over="ignore"):  # a life that overflows is infinite, and is flagged
            lives = {
                name: 10 ** invert_lmp(lmp + offset, inputs[:, 0], self.constant)
                for name, offset in {
                    "life_h": 0,
                    "lower_h": -half_width,
                    "upper_h": half_width,
                }.items()
            }
        rows = pd.DataFrame(np.column_stack([inputs, lives["life_h"]]), columns=names)
        masks = is_out_of_range(rows, self.tested_range).to_numpy()
        outside = [", ".join(names.to_numpy()[mask]) for mask in masks]
        return pd.DataFrame({"lmp": lmp, "sd": sd, **lives, "outside": outside}, index=new.index)


def published_equation(paper: pd.Series | None = None) -> LifeEquation:
    """Return Eq. 15 for STB410 carbon steel, with the range of the paper's tests.

    The paper gives the temperature range only for all 210 tests.

    Parameters
    ----------
    paper
        The values of Eq. 15; by default, `load_printed_values()`. The printed intercept has three
        digits, which makes lives about 9% longer than in the paper's worked example.
        `arithmetic.with_example_intercept()` matches that example.
    """
    paper, mo = load_printed_values() if paper is None else paper, load_compositions().Mo
    covariance = [[paper[f"covariance_{min(i, j)}{max(i, j)}"] for j in range(3)] for i in range(3)]
    tested_range = {
        "temperature_k": (paper.min_temperature, paper.max_temperature),
        "stress_mpa": (paper.min_stress, paper.max_stress),
        "Mo": (mo.min(), mo.max()),
        "life_h": (0, MAX_LIFE_H),
    }
    return LifeEquation(
        mean=np.array([paper.mu_intercept, paper.mu_log_stress, paper.mu_mo]),
        covariance=np.array(covariance),
        noise_precision=paper.noise_precision,
        centre=np.array([paper.log_stress_mean, paper.mo_mean]),
        scale=np.array([paper.log_stress_sd, paper.mo_sd]),
        constant=paper.constant,
        tested_range=pd.DataFrame(tested_range),
    )


def fit_equation(tests: pd.DataFrame, terms: Sequence[str], constant: float) -> LifeEquation:
    """Return an equation of the form of Eq. 15, fitted by Eq. 8.

    Parameters
    ----------
    tests
        Ruptures, with `lmp` (K) and `log_stress`.
    terms
        The columns in the model, besides the intercept and `log_stress`.
    constant
        The Larson–Miller constant with which `lmp` was computed.
    """
    fit, columns = fit_terms(tests, terms), tests[["log_stress", *terms]].to_numpy(float)
    tested_range = tests[[*CONDITION_COLUMNS, *terms]].astype(float).agg(["min", "max"])
    tested_range["life_h"] = 0, tests.rupture_h.max()
    scaling = columns.mean(axis=0), columns.std(axis=0)
    return LifeEquation(
        fit.mean, fit.covariance, fit.noise_precision, *scaling, constant, tested_range
    )
