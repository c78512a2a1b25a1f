"""The constants of the default life model. docs/methods.md gives the reasons for them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ExtrapolationConfig:
    """The constants that apply past the longest informative test. None of them affects the fit."""

    # Fitted on held-out long tests of measured steels. Both are in decades of stress, and refer to
    # one decade of extrapolation in life. The SD is one grid step above the fitted value.
    strength_loss: float = 0.01
    strength_sd: float = 0.055
    # Chosen as round numbers, in decades of life. At the first two distances the parametric forms
    # have half the weight, where they shorten life and where they lengthen it.
    lowering_distance: float = 1.0
    raising_distance: float = 3.0
    onset_margin: float = 0.25  # before the longest test, at which the SD starts to grow
    other_heat_discount: float = 0.5  # from the duration of a test on another heat or treatment


@dataclass(frozen=True)
class Config:
    """Priors, thresholds and sizes. An SD is in decades of life, unless its comment differs."""

    # The basis.
    stress_unit: float = 0.25  # decades: about the SD of log stress in a test programme
    stress_length_scale: float = 1.5  # of the smooth terms, in stress units
    temperature_length_scale_k: float = 200.0
    softening: float = 0.0015  # decades by which the hot strength falls per K
    rank: int = 24  # smooth functions per melt. The surface has 1.5 times as many, the kernel 2.

    # The priors. That of a variance has the weight of a fraction of one observed coefficient, so
    # it matters only where heats are few.
    constant_mean: float = 25.0  # of the Larson–Miller constant, which is about 15 to 35 in steels
    constant_sd: float = 7.0
    typical_slope: float = 8  # decades of life per decade of stress
    noise_sd: float = 0.1
    heat_sd: float = 0.15  # of each way in which heats differ. Shared terms have twice this.
    family_ratio: float = 3  # SD of families, over that of heats
    family_weight: float = 4  # a few families cannot estimate their own variance
    max_smooth_sd: float = 0.8  # above this, a few basis functions overfit single stresses
    max_scaling: float = 0.5  # decades of stress
    # Without a least SD between melts, null candidates can fit a few melts perfectly by chance.
    min_melt_sd: float = 0.05

    # Outlier tests. A residual must exceed both a number of SDs and a number of decades.
    outlier_z: float = 4
    suspect_z: float = 3  # the same for a run-out, an early failure, a heat and a content
    outlier_residual: float = 0.3  # a factor of two is ordinary in creep
    gross_outlier_residual: float = 1.0  # also the SD of an outlier heat

    # Outlier heats.
    flat_slope_ratio: float = 0.4  # of its family's stress exponent, below which a melt is flat
    min_screened_melts: int = 6
    max_outlier_heats: int = 3  # per search, for their lives
    shortlist_size: int = 7  # the leading candidates, on which each suspect is tested
    bayes_factor: float = 3  # for a suspect, times the number of melts that could have been one
    min_robust_support: float = 0.6  # of a singled-out candidate, without any one melt

    extrapolation: ExtrapolationConfig = ExtrapolationConfig()


CONFIG = Config()
