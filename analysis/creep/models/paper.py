"""Sakurai's life model: LMP with C = 20 is linear in log stress, and shifted by composition."""

from analysis.creep.data.lmp import CONVENTIONAL_CONSTANT
from analysis.creep.models.polynomial import PolynomialModel


class PaperModel(PolynomialModel):
    """The paper's model. As published, it has no heat effect and ignores run-outs."""

    default_method = "paper"
    default_constant = CONVENTIONAL_CONSTANT
