"""Estimation of exposures from counts."""
