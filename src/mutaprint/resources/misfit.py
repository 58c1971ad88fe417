"""How real genomes depart from their best mixture of signatures, as build_catalogue.py estimated it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from mutaprint.resources.catalogues import DEFAULT_CATALOGUE, get_catalogue_path
from mutaprint.schema.mutation_types import MutationType

# Added to a channel's probability, as a fraction of the uniform one, before misfit is taken relative to it.
RELATIVE_FLOOR = 0.1
_DEFAULT_DISPERSION = 0.05


@dataclass(frozen=True)
class Misfit:
    """The relative residuals of a typical genome have covariance diag(dispersion) + factors.T @ factors."""

    dispersion: np.ndarray
    factors: np.ndarray
    """(factor, channel)"""

    @property
    def mean_variance(self) -> float:
        return float(np.mean(self.dispersion + (self.factors**2).sum(axis=0)))


def get_misfit_path(mutation_type: MutationType) -> Path:
    return get_catalogue_path(mutation_type, DEFAULT_CATALOGUE).with_suffix(".misfit.tsv")


@cache
def load_misfit(mutation_type: MutationType) -> Misfit:
    path, channel_count = get_misfit_path(mutation_type), len(mutation_type.channels)
    if not path.exists():
        return Misfit(np.full(channel_count, _DEFAULT_DISPERSION), np.zeros((0, channel_count)))
    columns = np.loadtxt(path, dtype=str, delimiter="\t", skiprows=1)[:, 1:].astype(float).T
    return Misfit(columns[0], np.ascontiguousarray(columns[1:]))
