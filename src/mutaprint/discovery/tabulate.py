"""Label a factorisation: names, order, shares and the evidence for each signature."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count, islice, product
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd

from mutaprint.common.arrays import compute_cosine_matrix, normalize_rows
from mutaprint.discovery.problem import FactorizationResult, LatentModel
from mutaprint.fitting.interface import PRESENT_SHARE
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import MutationType

# Multiplicative updates cannot reach zero; an activity that the penalty has removed is far below this share.
_ZERO_SHARE = 1e-4
_MAX_LISTED_TYPES = 5


@dataclass(frozen=True, kw_only=True, repr=False)
class SignatureTables:
    signatures: pd.DataFrame
    """Channels in rows, in genome context frequencies; fixed signatures first, then by contribution."""
    exposures: pd.DataFrame
    """Each sample's share of each signature."""
    matches: pd.DataFrame
    """The evidence for each signature, and the nearest known one."""
    ranks: pd.DataFrame | None = None
    """The evidence for each rank."""
    lower: pd.DataFrame | None = None
    """With `upper`, a 90% interval for each weight of `signatures`."""
    upper: pd.DataFrame | None = None
    prevalence: pd.DataFrame | None = None
    """The share of each cancer type's samples (columns) that carry each signature (rows)."""
    dropped: pd.DataFrame | None = None
    """The candidates that are not reported, and why."""
    dropped_signatures: pd.DataFrame | None = None


def tabulate_factorization(
    result: FactorizationResult,
    fixed: Catalogue,
    matrix: CountMatrix,
    opportunity: np.ndarray,
    cancer_types: pd.Series | None,
) -> tuple[SignatureTables, dict[str, Any]]:
    """The common tables, and by name the method's own. `result` omits samples that have no mutations."""
    fixed_count, mutation_type = len(fixed.names), matrix.mutation_type
    totals = pd.Series(matrix.counts.sum(axis=1), pd.Index(matrix.sample_ids, name="sample"))
    fitted_ids = totals.index[totals > 0]
    profiles = np.vstack([fixed.profiles, normalize_rows(result.signatures / opportunity)])
    observed_shares = normalize_rows(result.activities.astype(float))
    observed_shares = normalize_rows(np.where(observed_shares < _ZERO_SHARE, 0, observed_shares))
    shares = _convert_to_genome_shares(observed_shares, profiles, opportunity)

    positions = (-shares[:, fixed_count:].mean(axis=0)).argsort(kind="stable").argsort()
    sorted_names = _generate_names(mutation_type, len(positions), fixed.names)
    new_names = [sorted_names[position] for position in positions]
    names, order = [*fixed.names, *new_names], [*fixed.names, *sorted_names]
    exposures = pd.DataFrame(shares, fitted_ids, names)[order]
    is_carrier = shares >= PRESENT_SHARE if result.is_carrier is None else result.is_carrier
    carriers = pd.DataFrame(is_carrier, fitted_ids, names)[order]
    matches = _summarize_exposures(
        exposures, pd.Series(totals[fitted_ids].to_numpy() @ observed_shares, names)
    )
    matches.insert(0, "stability", pd.Series(result.stability, new_names, dtype=float))
    matches["carriers"] = carriers.sum()

    def build_frame(values: np.ndarray) -> pd.DataFrame:
        return Catalogue(mutation_type, tuple(names), values).to_frame()[order]

    optional = {}
    if result.interval is not None:
        bounds = result.interval / opportunity / (result.signatures / opportunity).sum(axis=1, keepdims=True)
        for name, bound in zip(("lower", "upper"), bounds.clip(max=1), strict=True):
            optional[name] = build_frame(np.vstack([fixed.profiles, bound]))
    if cancer_types is not None:
        by_type = carriers.groupby(cancer_types[cancer_types != ""])
        optional["prevalence"] = by_type.mean().T.rename_axis(index="signature", columns=None)
        matches["types"] = by_type.sum().apply(_format_carrier_counts)
    signatures = build_frame(profiles)
    if result.dropped is not None and result.dropped_signatures is not None:
        candidates = normalize_rows(result.dropped_signatures / opportunity)
        optional |= _tabulate_dropped(result.dropped, candidates, Catalogue.from_frame(signatures))
    tables = SignatureTables(
        signatures=signatures,
        exposures=exposures.reindex(totals.index).fillna(exposures.mean()).copy(),
        matches=matches,
        ranks=result.ranks,
        **optional,
    )
    if result.latent_model is None:
        return tables, {}
    return tables, _tabulate_latents(result.latent_model, signatures.index, fitted_ids, new_names)


