"""Creep tests: tables, units, data sets, the Larson–Miller parameter and life."""
