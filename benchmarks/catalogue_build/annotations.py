"""Names and annotations. COSMIC v3.6 is read here alone, after every signature has been chosen."""

import numpy as np
import pandas as pd
from harness import read_cosmic
from scipy.optimize import linear_sum_assignment

from catalogue_build.selection import count_replications
from mutaprint.common.arrays import compute_cosine_matrix
from mutaprint.resources.annotations import UNKNOWN_AETIOLOGY, load_annotations

NAMING_COSINE = 0.9
CARRIER_SHARE = 0.05
MAX_TISSUES, MIN_TISSUE_FRACTION = 4, 0.1


def read_aligned_cosmic(mutation_type):
    prefix = mutation_type.name.rstrip("0123456789")
    return read_cosmic(f"v3.6_{prefix}_GRCh37").loc[list(mutation_type.channels)]


def assign_names(profiles, published):
    """The name of each profile's one-to-one COSMIC counterpart; without one, SBS-N1, SBS-N2 and so on."""
    cosmic = read_aligned_cosmic(published.mutation_type)
    # A later name for a published profile, as SBS22a is for SBS22, is not free.
    is_later = compute_cosine_matrix(cosmic.T.to_numpy(), published.profiles).max(axis=1) < 0.995
    later = cosmic.loc[:, is_later & ~cosmic.columns.isin(published.names)]
    cosines = compute_cosine_matrix(profiles, later.T.to_numpy())
    pairs = zip(*linear_sum_assignment(cosines * (cosines >= NAMING_COSINE), maximize=True), strict=True)
    names = {row: later.columns[column] for row, column in pairs if cosines[row, column] >= NAMING_COSINE}
    unnamed = [row for row in range(len(profiles)) if row not in names]
    prefix = published.mutation_type.name.rstrip("0123456789")
    names |= {row: f"{prefix}-N{number}" for number, row in enumerate(unnamed, 1)}
    return [names[row] for row in range(len(profiles))]


def annotate_signatures(catalogue, sources, genomes, shares, candidates):
    """One row a signature: its source, its support, its tissues and its nearest signature in COSMIC v3.6."""
    cosmic = read_aligned_cosmic(catalogue.mutation_type)
    cosines = compute_cosine_matrix(catalogue.profiles, cosmic.T.to_numpy())
    own_columns = cosmic.columns.get_indexer(list(catalogue.names))
    columns = np.where(own_columns >= 0, own_columns, cosines.argmax(axis=1))
    carriers = [genomes.sheet[column >= CARRIER_SHARE].drop_duplicates("patient") for column in shares.T]
    known = load_annotations()
    table = {
        "source": sources,
        "aetiology": [
            known[name].aetiology if name in known else UNKNOWN_AETIOLOGY for name in catalogue.names
        ],
        "patients": [len(sheet) for sheet in carriers],
        "replications": count_replications(catalogue.profiles, candidates),
        "tissues": [format_tissues(sheet["group"]) for sheet in carriers],
        "cosmic_counterpart": cosmic.columns[columns],
        "cosmic_cosine": cosines[np.arange(len(columns)), columns].round(3),
    }
    return pd.DataFrame(table, pd.Index(catalogue.names, name="signature"))


def format_tissues(tissues):
    counts = tissues.value_counts().head(MAX_TISSUES)
    return ", ".join(
        f"{name} ({count})" for name, count in counts.items() if count >= MIN_TISSUE_FRACTION * len(tissues)
    )
