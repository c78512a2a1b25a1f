// Type no result here: every one is a value that a notebook exports with `export_values`.
#import "style.typ": apply-style, format-table, get-values, insert-figure

#let correlation = get-values("02")
#let search = get-values("04")
#let validation = get-values("05")
#let coverage = get-values("07")
#let p92 = get-values("08")
#let reliability = get-values("09")
#let lives = get-values("11")
#let inferred = get-values("12")
#let type304 = get-values("14")

#show: apply-style.with(
  title: [Which elements govern the creep life of steel? \ Two studies rerun, and a test on measured heats],
  abstract: [
    Sakurai et al. compared every subset of the elements in a carbon steel, and gave molybdenum
    alone a posterior probability of #search.published_mo_probability. Their data cannot be
    republished, so we check the method on simulated lives, and then apply it to
    #type304.test_count measured tests on #type304.heat_count heats of type 304 stainless steel.
    There it selects #type304.best_model, though the evidence for nitrogen rests on one heat.
    Composition reduces the error on a held-out heat from
    #type304.heat_rmse_without_composition to #type304.heat_rmse_with_composition decades of life.
    A second study proposed a generalised linear model for P92 steels. On similar steels, its error
    on held-out heats is #p92.heat_rmse_glm decades, against #p92.heat_rmse_constant for a constant.
    Finally, when our own model is extrapolated to the longest tests of #lives.steel_count steels,
    its 5% lower bound on life fails in #lives.below_bound_near of them over a short gap, and in
    #lives.below_bound_far over a long one.
  ],
)

= Question

Steel that carries a load at high temperature deforms slowly, or _creeps_, until it ruptures. Two
_heats_ of one grade, each a single melt, can differ severalfold in rupture life. A producer wants
to know which elements cause that difference, and a designer needs the life at times far longer
than most tests.

Both questions are hard for the same reason: a data set holds many tests, but few heats. The
elements vary together from heat to heat (_collinearity_), so an element with no effect can
correlate strongly with life. Sakurai et al. @sakurai addressed this by Bayesian model selection,
and a study of P92 steels @p92 by regression on all inputs. We rerun both, and ask which of their
conclusions hold on heats that the models have not seen.

= Method

*The model.* The Larson–Miller parameter combines the temperature $T$ in kelvin and the rupture life
$t$ in hours. Sakurai et al. regress it on the stress $sigma$ and on the contents $c_k$ of a subset
$S$ of the elements:
$ "LMP" = T (log_10 t + C) = w_0 + w_sigma log_10 sigma + sum_(k in S) w_k c_k + epsilon. $
Each subset is a model $M_S$. With Gaussian noise and a Gaussian prior on the coefficients $w$, its
_marginal likelihood_, which they call the evidence, has a closed form. Under equal prior
probabilities it gives the model's posterior probability:
$
  p(D | M_S) = integral p(D | w, M_S) p(w | M_S) dif w, quad quad
  P(M_S | D) = p(D | M_S) / (sum_(S') p(D | M_(S'))).
$
The integral penalises a term that does not improve the fit, by its _Occam factor_. An element's
_inclusion probability_ is the total probability of the models that contain it.

*Tests on one heat are not independent.* The published likelihood treats them as if they were, so it
attributes every difference between heats to composition. Our default, the _hierarchical_ model,
adds a random effect for each heat and integrates it out. We simulated studies in which only Mo acts,
and counted an element as selected when its inclusion probability passed a fixed threshold. With a
scatter of #reliability.heat_sd K between heats, the published likelihood gives a false positive in
#reliability.paper_false_positive_rate of studies, and the hierarchical one in
#reliability.default_false_positive_rate. They select Mo in #reliability.paper_power and
#reliability.default_power. At an equal false-positive rate of 5%, they select it in
#reliability.paper_matched_power and #reliability.default_matched_power (@roc).

#insert-figure("reliability/sure_detection")[
  ROC curves: the rate at which Mo is selected against the false-positive rate, as the threshold
  varies. The g-prior is a standard alternative that also treats tests as independent.
  Simulated data, from notebook 09.
] <roc>

*Scores.* We report the root mean squared error (RMSE) of log life in _decades_, or factors of ten.
To score a prediction for a new heat, we hold out all of that heat's tests.

= The rerun of Sakurai et al.

The study used #search.test_count low-stress tests on #search.heat_count heats of the carbon steel
STB410. It prints their compositions, but their lives may not be republished. We therefore simulate
lives from its final equation, in which only Mo acts. Selecting Mo is then circular: the rerun
checks our implementation, and shows what the published numbers would be if that equation were true.

