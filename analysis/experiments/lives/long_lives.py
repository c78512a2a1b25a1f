"""Test D on a set of steels, at both gaps."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from analysis.evaluation.holdout import Predictor, predict_held_out
from analysis.evaluation.scores import average_over_tables
from analysis.evaluation.splits import GAPS, split_long_lives


def predict_long_lives(
    steels: Mapping[str, pd.DataFrame], predictors: Mapping[str, Predictor]
) -> pd.DataFrame:
    """Return `predict_held_out`'s rows for test D on `steels`, with the name of each `gap`."""
    frames = [
        predict_held_out(steels, partial(split_long_lives, gap=gap), predictors).assign(gap=name)
        for name, gap in GAPS.items()
    ]
    return pd.concat(frames, ignore_index=True)


def format_by_gap(predictions: pd.DataFrame, by: str = "model") -> pd.DataFrame:
    """Score `predictions` by the column `by`, averaging steels. Each cell reads "near / far"."""
    scores = average_over_tables(predictions, [by, "gap"])
    scores = scores.drop(columns="interval score", errors="ignore")
    cells = scores.apply(lambda c: c.map(("{:.0f}" if "%" in c.name else "{:z.2f}").format))
    cells = cells.replace("nan", "–").groupby(by, sort=False).agg(" / ".join)
    return cells.replace("– / –", "–")
