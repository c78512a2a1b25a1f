"""The repeated searches of notebook 09, whose results are stored in data/.

`python -m analysis.experiments.stored_results NAME` rewrites data/experiment_NAME.csv.
"""

import argparse
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.creep.data.catalogue import SUBSETS
from analysis.creep.datasets import DATA_DIRECTORY, load
from analysis.experiments.detection import HEAT_SDS, run_detection_studies
from analysis.experiments.negative_controls import score_negative_controls
from analysis.experiments.scenario_scores import score_scenario
from analysis.experiments.scenarios import ALL_SCENARIOS

# Reserved for reporting. Do not tune the model on these studies; the tests use other seeds.
SEED = 2027

_load_once = cache(load)


@dataclass(frozen=True)
class Experiment:
    """`run_repeat(case, rng)` returns the rows of one repeat of one of `cases`."""

    case_column: str
    cases: Sequence[Any]
    run_repeat: Callable[[Any, np.random.Generator], pd.DataFrame]
    repeat_count: int


EXPERIMENTS = {
    "negative_controls": Experiment(
        "table",
        list(SUBSETS),
        lambda name, rng: score_negative_controls(_load_once(name).table, rng, 1),
        50,
    ),
    "detection": Experiment(
        "heat_sd", HEAT_SDS, lambda heat_sd, rng: run_detection_studies(heat_sd, rng, 1), 150
    ),
    "scenarios": Experiment(
        "scenario",
        list(ALL_SCENARIOS),
        lambda name, rng: score_scenario(ALL_SCENARIOS[name], rng, 1),
        50,
    ),
}


def compute_repeat(name: str, case_index: int, repeat: int) -> pd.DataFrame:
    """Return the rows of one `repeat` of one case of the experiment `name`, from its own seed."""
    experiment = EXPERIMENTS[name]
    case = experiment.cases[case_index]
    rows = experiment.run_repeat(case, np.random.default_rng([SEED, case_index, repeat]))
    rows.insert(0, experiment.case_column, case)
    return rows


def write_results(name: str) -> None:
    """Recompute the experiment `name`, and replace its file in data/."""
    experiment = EXPERIMENTS[name]
    tasks = product([name], range(len(experiment.cases)), range(experiment.repeat_count))
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        table = pd.concat(pool.map(compute_repeat, *zip(*tasks, strict=True), chunksize=5))
    table.round(6).to_csv(_get_path(name), index=False, float_format="%g", lineterminator="\n")


def load_results(name: str) -> pd.DataFrame:
    """Return the stored rows of the experiment `name`, one of `EXPERIMENTS`."""
    return pd.read_csv(_get_path(name))


def _get_path(name: str) -> Path:
    return DATA_DIRECTORY / f"experiment_{name}.csv"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=EXPERIMENTS)
    write_results(parser.parse_args().name)
