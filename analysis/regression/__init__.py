"""Screening, GLMs, boosting and error measures. Knows nothing of steel, files or plots."""
