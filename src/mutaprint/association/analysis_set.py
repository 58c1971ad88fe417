"""The samples that enter a test, the conditions for testing them, and the form of a test's results."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mutaprint.association.design import average_by_cluster, build_basis, encode_covariates, is_collinear

MIN_SAMPLES = 10
MIN_PER_PARAMETER = 5
MIN_IN_LEVEL = 5
MIN_CARRIERS = 3


@dataclass(frozen=True)
class AnalysisSet:
    """One row for each sample that has the variable and all covariates."""

    exposures: np.ndarray
    covariates: pd.DataFrame
    patient_ids: np.ndarray

    def select_rows(self, rows: np.ndarray) -> AnalysisSet:
        return AnalysisSet(self.exposures[rows], self.covariates[rows], self.patient_ids[rows])

    @cached_property
    def patients(self) -> np.ndarray:
        """Codes from 0, in order of first appearance."""
        return pd.factorize(self.patient_ids)[0]

    @property
    def patient_count(self) -> int:
        return int(self.patients.max(initial=-1)) + 1

    @property
    def unit_name(self) -> str:
        """The independent units, for messages."""
        return "samples" if self.patient_count == len(self.patients) else "patients"

    @cached_property
    def basis(self) -> np.ndarray:
        return build_basis(encode_covariates(self.covariates))

    @cached_property
    def patient_basis(self) -> np.ndarray:
        return build_basis(self.average_by_patient(encode_covariates(self.covariates)))

    @cached_property
    def patient_exposures(self) -> np.ndarray:
        return self.average_by_patient(self.exposures)

    def average_by_patient(self, values: np.ndarray) -> np.ndarray:
        return values if self.patient_count == len(values) else average_by_cluster(values, self.patients)

    def find_size_obstacle(self, *, within_patients: bool) -> str:
        """Why there are too few data for a regression, or ""."""
        min_patients = MIN_IN_LEVEL if within_patients else MIN_SAMPLES
        if self.patient_count < min_patients:
            return f"fewer than {min_patients} {self.unit_name} have a value"
        basis, unit_name = (
            (self.basis, "samples") if within_patients else (self.patient_basis, self.unit_name)
        )
        if len(basis) < MIN_PER_PARAMETER * (basis.shape[1] + 1):
            return f"fewer than {MIN_PER_PARAMETER} {unit_name} for each parameter"
        return ""

    def find_column_obstacles(self, columns: np.ndarray, noun: str, *, within_patients: bool) -> np.ndarray:
        """For each of `columns` (sample, column), why it cannot enter a regression, or ""."""
        obstacles = np.full(columns.shape[1], "", dtype=object)
        basis = self.basis if within_patients else self.patient_basis
        columns = columns if within_patients else self.average_by_patient(columns)
        obstacles[is_collinear(columns, basis)] = f"the covariates determine this {noun}"
        differs = columns != np.median(columns, axis=0)
        if within_patients:
            differs = self.average_by_patient(differs.astype(float))
        is_rare = np.count_nonzero(differs, axis=0) < MIN_CARRIERS
        obstacles[is_rare] = f"the {noun} differs in fewer than {MIN_CARRIERS} {self.unit_name}"
        return obstacles


@dataclass(frozen=True)
class Comparison:
    """The tests of every signature against one numeric variable, or against one level."""

    estimates: np.ndarray
    """float, (signature, 4): effect, lower, upper and p; NaN where no test was made."""
    notes: np.ndarray
    test: str
    sample_count: int
    covariates: tuple[str, ...]

    @classmethod
    def create_empty(cls, data: AnalysisSet, notes: str | np.ndarray, test: str = "") -> Comparison:
        sample_count, signature_count = data.exposures.shape
        estimates, notes = (
            np.full((signature_count, 4), np.nan),
            np.full(signature_count, notes, dtype=object),
        )
        return cls(estimates, notes, test, sample_count, tuple(data.covariates))
