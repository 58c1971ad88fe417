"""Each sample's tissue, assay and preservation, from the options and the sheet."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from mutaprint.common.errors import InputError, UsageError, format_truncated_list
from mutaprint.common.names import normalize_name
from mutaprint.fitting.sample_metadata import SampleMetadata
from mutaprint.io.sample_sheets import find_column, get_text_column, parse_positive_column
from mutaprint.resources.assays import ASSAYS, build_region_assay, get_named_assay
from mutaprint.resources.hotspots import load_hotspot_positions
from mutaprint.schema.assay import Assay, AssayType, Preservation
lazy from mutaprint.counting.contexts import count_trinucleotides
lazy from mutaprint.io.genome import open_genome
lazy from mutaprint.io.regions import Regions, read_bed

type FilePath = str | PathLike[str]

# These match normalised names. Laboratories also record what says nothing of fixation, such as "DNA".
_FFPE = re.compile(r"(?<!non)(?<!not)(ffpe|formalin|paraffin)")
_FROZEN = re.compile(r"frozen|fresh|^ff$|nonffpe|notffpe")
_SHEET_ROLES = ("tissue", "cancer_type", "assay", "megabases", "preservation")


def resolve_sample_metadata(
    rows: pd.DataFrame,
    *,
    tissue: str | None,
    assay: FilePath | None,
    megabases: float | None,
    preservation: str | None,
    genome: FilePath | None,
    sheet_directory: Path,
    is_stratified: bool,
) -> tuple[SampleMetadata, list[Path]]:
    """The metadata, and the BED files that it read. The options fill what the sheet's `rows` leave empty."""
    source, tissue_column = rows.attrs.get("source", ""), find_column(rows.columns, "tissue")
    if tissue is not None and tissue_column is not None:
        raise UsageError(
            f"`tissue` and the column {tissue_column!r} of {source} both set the tissue; give only one"
        )
    if source and tissue is None and not any(find_column(rows.columns, role) for role in _SHEET_ROLES):
        raise InputError(
            f"{source}: has no column named 'tissue'; its columns are {format_truncated_list(rows.columns)}"
        )
    if preservation is not None and _parse_preservation(preservation) == Preservation.UNKNOWN:
        raise UsageError(f"`preservation` must be ffpe or frozen, not {preservation!r}")

    bed_paths: list[Path] = []
    sizes = np.nan_to_num(parse_positive_column(rows, "megabases"))
    assay_indices, stated = pd.MultiIndex.from_arrays([get_text_column(rows, "assay"), sizes]).factorize()
    assays = []
    for name, size in stated:
        size = size or (megabases if name.lower() in ("", "panel") else None)
        try:
            assays.append(
                resolve_assay(name or assay, size, genome, bed_paths, sheet_directory if name else Path())
            )
        except UsageError as error:
            if not name:
                raise
            raise InputError(f"{source}: {error}") from None

    if is_stratified:
        # A stratum holds part of a genome's mutations, so its count says nothing of the burden.
        assays = [ASSAYS["downsampled"] if item.kind == AssayType.GENOME else item for item in assays]

    preservations = get_text_column(rows, "preservation")
    codes = {
        name: _parse_preservation(name) or _parse_preservation(preservation or "")
        for name in preservations.unique()
    }
    tissue_role = "tissue" if tissue_column else "cancer_type"
    columns = {
        "tissue": get_text_column(rows, tissue_role) if tissue is None else tissue.strip(),
        "assay_index": assay_indices,
        "preservation": preservations.map(codes).astype(np.int32),
    }
    metadata = SampleMetadata(
        table=pd.DataFrame(columns, rows.index),
        assays=assays,
        tissue_source=source if tissue is None else "`tissue`",
        has_oncotree_codes="oncotree" in (tissue_column or "").lower(),
        has_free_text_tissues=tissue is None and tissue_column is None,
    )
    return metadata, bed_paths


def _parse_preservation(text: str) -> Preservation:
    name = normalize_name(text)
    if _FFPE.search(name):
        return Preservation.FFPE
    return Preservation.FROZEN if _FROZEN.search(name) else Preservation.UNKNOWN


def resolve_assay(
    assay: FilePath | None,
    megabases: float | None,
    genome: FilePath | None,
    bed_paths: list[Path],
    directory: Path,
) -> Assay:
    """A named assay, or one from a BED file, which may be in `directory` and is added to `bed_paths`."""
    name = str(assay or "")
    if not name.lower().endswith((".bed", ".bed.gz")) and not (Path(name).suffix and Path(name).is_file()):
        return get_named_assay(name, megabases)

    path = directory / name if (directory / name).is_file() else Path(name)
    regions = read_bed(path)
    bed_paths.append(path)
    contexts = None if genome is None else count_trinucleotides(regions, open_genome(genome)).tolist()
    size = megabases or regions.megabases
    region_assay = build_region_assay(f"{path.name} ({size:.3g} Mb)", size, contexts)
    return replace(region_assay, driver_genes=_find_covered_genes(regions))


def _find_covered_genes(regions: Regions) -> frozenset[str]:
    """The genes with a hotspot in the regions. A BED file does not state its build, so either will do."""
    hotspots = pd.Series(load_hotspot_positions(None))
    genes: set[str] = set()
    for chromosome, by_position in hotspots.groupby(level=0):
        positions = by_position.index.get_level_values(1).to_numpy()
        genes.update(by_position[regions.find_overlaps(chromosome, positions - 1, positions)])
    return frozenset(genes)