#figure(
  format-table((
    ([Quantity], [Published], [Simulated lives]),
    ([Correlation of Mo with log life], correlation.published_mo_correlation, correlation.mo_correlation),
    ([Most probable of #search.model_count models], [Mo], search.best_model),
    ([Probability of Mo alone], search.published_mo_probability, search.mo_probability),
    ([Models in the best group by cross-validation], validation.published_low_cve_count, validation.low_cve_count),
    ([Held-out tests within one standard deviation], coverage.published_within_one_sd_count, coverage.within_one_sd_count),
  )),
  caption: [The published results beside one simulated study (notebooks 02 to 07).],
) <rerun>

The results are close to the published ones (@rerun, @sakurai-models), except for the probability of Mo
alone. In #search.repeat_count simulated studies its median is #search.repeat_median_probability,
and only #search.repeats_below_published fall below the published value. The published runner-up,
Mo with Cr at #search.published_mo_cr_probability, is too strong for lives that depend on Mo alone.

The ratio of those two published probabilities implies a $t$ statistic of #inferred.cr_t_statistic
for Cr, but not its sign. When we simulate an effect of that size, the hierarchical model gives Mo an
inclusion probability of #inferred.mo_inclusion. Cr gets #inferred.cr_inclusion if it lengthens
life, or #inferred.cr_inclusion_beta_binomial under a beta-binomial prior on the number of elements,
and #inferred.cr_inclusion_shorter_life if it shortens life. The printed numbers thus support Mo,
and leave Cr undecided (notebook 12).

#insert-figure("sakurai/sakurai_fig5", width: 72%)[
  The most probable models and their coefficients, as in Fig. 5 of Sakurai et al. Simulated lives
  on the published compositions, from notebook 04.
] <sakurai-models>

= The same method on measured heats of type 304

Sikka et al. @sikka tested #type304.heat_count heats of type 304 stainless steel with full chemical
analyses, and a public compilation @idaho gives #type304.test_count of their tests. This is the same
problem on another steel, with lives that were measured. A rule declared before the search gave the
candidates: every element that varies and was analysed in every heat (#type304.candidates). Every
model also allows for reannealing and grain size.

Of #type304.model_count models, the published method selects #type304.best_model, with a probability
of #type304.best_probability (@type304-models). The hierarchical model gives inclusion probabilities
of #type304.default_inclusion. Without the one heat that is richest in nitrogen, the published method
gives that element only #type304.nitrogen_without_richest_heat, while niobium stays selected.

When we repeat the search without each heat and then predict that heat, the RMSE is
#type304.heat_rmse_with_composition decades with composition, and
#type304.heat_rmse_without_composition without it. Independently,
Miyazaki et al. @miyazaki traced the scatter among other heats of this steel to Nb carbides and to
the available nitrogen. The longest of these tests lasted #type304.longest_test_h h, so the result
concerns short-term strength.

#insert-figure("type304/type304_fig5", width: 72%)[
  The most probable models of type 304 steel. Measured data, from notebook 14.
] <type304-models>

= The rerun of the P92 study

The study fitted linear, generalised linear (GLM) and boosted models of life to composition, heat
treatment and test conditions. The GLM was best on one random split, with an RMSE of
#p92.published_rmse of the range of lives. Its rows are unpublished, so we follow its protocol on
#p92.test_count tests on #p92.heat_count similar heats from the Materials Algorithms Project @map.

The GLM with a log link is best in #p92.glm_best_fraction of #p92.split_count random splits, with a
typical RMSE of
#p92.glm_rmse, against #p92.mean_rmse for predicting the mean. The comparison of coefficients is
inconclusive: #p92.weights_inside_count of the #p92.weight_count published weights lie inside our
intervals, which are wide.

A random split puts tests of one heat on both sides, so it does not test the design of a new steel.
With whole heats held out, the GLM's RMSE is #p92.heat_rmse_glm decades, against
#p92.heat_rmse_constant for a constant. Least squares on log life scores
#p92.heat_rmse_log_least_squares, our life model #p92.heat_rmse_life_model, and boosted trees that
use no composition #p92.heat_rmse_trees. These data do not show that composition improves the
prediction for a new heat of this steel.

= Extrapolation to long lives

Our life model gives each heat its own curve of life against stress and temperature, and one
predictive distribution for the median and the lower bound. To test it, we hold out the conditions
with the longest expected lives in each of #lives.steel_count steels, and train on conditions that
are shorter by a gap, either _near_ or _far_. The split uses a test's conditions and not its own
life, so early failures are held out too. The constants that govern extrapolation are fitted
without the steel that is scored.

The nominal 5% lower bound is above the measured life in #lives.below_bound_near of near tests and
#lives.below_bound_far of far tests, averaged over steels. In the worst steel these rates are
#lives.worst_steel_near and #lives.worst_steel_far. The median has an RMSE of #lives.rmse_near and
#lives.rmse_far decades, against #lives.larson_miller_rmse_near and #lives.larson_miller_rmse_far
for a quadratic Larson–Miller curve (@extrapolation, @held-out).

#figure(
  format-table(lives.test_d),
  caption: [
    Extrapolation to held-out tests, near / far. RMSE and bias are in decades. The pinball loss
    penalises both unsafe and needlessly low bounds on strength, so lower is better. The second row
    takes a fixed fraction of our median as the bound. Measured data, from notebook 11.
  ],
  placement: auto,
) <extrapolation>

#insert-figure("long_lives/lives_test_d")[
  Each steel's held-out tests against their forecasts. Measured data, from notebook 11.
] <held-out>

= Limits

- Neither study's own table was available. Our rerun of the first is a check of consistency, and our
  rerun of the second uses other steels.
- The selected elements are associations among the heats tested, and hold only within the tested
  ranges. An unmeasured property that varies with an element would give the same result.
- The form of the life model was chosen with these steels in view, so its scores are optimistic. The
  worst steel shows how far one material can depart from the average. No forecast is a design value.

`make reproduce` recomputes every number and figure in this paper from the data.

#bibliography("references.yml", title: [References], style: "ieee")
