"""The untrained model that a cohort and a configuration define."""

from dataclasses import replace

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.em import attribute_counts
from mutaprint.fitting.neural.registry import get_architecture
from mutaprint.resources.annotations import annotate_catalogue
from mutaprint.resources.artefacts import load_artefact_definitions
from mutaprint.resources.assays import load_assay_tables
from mutaprint.resources.processes import load_process_definitions
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.model import Model, ModelConfig, ProcessDefinition
from mutaprint.training.labelled_cohort import LabelledCohort, compute_tissue_means
from mutaprint.training.process_labels import compute_process_labels

# A process is reported only if the cohort has this many positive and this many negative genomes.
MIN_LABEL_COUNT = 8
_PROFILE_EM_STEPS = 300


def create_untrained_model(
    cohort: LabelledCohort,
    catalogue: Catalogue,
    config: ModelConfig,
    seed: int,
    *,
    artefacts: bool = True,
    min_label_count: int = MIN_LABEL_COUNT,
) -> Model:
    """A profile of `catalogue` that is NaN is estimated from the cohort's counts and labels.

    `min_label_count` replaces MIN_LABEL_COUNT for the processes that signatures define.
    """
    tissues = tuple(sorted(set(cohort.tissues.tolist()) - {""}))
    architecture = get_architecture(config.architecture)
    catalogue = replace(catalogue, profiles=_estimate_missing_profiles(catalogue.profiles, cohort))
    has_artefacts = artefacts and architecture.predicts_artefacts
    return Model(
        channels=catalogue.mutation_type.channels,
        signatures=catalogue.names,
        profiles=catalogue.profiles.astype(np.float32),
        tissues=tissues,
        priors=compute_tissue_means(cohort, cohort.shares, tissues),
        assay_tables=load_assay_tables(),
        processes=_select_processes(cohort, catalogue, tissues, min_label_count)
        if architecture.predicts_distribution
        else (),
        artefacts=load_artefact_definitions(catalogue.mutation_type) if has_artefacts else (),
        config=config,
        seed=seed,
    )


def _estimate_missing_profiles(profiles: np.ndarray, cohort: LabelledCohort) -> np.ndarray:
    """EM over the NaN rows of `profiles`, with the shares and the other profiles fixed."""
    is_missing = np.isnan(profiles).any(axis=1)
    profiles = np.where(is_missing[:, None], 1 / profiles.shape[1], profiles)
    spectra = normalize_rows(cohort.counts)
    for _ in range(_PROFILE_EM_STEPS if is_missing.any() else 0):
        attributed = attribute_counts(spectra.T, profiles.T, cohort.shares.T, 1e-12).T
        profiles[is_missing] = normalize_rows(attributed[is_missing] + 1e-12)
    return profiles


def _select_processes(
    cohort: LabelledCohort, catalogue: Catalogue, tissues: tuple[str, ...], min_label_count: int
) -> tuple[ProcessDefinition, ...]:
    """The bundled processes that the cohort supports, with their signatures recognised by profile."""
    annotated, processes = annotate_catalogue(catalogue), []
    for definition in load_process_definitions():
        names = annotated.select(annotated.find_counterparts(definition.signatures)).names
        # Absent COSMIC names stay in the definition, which `fit` also applies to other catalogues.
        absent_names = [name for name in definition.signatures if name not in catalogue.names]
        process = replace(definition, signatures=(*names, *absent_names))
        [labels] = compute_process_labels(
            [process], catalogue.names, cohort.shares, cohort.burdens, cohort.hrd
        ).T
        if process.min_share is None:
            label_counts = {
                name: _count_rarer_class(labels[cohort.tissues == name]) for name in tissues or ("",)
            }
            supported = tuple(name for name, count in label_counts.items() if count >= MIN_LABEL_COUNT)
            processes.append(replace(process, tissues=supported))
        elif _count_rarer_class(labels) >= min_label_count:
            processes.append(replace(process, tissues=(*tissues, "")))
    return tuple(processes)


def _count_rarer_class(labels: np.ndarray) -> int:
    # Labels between 0 and 1 do not count, as they may be another model's predictions.
    return min((labels == 1).sum(), (labels == 0).sum())
