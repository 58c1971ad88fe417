"""Rebuild the bundled catalogue and the labels of the reference genomes.

python benchmarks/build_catalogue.py [--rediscover] [SBS96 DBS78 ID83]

The test splits are never read, and COSMIC v3.6 only names what has been chosen. The catalogue goes to the
package's resources, and the labels to build/benchmarks/labels, where build_models.py reads them.
"""

import argparse
import logging
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from catalogue_build import annotations, labels, selection, sparse_fit
from catalogue_build.candidates import discover_candidates, read_candidates
from catalogue_build.genomes import compute_initial_shares, read_genomes
from catalogue_build.hrd_evidence import add_model_evidence, estimate_hrd
from catalogue_build.misfit import estimate_misfit
from harness import WORK, print_table

from mutaprint.common.arrays import normalize_rows
from mutaprint.resources.catalogues import PUBLISHED_CATALOGUE, get_catalogue_path, load_profiles
from mutaprint.resources.misfit import get_misfit_path
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.mutation_types import MUTATION_TYPES, SBS96

LABEL_DIRECTORY = WORK / "labels"

FLAT_SIGNATURES = ["SBS3", "SBS5", "SBS40"]
PROTECTED = ["SBS1", *FLAT_SIGNATURES, "ID1", "ID2"]
ARTEFACTS = ["SBS27", "SBS43", *(f"SBS{number}" for number in range(45, 61))]
MISMATCH_REPAIR = ["SBS6", "SBS14", "SBS15", "SBS20", "SBS21", "SBS26", "SBS44"]
# Listed as an artefact in 2020, and nearly the profile of POLD1 mutation (Robinson et al. 2021).
SUPERSEDED = ["SBS56"]
# Tissues with no common exposure or flat signature of their own, from which the background is estimated.
ORDINARY_TISSUES = [
    "bone",
    "bone/softtissue",
    "brain",
    "breast",
    "lymphoid",
    "myeloid",
    "ovary",
    "pancreas",
    "prostate",
    "thyroid",
    "uterus",
]
GENOMES_PER_TISSUE, MIN_BACKGROUND_MUTATIONS = 150, 500
MIN_HRD_PROBABILITY = 0.4
MIN_OUTLIER_DIVERGENCE, MIN_OUTLIER_MUTATIONS = 0.045, 1000
MIN_FIXED_PREVALENCE = 0.02
# A genome has few doublets and indels, so that their estimates need more support.
MIN_SPARSE_REPLICATIONS, MIN_SPARSE_CARRIERS = 6, 2
MIN_PATCHED_MUTATIONS, PATCH_GAIN, MAX_PATCHED_FRACTION = 200, 0.15, 0.07


def apply_hrd_evidence(shares, names, sheet):
    """The starting shares, and which signatures each genome may have.

    Without evidence of HRD, SBS3's share goes to SBS40; with it, SBS3 is a candidate.
    """
    is_allowed = np.tile(~np.isin(names, SUPERSEDED), (len(shares), 1))
    if "hrd" not in sheet:
        return shares, is_allowed
    table, has_hrd = pd.DataFrame(shares, columns=names), sheet["hrd"].to_numpy() >= MIN_HRD_PROBABILITY
    table["SBS40"] += table["SBS3"] * ~has_hrd
    table["SBS3"] = table["SBS3"].clip(lower=0.2) * has_hrd
    is_allowed[:, names.index("SBS3")] = has_hrd
    return normalize_rows(table.to_numpy()), is_allowed


def correct_background(genomes, shares, published):
    """The profiles with the flat signatures re-estimated, labels fixed, with equal weight on each tissue."""
    groups = genomes.sheet["group"]
    is_used = groups.isin(ORDINARY_TISSUES) & (genomes.totals >= MIN_BACKGROUND_MUTATIONS)
    weights = (
        is_used * GENOMES_PER_TISSUE / is_used.groupby(groups).transform("sum").clip(lower=GENOMES_PER_TISSUE)
    )
    is_free = np.isin(published.names, FLAT_SIGNATURES)
    return sparse_fit.estimate_profiles(
        genomes.spectra, shares, published.profiles, weights.to_numpy(), is_free, 5
    )


