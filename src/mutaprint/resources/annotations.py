"""Recognise signatures by profile, and attach what is known of them."""

from dataclasses import replace
from functools import cache

import numpy as np

from mutaprint.common.arrays import compute_cosine_matrix
from mutaprint.resources.catalogues import DEFAULT_CATALOGUE, load_known_profiles, load_profiles
from mutaprint.resources.context_scaling import (
    RODENT_PREFIXES,
    convert_to_reference_scale,
    detect_composition,
)
from mutaprint.resources.tables import load_table
from mutaprint.schema.catalogue import Catalogue, SignatureAnnotation, SignatureRole
from mutaprint.schema.mutation_types import MutationType

UNKNOWN_AETIOLOGY = "Unknown"

# At this cosine a profile is recognised whatever its name, unless the profile of that name is about as close.
_DECISIVE_COSINE, _NAME_TOLERANCE = 0.97, 0.02
# The least cosine at which a signature is taken for its namesake, and for a signature of another name.
_NAMESAKE_COSINE, _COUNTERPART_COSINE = 0.88, 0.92
# A profile counts as clock-like only this close to SBS1 or SBS5.
_CLOCK_COSINE = 0.96
_MIN_RECOGNISED_FRACTION = 0.45


@cache
def load_annotations() -> dict[str, SignatureAnnotation]:
    """By COSMIC name."""
    return {
        row["signature"]: SignatureAnnotation(
            row["signature"], row["aetiology"], SignatureRole(row["role"]), row["colour"]
        )
        for row in load_table("aetiologies")
    }


def load_catalogue(mutation_type: MutationType, name: str = DEFAULT_CATALOGUE) -> Catalogue | None:
    """A bundled catalogue with its annotations, or None if it lacks `mutation_type`."""
    catalogue = load_profiles(mutation_type, name)
    return catalogue and annotate_catalogue(catalogue)


def annotate_catalogue(catalogue: Catalogue) -> Catalogue:
    """`catalogue` with annotations. A COSMIC name is trusted only where no bundled profile contradicts it."""
    known = load_known_profiles(catalogue.mutation_type.root)
    known_names = np.array(known.names if known else [], str)
    cosines = np.zeros((len(catalogue.names), 0))
    if known:
        cosines = compute_cosine_matrix(convert_to_reference_scale(catalogue).profiles, known.profiles)
    matches = [
        _find_counterpart(name, row, known_names) for name, row in zip(catalogue.names, cosines, strict=True)
    ]
    best_cosines = dict(sorted(matches))
    annotations = []
    for name, (counterpart, cosine) in zip(catalogue.names, matches, strict=True):
        aetiology = UNKNOWN_AETIOLOGY if counterpart or name in load_annotations() else ""
        annotation = load_annotations().get(counterpart, SignatureAnnotation(counterpart, aetiology))
        is_best = cosine == best_cosines[counterpart]
        if annotation.role == SignatureRole.CLOCK and not (is_best and cosine >= _CLOCK_COSINE):
            annotation = replace(annotation, role=SignatureRole.BACKGROUND)
        # Two signatures of one colour could not be told apart.
        annotations.append(annotation if is_best else replace(annotation, colour=""))
    return replace(catalogue, annotations=tuple(annotations))


def has_reference(catalogue: Catalogue) -> bool:
    """Whether the reference genomes apply: enough of the signatures are those of human tumours."""
    known, composition = load_known_profiles(catalogue.mutation_type), detect_composition(catalogue)
    if known is None or (composition and composition.startswith(RODENT_PREFIXES)):
        return False
    cosines = compute_cosine_matrix(convert_to_reference_scale(catalogue).profiles, known.profiles)
    return bool(np.mean(cosines.max(axis=1) >= _NAMESAKE_COSINE) >= _MIN_RECOGNISED_FRACTION)


def _find_counterpart(name: str, cosines: np.ndarray, known_names: np.ndarray) -> tuple[str, float]:
    """The name of the known signature, or "", and the cosine to it; 0 if only its name is known."""
    best_cosine, namesake_cosine = cosines.max(initial=0), cosines[known_names == name].max(initial=0)
    if namesake_cosine >= _NAMESAKE_COSINE and (
        best_cosine < _DECISIVE_COSINE or best_cosine - namesake_cosine < _NAME_TOLERANCE
    ):
        return name, namesake_cosine
    if best_cosine < _DECISIVE_COSINE and name not in known_names and name in load_annotations():
        return name, 0.0
    if best_cosine >= _COUNTERPART_COSINE:
        return str(known_names[cosines.argmax()]), best_cosine
    return "", 0.0
