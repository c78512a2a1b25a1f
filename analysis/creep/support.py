"""The candidates that a search singles out."""

from analysis.creep.models import support
from analysis.selection.search import SearchResult


def singled_out(result: SearchResult) -> list[str]:
    """Return the candidates of `result` with a support of 0.95 or more, the highest first."""
    return list(support.rank_by_support(result, support.SINGLED_OUT).index)