def restrict_shares(shares, is_allowed):
    """`shares` without the signatures that are not allowed. A row that had no others starts from the mean."""
    kept = shares * is_allowed
    return normalize_rows(np.where(kept.any(axis=1, keepdims=True), kept, kept.mean(axis=0) * is_allowed))


def find_new_signatures(genomes, shares, profiles, published, is_allowed, rediscover):
    """The new profiles, which of them are rare, and the candidates that they were chosen from."""
    names = np.array(published.names)
    is_artefact = np.isin(names, ARTEFACTS)
    # Artefact signatures would stand in for the rare ones that are looked for.
    is_allowed = is_allowed & ~is_artefact
    shares = restrict_shares(shares, is_allowed)
    prevalence = labels.compute_prevalence(shares, genomes.sheet["group"])
    shares = labels.update_labels(
        genomes, shares, profiles, is_allowed, np.isin(names, PROTECTED), prevalence
    )
    # The spectrum of mismatch repair deficiency varies continuously, and seven signatures already span it.
    is_eligible = shares[:, np.isin(names, MISMATCH_REPAIR)].sum(axis=1) < 0.25
    # In a tissue that only one study has, a new signature cannot be told from a batch effect.
    is_eligible &= (genomes.sheet["group"] != "eye").to_numpy()
    if rediscover:
        excess = sparse_fit.compute_divergence(genomes.spectra, shares, profiles)
        excess -= profiles.shape[1] / 2 / genomes.totals
        is_outlier = (
            is_eligible & (excess > MIN_OUTLIER_DIVERGENCE) & (genomes.totals >= MIN_OUTLIER_MUTATIONS)
        )
        is_fixed = (shares > 0.05).mean(axis=0) > MIN_FIXED_PREVALENCE
        discover_candidates(
            genomes, is_outlier, replace(published, profiles=profiles).select(is_fixed).to_frame()
        )
    candidates = read_candidates(published.mutation_type)
    search = selection.Selection(
        genomes.select(is_eligible),
        shares[is_eligible],
        profiles,
        candidates,
        known=np.vstack([profiles[~is_artefact], published.profiles[np.isin(names, FLAT_SIGNATURES)]]),
        artefacts=profiles[is_artefact & ~np.isin(names, SUPERSEDED)],
    )
    if published.mutation_type == SBS96:
        search.select_common_signatures()
    common_count = len(search.selected)
    search.select_rare_signatures(1 if published.mutation_type == SBS96 else MIN_SPARSE_REPLICATIONS)
    is_rare = np.arange(len(search.selected)) >= common_count
    return np.reshape(search.selected, (-1, profiles.shape[1])), is_rare, candidates


def compute_labels(genomes, shares, catalogue, is_allowed, is_rare):
    """Two passes: the first shows how common each new signature is in each tissue."""
    is_protected, initial = np.isin(catalogue.names, PROTECTED), restrict_shares(shares, is_allowed)
    prevalence = labels.compute_prevalence(initial, genomes.sheet["group"], is_rare)
    shares = labels.update_labels(genomes, initial, catalogue.profiles, is_allowed, is_protected, prevalence)
    prevalence = labels.compute_prevalence(shares, genomes.sheet["group"], is_rare)
    return labels.update_labels(genomes, shares, catalogue.profiles, is_allowed, is_protected, prevalence)


def get_sort_key(name):
    """COSMIC's order, and then the signatures that it lacks."""
    number, suffix = re.search(r"(\d+)(\D*)$", name).groups()
    return "-" in name, int(number), suffix


def extend_catalogue(genomes, shares, base, is_allowed, new_profiles, is_rare):
    """`base` with the new signatures, the genomes' labels in it, and which new ones are supported."""
    names = [
        *base.names,
        *annotations.assign_names(new_profiles, load_profiles(base.mutation_type, PUBLISHED_CATALOGUE)),
    ]
    order = sorted(range(len(names)), key=lambda index: get_sort_key(names[index]))
    profiles, padding = np.vstack([base.profiles, new_profiles]), ((0, 0), (0, len(new_profiles)))
    catalogue = Catalogue(base.mutation_type, tuple(names[index] for index in order), profiles[order])
    is_allowed = np.pad(is_allowed, padding, constant_values=True)[:, order]
    is_rare = np.pad(is_rare, (len(base.names), 0))[order]
    shares = compute_labels(genomes, np.pad(shares, padding)[:, order], catalogue, is_allowed, is_rare)
    is_supported = find_supported_signatures(genomes, shares, catalogue)[np.argsort(order)]
    return catalogue, shares, is_supported[len(base.names) :]


