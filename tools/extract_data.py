"""Write the measured tables in data/ from the two public data sets that they are extracts of.

    python -m tools.extract_data SOURCE_DIRECTORY OUTPUT_DIRECTORY

SOURCE_DIRECTORY holds idaho/ and t23/, with the files that data/README.md names.
"""

import argparse
import shutil
from pathlib import Path

import pandas as pd

ZERO_CELSIUS_K = 273.15
# Each extract's rows in the Idaho data set. Reference 44 also has 20 tests of type 316.
IDAHO_QUERIES = {
    "type304": "Reference == 44 and `Alloy Designation`.str.startswith('SS304')",
    "type316l": "Reference == 18",
    "type316h-sodium": "Reference == 24",
    "alloy617": "Reference == 33",
    "type316h": "Reference == 39",
}
CONTENT_SUFFIX = ", wt.%"


def normalise_idaho_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rupture tests among `rows` of Creep_Data.csv, in K, MPa, hours and mass%.

    A content of 0 means "not analysed" and becomes blank. Iron, which is the balance, is dropped.
    A row with no heat name takes its alloy's label.
    """
    rows = rows.dropna(subset="Creep Rupture Life (h)")
    tests = pd.DataFrame(
        {
            "heat": rows["Heat"].fillna(rows["Alloy Grade"]),
            "temperature_k": rows["Temperature of Creep Test (C)"] + ZERO_CELSIUS_K,
            "stress_mpa": rows["Stress (Mpa)"],
            "rupture_h": rows["Creep Rupture Life (h)"],
        }
    )
    contents = rows.filter(like=CONTENT_SUFFIX).drop(columns=f"Fe{CONTENT_SUFFIX}")
    contents.columns = contents.columns.str.removesuffix(CONTENT_SUFFIX)
    tests = tests.join(contents.mask(contents == 0).dropna(axis=1, how="all"))
    tests["grain_size_um"] = rows["Grain size (μm)"]
    if (is_reannealed := rows["Treatment"] == "Reannealed").any():
        tests["condition"] = is_reannealed.map({False: "as received", True: "reannealed"})
    return tests


def read_t23(directory: Path) -> pd.DataFrame:
    """Return the T23 tests in `directory`, with the tensile strength (MPa) at each temperature."""
    names = ["stress_mpa", "celsius", "rupture_h"]
    tests = pd.read_csv(directory / "data_T23.csv", comment="#", names=names)
    names = ["celsius", "tensile_mpa"]
    tensile = pd.read_csv(directory / "tensile_T23.csv", comment="#", names=names)
    tests = tests.merge(tensile, how="left", validate="many_to_one")
    tests = tests.assign(heat="T23", temperature_k=tests.celsius + ZERO_CELSIUS_K)
    return tests[["heat", "temperature_k", "stress_mpa", "rupture_h", "tensile_mpa"]]


def write_extracts(source_directory: Path, output_directory: Path) -> None:
    """Write every extract, and the licence of each data set, into `output_directory`."""
    idaho = pd.read_csv(source_directory / "idaho" / "Creep_Data.csv", header=1)
    tables = {
        name: normalise_idaho_rows(idaho.query(query)) for name, query in IDAHO_QUERIES.items()
    }
    tables["t23"] = read_t23(source_directory / "t23")
    (output_directory / "licences").mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        path = output_directory / f"{name}.csv"
        table.to_csv(path, index=False, float_format="%.10g", lineterminator="\n")
    for name in ("idaho", "t23"):
        licence = source_directory / name / "LICENSE"
        shutil.copyfile(licence, output_directory / "licences" / f"{name}.txt")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source_directory", type=Path)
    parser.add_argument("output_directory", type=Path)
    write_extracts(**vars(parser.parse_args()))
