"""Mutational signatures at any depth, from a gene panel to a whole genome."""

from mutaprint.common.errors import InputError, MutaprintError, OutputError, UsageError
from mutaprint.common.version import __version__
lazy from mutaprint.api.associate import AssociationResult, associate
lazy from mutaprint.api.compare import ComparisonResult, compare
lazy from mutaprint.api.count import CountResult, count
lazy from mutaprint.api.discover import discover
lazy from mutaprint.api.discover_result import DiscoveryResult
lazy from mutaprint.api.evaluate import EvaluationResult, evaluate
lazy from mutaprint.api.fit import fit
lazy from mutaprint.api.fit_result import FitResult
lazy from mutaprint.api.train import TrainResult, train
lazy from mutaprint.fitting.results import ClassFit
lazy from mutaprint.io.model_files import load_model
lazy from mutaprint.schema.model import Model

__all__ = [
    "AssociationResult",
    "ClassFit",
    "ComparisonResult",
    "CountResult",
    "DiscoveryResult",
    "EvaluationResult",
    "FitResult",
    "InputError",
    "Model",
    "MutaprintError",
    "OutputError",
    "TrainResult",
    "UsageError",
    "__version__",
    "associate",
    "compare",
    "count",
    "discover",
    "evaluate",
    "fit",
    "load_model",
    "train",
]
