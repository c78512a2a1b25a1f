"""Sakurai et al. 2021 (doi:10.1080/27660400.2021.1951505): its numbers, its steps, their checks."""
