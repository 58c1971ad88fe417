"""The cohort and the initial model that `train` builds from its inputs."""

from mutaprint.api.labelled_cohort import read_labelled_cohort, resolve_label_catalogue
from mutaprint.fitting.neural.registry import DEFAULT_ARCHITECTURE
from mutaprint.io.matrices import read_count_matrix
from mutaprint.schema.mutation_types import SBS96
from mutaprint.training.model_initialization import create_untrained_model


def build_untrained_model(counts, labels, sheet, **options):
    cohort, names = read_labelled_cohort(read_count_matrix(counts), labels, sheet)
    config = DEFAULT_ARCHITECTURE.create_config(tissue_count=2)
    return cohort, create_untrained_model(
        cohort, resolve_label_catalogue(names, SBS96, None), config, 0, **options
    )
