"""The evidences (marginal likelihoods) that score a subset. docs/search.md gives their models."""

from analysis.selection.evidence.base import Evidence
from analysis.selection.evidence.g_prior import GPrior
from analysis.selection.evidence.hierarchical import EFFECT_RANGE, SCATTER_SCALE, Hierarchical
from analysis.selection.evidence.hyper_g import HyperG
from analysis.selection.evidence.jzs import ZellnerSiow
from analysis.selection.evidence.paper import Paper

__all__ = ["EFFECT_RANGE", "EVIDENCES", "METHODS", "SCATTER_SCALE", "Evidence"]

EVIDENCES: dict[str, type[Evidence]] = {
    "hierarchical": Hierarchical,
    "g-prior": GPrior,
    "paper": Paper,
    "hyper-g": HyperG,
    "jzs": ZellnerSiow,
}
METHODS = tuple(EVIDENCES)
