"""Functions that build a `Chart` from result tables."""
