"""Driver hotspots as evidence against homologous recombination deficiency (HRD).

PIK3CA and AKT1 hotspots are rarer in breast tumours with HRD. Simulated hotspots are independent of the
labels, so a network ignores them. A model whose tables have `hrd_driver_rates` adds their likelihood ratio.
"""

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.drivers import compute_driver_likelihood_ratio
from mutaprint.fitting.interface import Observations
from mutaprint.resources.tissues import get_standard_tissue
from mutaprint.schema.assay import expand_driver_rates
from mutaprint.schema.model import Model

# The hotspots' frequency with and without HRD, relative to all breast tumours, a fifth of which have HRD.
_DEFICIENT_RATE_RATIO, _PROFICIENT_RATE_RATIO = 0.4, 1.15


def add_driver_evidence(
    p_hrd: np.ndarray, observations: Observations, exposures: np.ndarray, model: Model
) -> np.ndarray:
    """`p_hrd`, updated by Bayes' rule in the samples whose counts may contain drivers."""
    tables, posterior = model.assay_tables, p_hrd.copy()
    for tissue in tables.hrd_driver_rates:
        names = [name for name in model.tissues if get_standard_tissue(name) == tissue]
        rows = np.isin(observations.tissues, names) & observations.background.any(axis=1)
        selected = observations[rows]
        rates = expand_driver_rates(tables.hrd_driver_rates, tissue, model.mutation_type)
        spectra = normalize_rows((exposures[rows] @ model.profiles + 1e-7) * selected.opportunity)
        other_counts = (
            (selected.counts.sum(axis=1, keepdims=True) + 0.5) * spectra + selected.background - rates
        )
        deficient_likelihood, proficient_likelihood = (
            compute_driver_likelihood_ratio(selected.counts, other_counts, ratio * rates, tables)
            for ratio in (_DEFICIENT_RATE_RATIO, _PROFICIENT_RATE_RATIO)
        )
        deficient, proficient = p_hrd[rows] * deficient_likelihood, (1 - p_hrd[rows]) * proficient_likelihood
        posterior[rows] = deficient / (deficient + proficient)
    return posterior
