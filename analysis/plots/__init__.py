"""Figures by subject. Each function returns a `Figure`; `style.show_figure` saves and shows it."""
