"""The catalogues that a user names: reading, rescaling and restricting them."""

from collections.abc import Collection, Sequence

import numpy as np

from mutaprint.common.errors import InputError, UsageError, format_truncated_list
from mutaprint.common.progress import log
from mutaprint.io.catalogue_sources import expand_catalogue_source
from mutaprint.io.grids import TableSource, describe_source
from mutaprint.io.matrices import read_catalogue
from mutaprint.resources import context_scaling
from mutaprint.resources.annotations import annotate_catalogue
from mutaprint.schema.catalogue import Catalogue


def list_catalogue_files(sources: Sequence[TableSource]) -> list[TableSource]:
    return [table for source in sources for table in expand_catalogue_source(source)]


def resolve_catalogues(
    sources: Sequence[TableSource], channels: Collection[str] = ()
) -> dict[str, Catalogue]:
    """The annotated catalogues of files, directories and names, by mutation type."""
    catalogues: dict[str, Catalogue] = {}
    descriptions: dict[str, str] = {}
    for table in list_catalogue_files(sources):
        catalogue, description = (
            read_catalogue(table, channels=channels),
            describe_source(table, "signatures"),
        )
        root_name = catalogue.mutation_type.root.name
        if root_name in descriptions:
            raise InputError(
                f"{descriptions[root_name]} and {description} both have {root_name} signatures; "
                "give one catalogue for each mutation type"
            )
        descriptions[root_name] = description
        catalogues[catalogue.mutation_type.name] = annotate_catalogue(catalogue)
    return catalogues


def adapt_catalogue(
    catalogue: Catalogue, *, genome_build: str | None, input_build: str | None, has_coding_assay: bool
) -> Catalogue:
    """`catalogue` with profiles for the whole genome of the samples' build.

    `genome_build` is the user's choice. `input_build`, which the input states, rescales only a catalogue
    whose own composition is recognised. `has_coding_assay` says that the fit corrects for coding sequence.
    """
    builds = [
        name
        for name in context_scaling.list_compositions()
        if not name.endswith(context_scaling.EXOME_SUFFIX)
    ]
    if genome_build is not None and genome_build not in builds:
        raise UsageError(f"`genome_build={genome_build}` is unknown; expected one of: {', '.join(builds)}")
    detected = context_scaling.detect_composition(catalogue)
    source = detected or context_scaling.REFERENCE_BUILD
    source_build = source.removesuffix(context_scaling.EXOME_SUFFIX)
    if source != source_build:
        if not has_coding_assay:
            return catalogue
        log.warning(
            f"The {catalogue.mutation_type.name} signatures are normalised to the exome. They were rescaled "
            "to the genome, so that the assay is corrected for once."
        )
    target = genome_build or (input_build if detected and input_build in builds else None) or source_build
    return context_scaling.rescale_catalogue(catalogue, source, target)


def select_signatures(
    catalogues: dict[str, Catalogue], only: Sequence[str], exclude: Sequence[str]
) -> dict[str, Catalogue]:
    """Keep the named signatures. A catalogue of which `only` names none keeps all of its own."""
    known_names = [name for catalogue in catalogues.values() for name in catalogue.names]
    if unknown_names := [name for name in (*only, *exclude) if name not in known_names]:
        raise UsageError(
            f"not in the catalogue: {format_truncated_list(unknown_names)}; "
            f"it has {format_truncated_list(known_names)}"
        )
    selected = {}
    for type_name, catalogue in catalogues.items():
        is_named = np.array([name in only for name in catalogue.names])
        is_kept = (is_named | ~is_named.any()) & np.array([name not in exclude for name in catalogue.names])
        if not is_kept.any():
            raise UsageError(f"`only` and `exclude` leave no signature to fit to the {type_name} counts")
        selected[type_name] = catalogue.select(is_kept)
    return selected
