"""The normal likelihood of a few candidate signatures, with the nuisance coefficients integrated out."""

import numpy as np

from mutaprint.fitting.refinement.noise import MisfitScales, NoiseModel, Spectra

# The precision of a pseudo-observation that makes the shares sum to 1.
_SUM_PRECISION = 1e6
# The likelihood of a sample with typical misfit is raised to the power 1 / (1 + _MISFIT_TEMPERING), as real
# misfit has heavier tails than the model, and may lie along the signatures themselves.
_MISFIT_TEMPERING = 1.0


class LinearModel:
    """The likelihood of shares x is proportional to exp(projection @ x - x @ gram @ x / 2), for each sample.

    Arrays with a channel axis are whitened, and are float32 for speed. They enter only products that are
    computed sample by sample, so that no result depends on a sample's row.
    """

    def __init__(
        self,
        spectra: Spectra,
        noise: NoiseModel,
        columns: np.ndarray,
        shares: np.ndarray,
        expected: np.ndarray,
        scales: MisfitScales,
    ) -> None:
        """`columns` has the candidates; `shares` and `expected` are the current fit and its spectrum."""
        self.noise, self.candidate_count = noise, columns.shape[1]
        self.variance = noise.compute_variance(expected, spectra, scales.dispersion)
        self.whitening = 1 / np.sqrt(self.variance)
        self.weights = self.whitening * spectra.opportunity
        self.weights /= np.vecdot(shares @ noise.profiles, spectra.opportunity)[:, None]
        self.response = spectra.frequencies * self.whitening
        self.power = 1 / (1 + _MISFIT_TEMPERING * np.minimum(scales.factors, 1))

        self.design = self._build_design(columns)
        self.basis = noise.build_nuisance_basis(expected, shares, spectra, scales.factors, self.whitening)
        response = self.response.astype(np.float32)
        basis_gram = (self.basis @ self.basis.mT).astype(float)
        self.nuisance_covariance = np.linalg.inv(basis_gram + np.eye(self.basis.shape[1]))
        self.regression = (self.design @ self.basis.mT) @ self.nuisance_covariance
        self.gram = self._compute_products(self.design)[1]
        projection = np.matvec(self.design, response) - np.matvec(
            self.regression, np.matvec(self.basis, response)
        )
        self.projection = self.power * projection + _SUM_PRECISION

    def compute_residuals(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The spectrum, nuisance coefficients and whitened residuals at the candidates' `shares`."""
        fitted = np.vecmat(shares.astype(np.float32), self.design)
        residuals = (self.response - fitted).astype(np.float32)
        coefficients = np.matvec(self.nuisance_covariance, np.matvec(self.basis, residuals))
        residuals -= np.vecmat(coefficients.astype(np.float32), self.basis)
        return fitted / self.whitening, coefficients, residuals.astype(float)

    def compute_distance(self, differences: np.ndarray) -> np.ndarray:
        """The squared Mahalanobis length of each sample's difference between two spectra."""
        whitened = differences * self.whitening
        overlap = np.matvec(self.basis, whitened.astype(np.float32))
        explained = np.vecdot(overlap, np.matvec(self.nuisance_covariance, overlap))
        return self.power[:, 0] * (np.vecdot(whitened, whitened) - explained)

    def score_signatures(self, shares: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For every signature, the gradient of the log-likelihood at share 0, and a rough precision."""
        profiles = self.noise.profiles
        gradient = (self.power * residuals * self.weights) @ profiles.T
        gradient += _SUM_PRECISION * (1 - shares.sum(axis=1, keepdims=True))
        return gradient, self.power * (self.weights**2 @ (profiles.T**2 * self.noise.distinctness))

    def compute_entry_precision(self, columns: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """The precision of each signature in `columns`, were it to join candidates with `covariance`."""
        design = self._build_design(columns)
        overlap, cross = self._compute_products(design)
        norms = np.vecdot(design, design) - np.vecdot(overlap @ self.nuisance_covariance, overlap)
        return np.maximum(self.power * norms + _SUM_PRECISION - np.vecdot(cross @ covariance, cross), 1e-3)

    def _build_design(self, columns: np.ndarray) -> np.ndarray:
        design = self.noise.profiles.astype(np.float32)[columns]
        design *= self.weights.astype(np.float32)[:, None]
        return design

    def _compute_products(self, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The products of `design` with the nuisance basis, and with the candidates net of that basis."""
        overlap = (design @ self.basis.mT).astype(float)
        cross = design @ self.design.mT - overlap @ self.regression.mT
        return overlap, cross * self.power[:, None] + _SUM_PRECISION
