"""Designed experiments: groups of replicates compared with a control group."""

from mutaprint.experiments.analysis import ExperimentResult, analyze_experiment

__all__ = ["ExperimentResult", "analyze_experiment"]
