"""Rebuild the default SBS96 network from the public data: python benchmarks/build_models.py

It starts from the pcawg network, and trains on the labels that build_catalogue.py writes, on a GPU if JAX
finds one. No test split is read. An interrupted build resumes.
"""

import argparse
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
from harness import WORK, read_data
from warm_start import transfer_weights

from mutaprint.api.labelled_cohort import read_labelled_cohort
from mutaprint.cli.display import show_terminal_output
from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.neural.registry import DEFAULT_ARCHITECTURE
from mutaprint.io.matrices import read_count_matrix
from mutaprint.io.model_files import load_model, save_model
from mutaprint.resources.catalogues import PUBLISHED_CATALOGUE, load_profiles
from mutaprint.resources.models import PCAWG_MODEL, get_bundled_model_path
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.model import Model
from mutaprint.schema.mutation_types import SBS96
from mutaprint.training.labelled_cohort import LabelledCohort, Partition
from mutaprint.training.loop import run_training
from mutaprint.training.model_initialization import create_untrained_model
from mutaprint.training.pipeline import finalize_model, partition_cohort

EPOCHS = 32
# Few genomes have POLD1's signatures, but augmentation adds them to other genomes.
MIN_LABEL_COUNT = 2
CONFIG_OVERRIDES = {
    "learning_rate": 7e-4,
    "dropout_rate": 0.0,
    "exposure_jitter": 0.5,
    "max_epoch_examples": 250_000,
    "early_stopping_epochs": EPOCHS,
    "early_stopping_tolerance": 0.02,
    "stream_count": 2,
}
# A genome's sampling weight is its tissue's size to this power, so that small tissues are learnt too.
TISSUE_SIZE_EXPONENT = -0.25
# The fractions of the examples that are simulated from the published profiles, as other studies' benchmarks
# are, with the atlas's published attributions and with the catalogue's labels.
ATLAS_LABEL_FRACTION, OWN_LABEL_FRACTION = 0.33, 0.03
# Deep examples follow one labelling convention: only every sixth genome with the atlas's labels gives them.
ATLAS_LABEL_MAX_DEPTH, ATLAS_LABEL_DEEP_INTERVAL = 300, 6
# This signature is the network's oxidative artefact, so it is not one of a tumour's own.
OXIDATION_SIGNATURE, MAX_OXIDATION_SHARE = "SBS45", 0.05


def read_reference_cohort(directory: Path, catalogue: Catalogue) -> LabelledCohort:
    def read_table(name: str) -> pd.DataFrame:
        return pd.read_csv(directory / f"{name}.SBS96.tsv", sep="\t", index_col=0)

    labels = read_table("labels")[list(catalogue.names)]
    labels = labels[labels[OXIDATION_SIGNATURE] <= MAX_OXIDATION_SHARE].assign(**{OXIDATION_SIGNATURE: 0.0})
    sheet = read_table("sheet").loc[labels.index]
    tissues = sheet["tissue"].fillna("")
    weights = tissues.map(tissues.value_counts()) ** TISSUE_SIZE_EXPONENT
    counts = pd.concat([read_data("atlas/SBS96.tsv.gz"), read_data("genomes15k/SBS96.tsv.gz")], axis=1)
    matrix = read_count_matrix(counts[labels.index])
    return read_labelled_cohort(matrix, labels, sheet.assign(weight=weights / weights.mean()))[0]


def simulate_cohort(
    source: LabelledCohort, profiles: np.ndarray, total_weight: float, name: str
) -> LabelledCohort:
    """Noise-free genomes with the shares and burdens of `source`."""
    return replace(
        source,
        counts=np.rint(source.burdens[:, None] * (source.shares @ profiles)).astype(np.int64),
        patients=np.strings.add(source.patients, f"/{name}"),
        weights=source.weights * total_weight / source.weights.sum(),
    )


def add_simulated_genomes(training: LabelledCohort, model: Model) -> LabelledCohort:
    published_profiles = load_profiles(SBS96, PUBLISHED_CATALOGUE).to_frame()
    published = (
        published_profiles.combine_first(model.catalogue.to_frame())[list(model.signatures)].to_numpy().T
    )
    atlas_labels = read_data("atlas/exposures.SBS.tsv.gz").reindex(
        columns=list(model.signatures), fill_value=0
    )
    atlas_labels = atlas_labels[(atlas_labels[OXIDATION_SIGNATURE] == 0) & (atlas_labels.sum(axis=1) > 0)]
    atlas = training[np.isin(training.sample_ids, atlas_labels.index) & (training.burdens >= 300)]
    atlas_shares = normalize_rows(atlas_labels.loc[atlas.sample_ids].to_numpy(float))
    max_depths = np.where(np.arange(len(atlas)) % ATLAS_LABEL_DEEP_INTERVAL, ATLAS_LABEL_MAX_DEPTH, np.inf)
    atlas = replace(atlas, shares=atlas_shares, hrd=np.full(len(atlas), np.nan), max_depths=max_depths)
    total_weight = training.weights.sum() / (1 - ATLAS_LABEL_FRACTION - OWN_LABEL_FRACTION)
    cohorts = [
        training,
        simulate_cohort(atlas, published, ATLAS_LABEL_FRACTION * total_weight, "atlas"),
        simulate_cohort(
            training[training.burdens >= 300], published, OWN_LABEL_FRACTION * total_weight, "own"
        ),
    ]
    names = [item.name for item in fields(LabelledCohort)]
    return LabelledCohort(*(np.concatenate([getattr(cohort, name) for cohort in cohorts]) for name in names))


def prepare_training(
    directory: Path, epochs: int
) -> tuple[Model, LabelledCohort, LabelledCohort, np.ndarray]:
    """The initial model, its training genomes, and the real cohort with its partitions."""
    catalogue = load_profiles(SBS96)
    cohort = read_reference_cohort(directory, catalogue)
    config = replace(DEFAULT_ARCHITECTURE.create_config(tissue_count=0), epochs=epochs, **CONFIG_OVERRIDES)
    partitions = partition_cohort(cohort, config, use_sheet_validation=True, seed=0)
    training = cohort[partitions == Partition.TRAIN]
    model = create_untrained_model(
        training,
        catalogue,
        config,
        seed=0,
        min_label_count=MIN_LABEL_COUNT,
    )
    model = transfer_weights(load_model(get_bundled_model_path("SBS96", PCAWG_MODEL)), model)
    return model, add_simulated_genomes(training, model), cohort, partitions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=Path, default=WORK / "labels", help="build_catalogue.py's output")
    parser.add_argument("--epochs", type=int, default=EPOCHS, help="fewer are faster, and less accurate")
    arguments = parser.parse_args()
    model, training, cohort, partitions = prepare_training(arguments.labels, arguments.epochs)
    with show_terminal_output():
        outcome = run_training(model, training, cohort[partitions == Partition.VALIDATION], WORK / "resume")
    model = finalize_model(outcome.model, cohort, partitions)
    save_model(model, get_bundled_model_path("SBS96"))
    print(model.validation)


if __name__ == "__main__":
    main()
