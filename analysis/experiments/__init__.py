"""The validation experiments of notebooks 09 to 11, for the search and the life model."""

COMPARED_METHODS = (
    "paper",
    "g-prior",
    "hierarchical",
)  # in notebooks 09 and 10
