"""Match signatures to reference catalogues, and express them in known signatures where possible."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from mutaprint.common.arrays import compute_cosine_matrix
from mutaprint.discovery.mixtures import fit_mixture
from mutaprint.io.matrices import align_catalogue, find_common_type
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.mutation_types import MutationType

KNOWN_COSINE = 0.9
KNOWN, MIXTURE, NEW, FIXED = "known", "mixture", "new", "fixed"


@dataclass(frozen=True)
class Matching:
    similarity: pd.DataFrame
    """The cosine similarities, with the signatures in rows and the references in columns."""
    matches: pd.DataFrame
    """One row a signature: its best match, whether it is known, a mixture or new, and its parts."""
    parts: pd.DataFrame
    """The columns signature, part and share."""
    overlap: pd.DataFrame
    """For each catalogue: its size, how many signatures match one of its own, and how many of those do."""
    reconstructions: pd.DataFrame
    """Each signature as the sum of its parts, with channels in rows."""


def match_signatures(
    signatures: Catalogue, references: Mapping[str, Catalogue], threshold: float
) -> Matching:
    """`references` are by title. Each pair is compared in the finest mutation type that both have."""
    references = _disambiguate_names(references)
    by_title = {title: _compute_similarity(signatures, known) for title, known in references.items()}
    similarity = pd.concat(by_title.values(), axis=1)
    best, cosine = similarity.idxmax(axis=1), similarity.max(axis=1)
    titles = {name: title for title, known in references.items() for name in known.names}
    aetiologies = {name: text for known in references.values() for name, text in known.aetiologies.items()}

    collapsed, *collapsed_references = _collapse_together(signatures, *references.values())
    known_profiles = np.vstack([catalogue.profiles for catalogue in collapsed_references])
    mixtures = [fit_mixture(profile, known_profiles) for profile in collapsed.profiles]
    shares = pd.DataFrame([mixture.shares for mixture in mixtures], similarity.index, similarity.columns)
    parts = {name: row[row > 0].sort_values(ascending=False) for name, row in shares.iterrows()}
    is_mixture = np.array([mixture.is_convincing and mixture.cosine >= threshold for mixture in mixtures])
    matches = {
        "match": best,
        "cosine": cosine,
        "status": np.select([cosine >= threshold, is_mixture], [KNOWN, MIXTURE], NEW),
        "catalogue": best.map(titles),
        "cause": best.map(aetiologies).where(cosine >= threshold, ""),
        "parts": [
            " + ".join(f"{part} ({share:.0%})" for part, share in row.items()) for row in parts.values()
        ],
        "parts_cosine": [mixture.cosine for mixture in mixtures],
    }
    for title, table in by_title.items() if len(by_title) > 1 else ():
        matches |= {f"match in {title}": table.idxmax(axis=1), f"cosine in {title}": table.max(axis=1)}
    part_rows = [(name, part, share) for name, row in parts.items() for part, share in row.items()]
    return Matching(
        similarity,
        pd.DataFrame(matches),
        pd.DataFrame(part_rows, columns=["signature", "part", "share"]),
        _count_overlap(by_title, threshold),
        replace(collapsed, profiles=shares.to_numpy() @ known_profiles).to_frame(),
    )


def decompose_signatures(
    signatures: Catalogue, references: Mapping[str, Catalogue], threshold: float, is_fixed: np.ndarray
) -> Catalogue:
    """The known signatures that `signatures` split into, followed by those that are new or `is_fixed`.

    The first of `references` that explains a signature supplies its parts. The channels are those shared
    with the first reference, and a reference with coarser channels is not used.
    """
    collapsed, _ = _collapse_together(signatures, next(iter(references.values())))
    usable = [
        _align(known, collapsed.mutation_type)
        for known in references.values()
        if find_common_type(collapsed.mutation_type, known.mutation_type) == collapsed.mutation_type
    ]
    used_parts = [np.zeros(len(known.names), bool) for known in usable]
    is_retained = np.ones(len(collapsed.names), bool)
    for index in np.flatnonzero(~is_fixed):
        for known, is_used in zip(usable, used_parts, strict=True):
            if (is_part := _select_parts(collapsed.profiles[index], known.profiles, threshold)).any():
                is_used |= is_part
                is_retained[index] = False
                break
    retained = collapsed.select(is_retained).to_frame()
    parts = pd.concat(
        [known.select(mask).to_frame() for known, mask in zip(usable, used_parts, strict=True)], axis=1
    )
    parts = parts.loc[
        :, ~parts.columns.duplicated() & ~parts.columns.isin(np.array(collapsed.names)[is_fixed])
    ]
    # A new signature may have the name of a reference, as when two discoveries are compared.
    retained.columns = pd.Index([f"{name} (new)" if name in parts else name for name in retained])
    return Catalogue.from_frame(pd.concat([parts, retained], axis=1))


def summarize_matches(matches: pd.DataFrame) -> str:
    """As in "12 signatures: 9 known, 1 mixture, 2 new"."""
    counts = matches["status"].value_counts().reindex([FIXED, KNOWN, MIXTURE, NEW]).dropna()
    statuses = ", ".join(f"{count:.0f} {status}" for status, count in counts.items())
    return f"{len(matches)} signature{'' if len(matches) == 1 else 's'}{': ' if statuses else ''}{statuses}"


def _select_parts(signature: np.ndarray, known: np.ndarray, threshold: float) -> np.ndarray:
    """A mask of the parts of a convincing mixture, or else of the best match if it reaches `threshold`."""
    mixture = fit_mixture(signature, known)
    if mixture.is_convincing and mixture.cosine >= threshold:
        return mixture.shares > 0
    cosines = compute_cosine_matrix(signature[None], known)[0]
    return (np.arange(len(known)) == cosines.argmax()) & (cosines >= threshold)


def _compute_similarity(signatures: Catalogue, known: Catalogue) -> pd.DataFrame:
    collapsed, collapsed_references = _collapse_together(signatures, known)
    cosines = compute_cosine_matrix(collapsed.profiles, collapsed_references.profiles)
    return pd.DataFrame(cosines, pd.Index(signatures.names, name="signature"), list(known.names))


def _collapse_together(*catalogues: Catalogue) -> list[Catalogue]:
    mutation_types = [catalogue.mutation_type for catalogue in catalogues]
    common = reduce(lambda first, second: find_common_type(first, second) or first, mutation_types)
    return [_align(catalogue, common) for catalogue in catalogues]


def _align(catalogue: Catalogue, mutation_type: MutationType) -> Catalogue:
    return align_catalogue(catalogue, mutation_type, "a reference", "the signatures")


def _disambiguate_names(references: Mapping[str, Catalogue]) -> dict[str, Catalogue]:
    """Prefix the catalogue's title to each name that an earlier catalogue has."""
    seen: set[str] = set()
    renamed = {}
    for title, known in references.items():
        names = tuple(f"{title}: {name}" if name in seen else name for name in known.names)
        renamed[title] = replace(known, names=names)
        seen.update(known.names)
    return renamed


def _count_overlap(similarities: Mapping[str, pd.DataFrame], threshold: float) -> pd.DataFrame:
    rows = {}
    for title, similarity in similarities.items():
        is_close = similarity >= threshold
        rows[title] = {
            "signatures": len(is_close),
            "signatures_matched": int(is_close.any(axis=1).sum()),
            "references": is_close.shape[1],
            "references_matched": int(is_close.any(axis=0).sum()),
        }
    return pd.DataFrame(rows).T.rename_axis("catalogue")
