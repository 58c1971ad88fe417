"""Signatures on the context composition of another genome build, or of an exome."""

from dataclasses import replace

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.resources.catalogues import load_known_profiles
from mutaprint.resources.tables import load_table
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.mutation_types import MutationType

REFERENCE_BUILD = "GRCh37"
EXOME_SUFFIX = "_exome"
RODENT_PREFIXES = ("mm", "rn")

# A signature identifies a composition if, with that undone, it is within this L1 distance of a bundled one.
# The GRCh37 exome moves a signature by 0.3, mm10 by 0.06, and GRCh38 by 0.006.
_MAX_ANCHOR_DISTANCE = 0.02
_TIE_FRACTION = 0.98


def list_compositions() -> list[str]:
    """The names of builds, and of some builds' exomes. REFERENCE_BUILD is first."""
    return list(load_table("build_enrichment")[0])[1:]


def get_enrichment(mutation_type: MutationType, composition: str) -> np.ndarray:
    """The frequency of each channel's context relative to REFERENCE_BUILD; 1 for a type without contexts."""
    by_context = {row["context"]: float(row[composition]) for row in load_table("build_enrichment")}
    contexts = mutation_type.reference_contexts or ("",) * len(mutation_type.channels)
    return np.array([by_context.get(context, 1.0) for context in contexts])


def rescale_catalogue(catalogue: Catalogue, source: str, target: str) -> Catalogue:
    """`catalogue`, whose profiles are for the composition `source`, with profiles for `target`."""
    if source == target:
        return catalogue
    factors = get_enrichment(catalogue.mutation_type, target) / get_enrichment(
        catalogue.mutation_type, source
    )
    return replace(catalogue, profiles=normalize_rows(catalogue.profiles * factors))


def collapse_to_root(catalogue: Catalogue) -> Catalogue:
    root = catalogue.mutation_type.root
    return replace(
        catalogue, mutation_type=root, profiles=catalogue.mutation_type.collapse(catalogue.profiles, root)
    )


def detect_composition(catalogue: Catalogue) -> str | None:
    """The composition that the profiles are for, if some are rescaled copies of bundled ones."""
    catalogue = collapse_to_root(catalogue)
    if (known := load_known_profiles(catalogue.mutation_type)) is None:
        return None
    # Peaked signatures hardly change with composition, but every composition has the same nearest one.
    nearest = known.profiles[(np.sqrt(catalogue.profiles) @ np.sqrt(known.profiles).T).argmax(axis=1)]
    scores = {}
    for composition in list_compositions():
        restored = rescale_catalogue(catalogue, composition, REFERENCE_BUILD).profiles
        scores[composition] = np.maximum(
            _MAX_ANCHOR_DISTANCE - np.abs(restored - nearest).sum(axis=1), 0
        ).sum()
    # Of compositions that differ by little more than rounding, the first listed.
    threshold = _TIE_FRACTION * max(scores.values())
    return next((composition for composition, score in scores.items() if score > threshold), None)


def convert_to_reference_scale(catalogue: Catalogue) -> Catalogue:
    """`catalogue` in the channels and the composition of the bundled ones, for comparison with them."""
    source = detect_composition(catalogue) or REFERENCE_BUILD
    return rescale_catalogue(collapse_to_root(catalogue), source, REFERENCE_BUILD)