def tabulate_experiment(
    signatures: pd.DataFrame, background: pd.DataFrame, mutations: pd.DataFrame, opportunity: np.ndarray
) -> tuple[SignatureTables, pd.DataFrame]:
    """The tables, and the background as in a genome. The exposures also have the background's column."""
    spectra = pd.concat([background, signatures], axis=1).div(opportunity, axis=0)
    spectra /= spectra.sum()
    fitted = mutations[mutations.sum(axis=1) > 0]
    shares = _convert_to_genome_shares(
        fitted.to_numpy(), spectra[mutations.columns].to_numpy().T, opportunity
    )
    exposures = pd.DataFrame(shares, fitted.index, mutations.columns)
    groups = list(signatures)
    tables = SignatureTables(
        signatures=spectra[groups],
        exposures=exposures.reindex(mutations.index).fillna(exposures.mean()).copy().rename_axis("sample"),
        matches=_summarize_exposures(exposures, mutations.sum()).loc[groups],
    )
    return tables, spectra[background.columns]


def _convert_to_genome_shares(
    shares: np.ndarray, profiles: np.ndarray, opportunity: np.ndarray
) -> np.ndarray:
    """From shares of the observed mutations: an assay over-represents the signatures that it detects well."""
    return normalize_rows(shares / (profiles @ opportunity))


def _summarize_exposures(exposures: pd.DataFrame, mutation_counts: pd.Series) -> pd.DataFrame:
    """One row for each column of `exposures`."""
    columns = {
        "contribution": exposures.mean(),
        "mutations": mutation_counts.round().astype(np.int64),
        "samples": (exposures >= PRESENT_SHARE).sum(),
    }
    return pd.DataFrame(columns, exposures.columns).rename_axis("signature")


def _generate_names(mutation_type: MutationType, name_count: int, reserved: Collection[str]) -> list[str]:
    """SBS96A, SBS96B, ..., SBS96AA: the convention for signatures found de novo."""
    prefix = "Signature" if mutation_type.is_custom else mutation_type.name
    suffixes = (letters for length in count(1) for letters in product(ascii_uppercase, repeat=length))
    names = (prefix + "".join(letters) for letters in suffixes)
    return list(islice((name for name in names if name not in reserved), name_count))


def _format_carrier_counts(carrier_counts: pd.Series) -> str:
    """As in "Skin (41), Lung (3)"."""
    present = carrier_counts[carrier_counts > 0].sort_values(ascending=False, kind="stable")
    items = [f"{name} ({carriers})" for name, carriers in present.head(_MAX_LISTED_TYPES).items()]
    remainder = len(present) - len(items)
    return ", ".join(items) + (f" and {remainder} more" if remainder else "")


def _tabulate_dropped(
    dropped: pd.DataFrame, candidates: np.ndarray, signatures: Catalogue
) -> dict[str, pd.DataFrame]:
    names = pd.Index([f"candidate{index + 1}" for index in range(len(dropped))], name="candidate")
    cosines = compute_cosine_matrix(candidates, signatures.profiles)
    table = dropped.set_axis(names).astype({"carriers": "Int64"})
    table.insert(1, "nearest", np.array(signatures.names)[cosines.argmax(axis=1)])
    table.insert(2, "cosine", cosines.max(axis=1))
    profiles = Catalogue(signatures.mutation_type, tuple(names), candidates).to_frame()
    return {"dropped": table, "dropped_signatures": profiles}


def _tabulate_latents(
    model: LatentModel, channels: pd.Index, sample_ids: pd.Index, signature_names: list[str]
) -> dict[str, pd.DataFrame]:
    names = pd.Index([f"latent{index + 1}" for index in range(len(model.contributions))])
    merged_into = [signature_names[index] if index >= 0 else "" for index in model.signature_indices]
    contributions = {"signature": merged_into, "contribution": model.contributions}
    return {
        "latents": pd.DataFrame(model.activations, channels, names),
        "encoder_weights": pd.DataFrame(model.encoder, sample_ids, names),
        "decoder_weights": pd.DataFrame(model.decoder, sample_ids, names),
        "latent_contributions": pd.DataFrame(contributions, names.rename("latent")),
        "losses": pd.DataFrame(model.losses, columns=["training", "test"]).rename_axis("epoch"),
    }
