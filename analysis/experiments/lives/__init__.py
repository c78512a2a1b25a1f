"""Experiments on the life model's forecasts of held-out tests: notebook 11."""
