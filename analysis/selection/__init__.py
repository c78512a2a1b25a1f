"""Bayesian selection among linear models, independent of creep data, files and plots."""
