"""Counts, their labels and a sheet, joined into the cohort that `train` and `evaluate` work on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mutaprint.api.options import parse_names
from mutaprint.common.errors import InputError, UsageError, format_truncated_list
from mutaprint.common.progress import log
from mutaprint.io.grids import TableSource, describe_source
from mutaprint.io.matrices import align_catalogue, read_catalogue, read_exposures
from mutaprint.io.sample_sheets import (
    SheetSource,
    find_column,
    get_text_column,
    parse_positive_column,
    read_sheet,
    select_sample_rows,
)
from mutaprint.resources.catalogues import DEFAULT_CATALOGUE, PUBLISHED_CATALOGUE, load_profiles
from mutaprint.resources.tissues import group_tissues, match_tissue
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.model import Model, hash_spectra
from mutaprint.schema.mutation_types import MutationType
from mutaprint.training.labelled_cohort import LabelledCohort

_BOOLEAN_VALUES = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def read_labelled_cohort(
    matrix: CountMatrix, exposures: TableSource, samples: SheetSource | None
) -> tuple[LabelledCohort, tuple[str, ...]]:
    """Every sample that has labels and mutations, sorted by id, and the names of the signatures."""
    labels, source = (
        read_exposures(exposures, samples=matrix.sample_ids),
        describe_source(exposures, "exposures"),
    )
    counts = pd.DataFrame(matrix.counts, list(matrix.sample_ids), copy=False)
    if len(unknown_ids := labels.index.difference(counts.index)):
        raise InputError(
            f"{source}: labels samples that the counts lack: {format_truncated_list(unknown_ids)}"
        )
    is_usable = (labels.sum(axis=1) > 0) & (counts.sum(axis=1)[labels.index] > 0)
    if not is_usable.any():
        raise InputError(f"{source}: no sample has both mutations and exposures")
    if not is_usable.all():
        log.info(f"Excluded {(~is_usable).sum():,} samples with no mutations or no exposures.")
    labels = labels[is_usable].sort_index()
    sheet = pd.DataFrame(index=labels.index)
    if samples is not None:
        sheet = select_sample_rows(read_sheet(samples, sample_ids=matrix.sample_ids), labels.index)
    labelled_counts, tissues = (
        np.ascontiguousarray(counts.loc[labels.index]),
        get_text_column(sheet, "tissue"),
    )
    cohort = LabelledCohort(
        sample_ids=labels.index.to_numpy(str),
        counts=labelled_counts,
        shares=labels.div(labels.sum(axis=1), axis=0).to_numpy(),
        tissues=tissues.map(group_tissues(tissues.tolist())).to_numpy(str),
        patients=_read_patients(sheet, labelled_counts),
        splits=get_text_column(sheet, "split").to_numpy(str),
        weights=np.nan_to_num(parse_positive_column(sheet, "weight"), nan=1.0),
        hrd=_parse_probabilities(sheet, "hrd"),
        max_depths=np.full(len(labels), np.inf),
    )
    return cohort, tuple(labels.columns)


def select_split(cohort: LabelledCohort, split: str | Sequence[str] | None) -> LabelledCohort:
    if not split:
        return cohort
    names, present = parse_names(split), sorted(set(cohort.splits.tolist()) - {""})
    if not present:
        raise UsageError("`split` needs a sheet (`samples`) with a 'split' column")
    if absent := [name for name in names if name not in present]:
        raise UsageError(
            f"no labelled sample is in split {format_truncated_list(absent)}; "
            f"the sheet has {format_truncated_list(present)}"
        )
    return cohort[np.isin(cohort.splits, names)]


def _read_patients(sheet: pd.DataFrame, counts: np.ndarray) -> np.ndarray:
    """Each sample's patient. Where none is named, exact copies of a spectrum are one patient."""
    patients = get_text_column(sheet, "patient").to_numpy(str)
    return np.where(patients == "", hash_spectra(counts), patients)


def _parse_probabilities(sheet: pd.DataFrame, role: str) -> np.ndarray:
    text = get_text_column(sheet, role).str.lower().replace(_BOOLEAN_VALUES).str.replace(",", ".")
    numbers = pd.to_numeric(text, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if len(invalid := text[(text != "").to_numpy() & ~((numbers >= 0) & (numbers <= 1))]):
        column = find_column(sheet.columns, role)
        raise InputError(
            f"{sheet.attrs['source']}: {column} must be true, false or from 0 to 1, not {invalid.iloc[0]!r}"
        )
    return numbers


def resolve_label_catalogue(
    names: Sequence[str], mutation_type: MutationType, signatures: TableSource | None
) -> Catalogue:
    """The labelled signatures, from `signatures` or else the bundled ones. A profile in neither is NaN."""
    channels = list(mutation_type.channels)
    if signatures is not None:
        source = describe_source(signatures, "signatures")
        catalogue = read_catalogue(signatures, channels=channels)
        profiles = align_catalogue(catalogue, mutation_type, source, "the counts").to_frame()
        if missing := [name for name in names if name not in profiles]:
            raise InputError(f"{source}: lacks the labelled signatures {format_truncated_list(missing)}")
    else:
        # Labels in COSMIC v3's names alone are taken to come from its published profiles.
        bundled = [load_profiles(mutation_type, name) for name in (PUBLISHED_CATALOGUE, DEFAULT_CATALOGUE)]
        frames = [catalogue.to_frame() for catalogue in bundled if catalogue]
        profiles = max(frames, key=lambda frame: frame.columns.isin(names).sum(), default=pd.DataFrame())
    return Catalogue.from_frame(profiles.reindex(index=channels, columns=list(names)).astype(float))


def match_model_tissues(tissues: np.ndarray, model: Model, source: str) -> np.ndarray:
    """The model's name for each tissue, or "" if it has none."""
    names = {name: match_tissue(name, model.tissues, source, coded=True) or "" for name in set(tissues)}
    return np.array([names[name] for name in tissues])
