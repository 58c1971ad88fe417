"""Fit the bundled marker distributions by maximum likelihood: python benchmarks/build_markers.py

Genomes are the atlas's, without the test split. Targeted assays use MSK-IMPACT's MSIsensor labels.
"""

from dataclasses import asdict

import numpy as np
import pandas as pd
from harness import DATA, read_data, write_resource_table
from scipy.optimize import minimize

from mutaprint.fitting.markers import compute_nb_log_pmf
from mutaprint.schema.markers import MARKERS, MarkerComponent

PROCESS_SIGNATURES = {
    "mmrd": ["SBS6", "SBS14", "SBS15", "SBS20", "SBS21", "SBS26", "SBS44"],
    "uv": ["SBS7a", "SBS7b", "SBS7c", "SBS7d"],
    "tobacco": ["SBS4"],
    "platinum": ["SBS31", "SBS35"],
}
MIN_SHARE = 0.15
# Laboratories vary more than the cohorts that were fitted.
MAX_NB_SIZE = 8.0
# A fraction of one class does not depend on the caller's sensitivity to that class.
MAX_WITHIN_CLASS_NB_SIZE = 20.0


def fit_mixture(
    counts: np.ndarray, reference_counts: np.ndarray, has_intercept: bool, max_nb_size: float
) -> list[dict[str, float]]:
    """Two negative binomials, with means linear in `reference_counts`."""

    def unpack(parameters: np.ndarray) -> tuple[np.ndarray, ...]:
        weight = 1 / (1 + np.exp(-parameters[0]))
        offsets, slopes, sizes = np.exp(parameters[1:]).reshape(3, 2)
        return np.array([weight, 1 - weight]), offsets * has_intercept, slopes, sizes

    def compute_loss(parameters: np.ndarray) -> float:
        terms = [
            np.log(weight) + compute_nb_log_pmf(counts, offset + slope * reference_counts + 1e-6, size)
            for weight, offset, slope, size in zip(*unpack(parameters), strict=True)
        ]
        return -np.logaddexp(*terms).sum()

    offset, slope = np.median(counts) / 2 + 0.1, np.median((counts + 0.1) / (reference_counts + 1)) / 2
    starts = [np.log([4, offset, offset * k, slope, slope * k, 4, 1]) for k in (0.2, 1.0, 5.0)]
    # The second component keeps heavy tails, so that an outlier gives a bounded likelihood ratio.
    bounds = [(-2.5, 2.5), *[(-16, 12)] * 4, (-1, np.log(max_nb_size)), (-1, np.log(1.5))]
    best = min((minimize(compute_loss, start, bounds=bounds) for start in starts), key=lambda fit: fit.fun)
    return [
        {"weight": weight, "intercept": offset, "per_mutation": slope, "nb_size": size}
        for weight, offset, slope, size in zip(*unpack(best.x), strict=True)
    ]


def fit_components(
    process: str,
    scope: str,
    table: pd.DataFrame,
    *,
    has_intercept: bool = False,
    max_nb_size: float = MAX_NB_SIZE,
) -> list[MarkerComponent]:
    """`table` has the columns count, reference_count and is_present."""
    return [
        MarkerComponent(process, scope, bool(is_present), **parameters)
        for is_present, rows in table.groupby("is_present")
        for parameters in fit_mixture(
            rows["count"].to_numpy(float), rows["reference_count"].to_numpy(float), has_intercept, max_nb_size
        )
    ]


def read_genome_table(marker) -> pd.DataFrame:
    exposures, sheet = read_data("atlas/exposures.SBS.tsv.gz"), read_data("atlas/samples.tsv")
    if marker.process == "hrd":
        is_present = read_data("atlas/hrd.tsv")["is_hrd"]
    else:
        is_present = exposures[PROCESS_SIGNATURES[marker.process]].sum(axis=1) >= MIN_SHARE * exposures.sum(
            axis=1
        )
    matrix = read_data(f"atlas/{marker.mutation_type.name}.tsv.gz")
    reference = matrix if marker.is_relative_to_class else read_data("atlas/SBS96.tsv.gz")
    counts = matrix.loc[list(marker.channels)].sum()
    table = pd.DataFrame({"count": counts, "reference_count": reference.sum(), "is_present": is_present})
    return table[table.index.isin(sheet.query("split in ('train', 'validation')").index)].dropna()


def read_panel_table() -> pd.DataFrame:
    """MSK-IMPACT samples with a matched normal and an MSIsensor score of at least 10, or under 3."""
    calls = pd.read_csv(DATA / "panels/msk-impact/calls.maf.gz", sep="\t", low_memory=False)
    lengths = [calls[name].str.strip("-").str.len() for name in ("Reference_Allele", "Tumor_Seq_Allele2")]
    is_single_base = (lengths[0] + lengths[1] == 1).groupby(calls["Tumor_Sample_Barcode"]).sum()
    clinical = read_data("panels/msk-impact/clinical.tsv").query(
        "matched_normal == 'Matched' and (msisensor >= 10 or msisensor < 3)"
    )
    return pd.DataFrame(
        {
            "count": is_single_base,
            "reference_count": read_data("panels/msk-impact/SBS96.tsv.gz").sum(),
            "is_present": clinical["msisensor"] >= 10,
            "patient": clinical["patient"],
        }
    ).dropna()


def fit_panel_components(table: pd.DataFrame) -> list[MarkerComponent]:
    # Frameshifts in tumour suppressors are selected, so their number does not scale with the burden.
    return fit_components("mmrd", "targeted", table, has_intercept=True)


if __name__ == "__main__":
    components = fit_panel_components(read_panel_table())
    for marker in MARKERS:
        scope = "genome" if marker.process == "mmrd" else "any"
        max_nb_size = MAX_WITHIN_CLASS_NB_SIZE if marker.is_relative_to_class else MAX_NB_SIZE
        components += fit_components(
            marker.process, scope, read_genome_table(marker), max_nb_size=max_nb_size
        )
    write_resource_table(
        "markers",
        pd.DataFrame(map(asdict, components)).map(
            lambda cell: f"{cell:.4g}" if isinstance(cell, float) else cell
        ),
        "Negative binomial mixtures of the marker counts, "
        "fitted by benchmarks/build_markers.py to the genomes of\n"
        "Alexandrov et al. 2020 (HRD calls: Nguyen et al. 2020) and the panels of Zehir et al. 2017 (ODbL).",
    )
