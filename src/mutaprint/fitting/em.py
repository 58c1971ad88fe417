"""The expectation-maximisation (EM) update for counts ~ Poisson(activities @ profiles + baseline).

Shapes: counts (sample, channel), activities (sample, signature), profiles (signature, channel). Only
operators are used, so the functions accept the arrays of any namespace (numpy, JAX).
"""

from mutaprint.common.arrays import Array


def compute_em_factors(counts: Array, activities: Array, profiles: Array, baseline: Array = 0) -> Array:
    """The gradient of sum(counts * log(means)) with respect to `activities`."""
    return (counts / (activities @ profiles + baseline)) @ profiles.T


def attribute_counts(counts: Array, activities: Array, profiles: Array, baseline: Array = 0) -> Array:
    """The E-step: the expected number of each sample's counts that each signature caused."""
    return activities * compute_em_factors(counts, activities, profiles, baseline)


def update_activities(
    counts: Array, activities: Array, profiles: Array, sensitivities: Array = 1, baseline: Array = 0
) -> Array:
    """One E-step and M-step. `sensitivities` are the counts expected from one unit of each activity."""
    return attribute_counts(counts, activities, profiles, baseline) / sensitivities
