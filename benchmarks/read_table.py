"""Time and peak memory of reading 100,000 simulated tests, and of rejecting too many."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl
import pandas as pd

from analysis.errors import InputError
from analysis.reader import read_tests
from analysis.reader.limits import MAX_ROWS
from benchmarks.workloads import get_peak_megabytes, run_in_subprocess

ELEMENTS = ["C", "Si", "Mn", "P", "S", "Cr", "Mo", "Cu", "Al", "N"]


def simulate_tests(row_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Tests on 500 heats, in 14 columns."""
    contents = pd.DataFrame(rng.uniform(0.01, 0.5, (500, 10)).round(3), columns=ELEMENTS)
    heats = rng.integers(len(contents), size=row_count)
    tests = {
        "Heat": [f"H{heat}" for heat in heats],
        "T (°C)": rng.choice([500, 550, 600, 650], row_count),
        "Stress (MPa)": rng.uniform(40, 300, row_count).round(1),
        "Life (h)": (10 ** rng.uniform(2, 5, row_count)).round(1),
    }
    return pd.DataFrame(tests).join(contents.loc[heats].reset_index(drop=True))


def write_table(path: Path, row_count: int) -> None:
    table = simulate_tests(row_count, np.random.default_rng(0))
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [list(table), *table.itertuples(index=False)]:
            sheet.append(row)
        book.save(path)
    elif "semicolons" in path.name:
        table.to_csv(path, index=False, sep=";", decimal=",")
    else:
        table.to_csv(path, index=False)


def measure_read(path: Path) -> tuple[str, float, float]:
    start = time.perf_counter()
    try:
        outcome = f"{len(read_tests(path).table):,} tests read"
    except InputError:
        outcome = "rejected"
    return outcome, time.perf_counter() - start, get_peak_megabytes()


def tabulate_files():
    yield "File of 14 columns", "MB", "Outcome", "Seconds", "Peak MB"
    sizes = dict.fromkeys(["commas.csv", "semicolons.csv", "workbook.xlsx"], 100_000)
    with TemporaryDirectory() as directory:
        for name, size in (sizes | {"too-long.csv": MAX_ROWS + 1}).items():
            write_table(path := Path(directory, name), size)
            yield name, path.stat().st_size / 1e6, *run_in_subprocess(measure_read, path)
