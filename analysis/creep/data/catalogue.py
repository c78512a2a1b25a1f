"""The names of the tables that `datasets.load` knows. data/README.md describes each."""

SIMULATED = ("stb410-simulated", "p92-simulated")
MEASURED = ("type304", "type316h", "type316h-sodium", "type316l", "alloy617", "t23")
# The subsets of the MAP table, each with the query that selects it.
SUBSETS = {
    "map-2.25cr": "Cr < 4",
    "map-p92": "9 <= Cr <= 12 and W >= 0.5",
    "map-9-12cr": "8 <= Cr <= 13",
}
TABLE_NAMES = (*MEASURED, *SIMULATED, *SUBSETS)