def find_supported_signatures(genomes, shares, catalogue):
    """A mask of the signatures that the labels use, and that do not merely patch most genomes' misfit."""
    carrier_counts = (shares >= annotations.CARRIER_SHARE).sum(axis=0)
    if catalogue.mutation_type == SBS96:
        return carrier_counts > 0
    is_deep = genomes.totals >= MIN_PATCHED_MUTATIONS
    gains, _ = sparse_fit.score_additions(
        genomes.spectra[is_deep], shares[is_deep], catalogue.profiles, catalogue.profiles
    )
    return (carrier_counts >= MIN_SPARSE_CARRIERS) & (
        (gains > PATCH_GAIN).mean(axis=0) <= MAX_PATCHED_FRACTION
    )


def build_catalogue(mutation_type, rediscover):
    """The catalogue, its annotations, the genomes and their labels."""
    genomes = read_genomes(mutation_type)
    published = load_profiles(mutation_type, PUBLISHED_CATALOGUE)
    initial_shares, profiles = compute_initial_shares(genomes, published.names), published.profiles
    if mutation_type == SBS96:
        genomes.sheet["hrd"] = estimate_hrd(genomes.counts, genomes.sheet).round(4)
    shares, is_allowed = apply_hrd_evidence(initial_shares, published.names, genomes.sheet)
    if mutation_type == SBS96:
        profiles = correct_background(genomes, shares, published)
    new_profiles, is_rare, candidates = find_new_signatures(
        genomes, shares, profiles, published, is_allowed, rediscover
    )
    if mutation_type == SBS96:
        # Profiles are estimated from the clear cases of HRD, and the labels also have the suspected ones.
        genomes.sheet["hrd"] = add_model_evidence(genomes.sheet["hrd"], genomes)
        shares, is_allowed = apply_hrd_evidence(initial_shares, published.names, genomes.sheet)
    extend = partial(extend_catalogue, genomes, shares, replace(published, profiles=profiles), is_allowed)
    catalogue, shares, is_kept = extend(new_profiles, is_rare)
    if not is_kept.all():
        catalogue, shares, _ = extend(new_profiles[is_kept], is_rare[is_kept])
    sources = dict.fromkeys(published.names, "COSMIC v3") | dict.fromkeys(FLAT_SIGNATURES, "re-estimated")
    table = annotations.annotate_signatures(
        catalogue, [sources.get(name, "discovered") for name in catalogue.names], genomes, shares, candidates
    )
    return catalogue, table, genomes, shares


def write_results(catalogue, table, genomes, shares):
    name = catalogue.mutation_type.name
    path = get_catalogue_path(catalogue.mutation_type)
    catalogue.to_frame().to_csv(path, sep="\t", float_format="%.7g")
    table.to_csv(path.with_suffix(".annotations.tsv"), sep="\t")
    misfit = estimate_misfit(genomes, shares, catalogue.profiles)
    misfit.to_csv(get_misfit_path(catalogue.mutation_type), sep="\t", float_format="%.4g")
    LABEL_DIRECTORY.mkdir(parents=True, exist_ok=True)
    is_labelled = (genomes.sheet["split"] != "unlabelled").to_numpy()
    sheet = genomes.sheet[is_labelled]
    sheet.to_csv(LABEL_DIRECTORY / f"sheet.{name}.tsv", sep="\t")
    labelled = pd.DataFrame(shares[is_labelled], sheet.index, list(catalogue.names))
    labelled.to_csv(LABEL_DIRECTORY / f"labels.{name}.tsv", sep="\t", float_format="%.4g")


if __name__ == "__main__":
    logging.getLogger("mutaprint").setLevel(logging.ERROR)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("types", nargs="*", default=["SBS96", "DBS78", "ID83"])
    parser.add_argument("--rediscover", action="store_true", help="replace the stored candidate signatures")
    arguments = parser.parse_args()
    for name in arguments.types:
        catalogue, table, genomes, shares = build_catalogue(MUTATION_TYPES[name], arguments.rediscover)
        write_results(catalogue, table, genomes, shares)
        print_table(name, table[table["source"] != "COSMIC v3"])
