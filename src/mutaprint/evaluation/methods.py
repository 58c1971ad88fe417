"""The methods that `evaluate` compares."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from mutaprint.fitting.estimators import Estimator, NetworkEstimator
from mutaprint.fitting.neural.registry import get_architecture
from mutaprint.fitting.pipeline import estimate_shares
from mutaprint.resources.annotations import annotate_catalogue, load_catalogue
from mutaprint.resources.assays import load_assay_tables
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.model import Model
from mutaprint.training.downsampling import build_replicate_observations
from mutaprint.training.labelled_cohort import LabelledCohort


class EvaluatedMethod(Protocol):
    @property
    def name(self) -> str: ...

    def predict_shares(self, replicates: np.ndarray, replicate_ids: list[str]) -> dict[str, pd.DataFrame]:
        """By name of estimate, one row of shares for each of `replicates` (repeats, samples, channels)."""
        ...


@dataclass(frozen=True)
class NetworkMethod:
    """A model's shares, as `fit` reports them."""

    name: str
    model: Model
    tissues: np.ndarray
    is_default: bool
    """Whether it stands for the default of `fit`, which refines it by likelihood in the default catalogue."""

    def predict_shares(self, replicates: np.ndarray, replicate_ids: list[str]) -> dict[str, pd.DataFrame]:
        model = self.model
        observations = build_replicate_observations(
            replicates, self.tissues, model.mutation_type, model.assay_tables
        )
        default_catalogue = load_catalogue(model.mutation_type) if self.is_default else None
        catalogue = default_catalogue or annotate_catalogue(model.catalogue)
        estimate = estimate_shares(
            NetworkEstimator(catalogue, model, jobs=1, refines=self.is_default), observations
        )
        has_posterior = get_architecture(model.config.architecture).predicts_distribution
        assignment = estimate.assignment if has_posterior else None
        return _tabulate_estimates(self.name, estimate.exposures, assignment, catalogue.names)


@dataclass(frozen=True)
class CatalogueMethod:
    """An estimator that needs no training, run on each tissue separately."""

    estimator_type: type[Estimator]
    catalogue: Catalogue
    tissues: np.ndarray
    candidates: dict[str, np.ndarray]
    """By tissue, a mask of the signatures that the estimator may use."""
    seed: int

    @property
    def name(self) -> str:
        return self.estimator_type.name

    def predict_shares(self, replicates: np.ndarray, replicate_ids: list[str]) -> dict[str, pd.DataFrame]:
        repeat_count, sample_count, _ = replicates.shape
        exposures, assignment = np.zeros((2, repeat_count, sample_count, len(self.catalogue.names)))
        # An estimator that pools samples must not see several replicates of one genome together.
        single_repeats = [slice(repeat, repeat + 1) for repeat in range(repeat_count)]
        repeat_slices = single_repeats if self.estimator_type.pools_samples else [slice(None)]
        for tissue in np.unique(self.tissues):
            rows, columns = np.flatnonzero(self.tissues == tissue), np.flatnonzero(self.candidates[tissue])
            catalogue = self.catalogue.select(self.candidates[tissue])
            estimator = self.estimator_type(catalogue, seed=self.seed, jobs=1)
            for repeats in repeat_slices:
                observations = build_replicate_observations(
                    replicates[repeats, rows],
                    self.tissues[rows],
                    catalogue.mutation_type,
                    load_assay_tables(),
                )
                estimate = estimator.fit(observations)
                for output, shares in ((exposures, estimate.exposures), (assignment, estimate.assignment)):
                    output[repeats, rows[:, None], columns] = shares.reshape(-1, len(rows), len(columns))
        has_posterior = self.estimator_type.has_posterior
        return _tabulate_estimates(
            self.name, exposures, assignment if has_posterior else None, self.catalogue.names
        )


@dataclass(frozen=True)
class ConstantMethod:
    """One prediction for each sample, whatever its mutations."""

    name: str
    shares: pd.DataFrame

    def predict_shares(self, replicates: np.ndarray, replicate_ids: list[str]) -> dict[str, pd.DataFrame]:
        return {self.name: pd.concat([self.shares] * len(replicates))}


@dataclass(frozen=True)
class ExternalMethod:
    """Another tool's shares, indexed by replicate id."""

    name: str
    shares: pd.DataFrame

    def predict_shares(self, replicates: np.ndarray, replicate_ids: list[str]) -> dict[str, pd.DataFrame]:
        has_predictions = self.shares.index.isin(replicate_ids).any()
        return {self.name: self.shares.reindex(replicate_ids)} if has_predictions else {}


def compute_leave_one_out_means(scored: LabelledCohort, labelled: LabelledCohort) -> np.ndarray:
    """For each scored sample, the mean shares of the other patients of its tissue or, if none, of all."""
    means = np.empty_like(scored.shares)
    for row, (tissue, patient) in enumerate(zip(scored.tissues, scored.patients, strict=True)):
        is_other_patient = labelled.patients != patient
        is_same_tissue = is_other_patient & (labelled.tissues == tissue)
        is_used = is_same_tissue if is_same_tissue.any() else is_other_patient
        means[row] = labelled.shares[is_used].mean(axis=0) if is_used.any() else 1 / means.shape[1]
    return means


def _tabulate_estimates(
    name: str, exposures: np.ndarray, assignment: np.ndarray | None, signatures: tuple[str, ...]
) -> dict[str, pd.DataFrame]:
    return {
        key: pd.DataFrame(shares.reshape(-1, len(signatures)), columns=list(signatures))
        for key, shares in {name: exposures, f"{name} (assignment)": assignment}.items()
        if shares is not None
    }
