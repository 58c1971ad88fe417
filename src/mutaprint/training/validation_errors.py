"""The errors on held-out patients that a model file records."""

import numpy as np

from mutaprint.fitting.neural.inference import fit_network
from mutaprint.schema.model import Model
from mutaprint.training.downsampling import (
    ALL_MUTATIONS,
    EVALUATION_DEPTHS,
    build_replicate_observations,
    draw_replicates,
)
from mutaprint.training.labelled_cohort import LabelledCohort


def compute_errors_by_depth(model: Model, cohort: LabelledCohort, prefix: str) -> dict[str, float]:
    """The mean L1 error of the exposures, under the keys `{prefix}_l1_{depth}`."""
    errors = {}
    for depth in (*EVALUATION_DEPTHS, ALL_MUTATIONS):
        replicates = draw_replicates(cohort.counts, depth, 2, model.seed)
        observations = build_replicate_observations(
            replicates, cohort.tissues, model.mutation_type, model.assay_tables
        )
        exposures = fit_network(observations, model, jobs=1).exposures
        differences = exposures.reshape(len(replicates), len(cohort), -1) - cohort.shares
        errors[f"{prefix}_l1_{depth}"] = round(float(np.abs(differences).sum(axis=-1).mean()), 4)
    return errors
