"""The registry of estimators. Each turns `Observations` into an `Estimate`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from mutaprint.common.errors import UsageError
from mutaprint.common.progress import log
from mutaprint.fitting.interface import Estimate, Observations
from mutaprint.fitting.refinement.cohort_shares import is_informative_cohort, replace_with_cohort_shares
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.model import Model
lazy from mutaprint.fitting.bayes import fit_bayes
lazy from mutaprint.fitting.mix import fit_mix
lazy from mutaprint.fitting.nnls import fit_nnls
lazy from mutaprint.fitting.refinement.estimator import fit_with_reference


@dataclass(frozen=True)
class Estimator(ABC):
    catalogue: Catalogue
    model: Model | None = None
    seed: int = 0
    jobs: int | None = None
    refines: bool = False
    """Whether the likelihood updates the model's prediction in deep samples, as for the default model."""
    is_user_catalogue: bool = False

    name: ClassVar[str]
    needs_model: ClassVar[bool] = False
    pools_samples: ClassVar[bool] = False
    """Whether a sample's result depends on the other samples."""
    uses_prior: ClassVar[bool] = True
    has_posterior: ClassVar[bool] = False
    """Whether `assignment` is a Bayes estimate that differs from the posterior mean."""

    @property
    def has_quantile_assignment(self) -> bool:
        """Whether the model's own shares and assignment are reported as they are."""
        return self.model is not None and self.model.has_quantile_assignment and not self.refines

    @abstractmethod
    def fit(self, observations: Observations) -> Estimate: ...


class NetworkEstimator(Estimator):
    name, needs_model, has_posterior = "network", True, True

    def fit(self, observations: Observations) -> Estimate:
        assert self.model
        estimate = fit_with_reference(
            observations, self.model, self.catalogue, refines=self.refines, jobs=self.jobs
        )
        if self.is_user_catalogue and is_informative_cohort(observations, self.catalogue):
            log.info(f"The {self.catalogue.mutation_type.name} shares use priors learnt from this cohort.")
            return replace_with_cohort_shares(
                estimate, observations, self.catalogue, seed=self.seed, jobs=self.jobs
            )
        return estimate


class BayesEstimator(Estimator):
    name, pools_samples, has_posterior = "bayes", True, True

    def fit(self, observations: Observations) -> Estimate:
        return fit_bayes(observations, self.catalogue, seed=self.seed, jobs=self.jobs)


class NnlsEstimator(Estimator):
    name, uses_prior = "nnls", False

    def fit(self, observations: Observations) -> Estimate:
        return fit_nnls(observations, self.catalogue, seed=self.seed, jobs=self.jobs)


class MixEstimator(Estimator):
    name, pools_samples = "mix", True

    def fit(self, observations: Observations) -> Estimate:
        return fit_mix(observations, self.catalogue, seed=self.seed, jobs=self.jobs)


ESTIMATORS: dict[str, type[Estimator]] = {
    estimator.name: estimator for estimator in (NetworkEstimator, BayesEstimator, NnlsEstimator, MixEstimator)
}


def get_estimator_type(name: str) -> type[Estimator]:
    if name not in ESTIMATORS:
        raise UsageError(f"`method={name}` is unknown; expected one of: {', '.join(ESTIMATORS)}")
    return ESTIMATORS[name]
