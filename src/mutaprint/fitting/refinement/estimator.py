"""Fit any catalogue with a network that was trained on the reference genomes."""

from dataclasses import replace

import numpy as np

from mutaprint.fitting.interface import Estimate, Observations
from mutaprint.fitting.neural.inference import fit_network
from mutaprint.fitting.refinement.block_refinement import Refinement
from mutaprint.fitting.refinement.false_artefacts import remove_false_artefacts
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.model import Model


def fit_with_reference(
    observations: Observations,
    model: Model,
    catalogue: Catalogue,
    *,
    refines: bool = True,
    jobs: int | None = None,
) -> Estimate:
    """Shares of the signatures of `catalogue`, which is annotated.

    Without `refines`, a model's own catalogue gets the network's prediction unchanged.
    """
    is_own = catalogue.names == model.signatures and np.allclose(
        catalogue.profiles, model.profiles, atol=1e-5
    )
    if is_own and not refines:
        return fit_network(observations, model, jobs=jobs)
    refinement = Refinement(model.catalogue, catalogue, is_own)
    estimate = fit_network(observations, model, jobs=jobs, refine=refinement.apply)
    if refinement.transfer is None or estimate.prior is None:
        return estimate
    prior, is_unknown = estimate.prior, refinement.transfer.is_unmatched & ~catalogue.is_background
    estimate = remove_false_artefacts(estimate, observations, model, refinement, is_unknown)
    return replace(estimate, prior=prior @ refinement.transfer.weights.astype(np.float32))
