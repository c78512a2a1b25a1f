"""Notebook output: computed text, tables, exported values, claims and exercise feedback."""
