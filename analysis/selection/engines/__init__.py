"""The engines, which choose the subsets to score. Each returns a `plan.Survey`."""
