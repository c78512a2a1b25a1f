"""The forms of life model. A new form subclasses `LifeModel` and adds a line here."""

from analysis.creep.models.base import LifeModel
from analysis.creep.models.hierarchical.model import HierarchicalModel
from analysis.creep.models.paper import PaperModel
from analysis.creep.models.shifted import ShiftedModel

MODEL_FORMS: dict[str, type[LifeModel]] = {
    "hierarchical": HierarchicalModel,
    "paper": PaperModel,
    "shifted": ShiftedModel,
}
