"""Tests of association between exposures and the variables of a sample sheet."""
