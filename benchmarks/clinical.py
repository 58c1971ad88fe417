"""Findings against clinical labels: python benchmarks/clinical.py [PART...]"""

from functools import cache

import numpy as np
import pandas as pd
from build_markers import fit_panel_components, read_panel_table
from harness import DATA, print_table, read_data, run_parts
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

import mutaprint
from mutaprint.fitting.calls import compute_log_odds
from mutaprint.fitting.findings import MIN_DETECTED_PROBABILITY
from mutaprint.fitting.markers import compute_marker_log_ratio
from mutaprint.resources.markers import load_marker_components
from mutaprint.schema.assay import AssayType

HYPERMUTATED_COUNT = 20


@cache
def fit_clinical_calls() -> tuple[mutaprint.FitResult, pd.DataFrame]:
    """The MSK-IMPACT calls with default options, and the labels of the fitted samples."""
    sheet = read_data("panels/msk-impact/samples.tsv")[["tissue"]]
    sheet["assay"] = np.where(sheet.index.str.endswith("IM3"), "IMPACT341", "IMPACT410")
    result = mutaprint.fit(DATA / "panels/msk-impact/calls.maf.gz", samples=sheet)
    labels = read_data("panels/msk-impact/clinical.tsv")
    return result, labels[labels.index.isin(result.samples.index)]


def get_findings(result: mutaprint.FitResult, process: str) -> pd.DataFrame:
    return result.findings[result.findings["process"] == process].set_index("sample")


def count_calls(is_called: pd.Series, groups: dict[str, pd.Index]) -> dict[str, str]:
    return {
        name: f"{is_called[ids].sum()} of {len(ids):,} ({is_called[ids].mean():.1%})"
        for name, ids in groups.items()
    }


def measure_mmrd() -> None:
    result, _ = fit_clinical_calls()
    table, findings = read_panel_table(), get_findings(result, "mmrd")
    groups = {
        name: table.index[table["is_present"] == state] for name, state in (("High", True), ("Stable", False))
    }

    def compute_log_ratio(components: list, rows: pd.DataFrame) -> np.ndarray:
        counts, reference_counts = rows[["count", "reference_count"]].to_numpy(float).T
        return compute_marker_log_ratio(
            components, counts, reference_counts, np.full(len(rows), AssayType.PANEL)
        )

    # The bundled indel distribution was fitted to these labels, so replace it by one from the other folds.
    bundled = [item for item in load_marker_components() if item.process == "mmrd"]
    log_odds = compute_log_odds(findings.loc[table.index, "probability"].to_numpy()) - compute_log_ratio(
        bundled, table
    )
    for training, held_out in GroupKFold(5).split(table, groups=table["patient"]):
        log_odds[held_out] += compute_log_ratio(
            fit_panel_components(table.iloc[training]), table.iloc[held_out]
        )
    cross_validated = pd.Series(1 / (1 + np.exp(-log_odds)), table.index)
    rows = {
        "detected": findings["call"] == "detected",
        "detected, cross-validated": cross_validated >= MIN_DETECTED_PROBABILITY,
        "p_mmrd over 0.5": findings["probability"] > 0.5,
        "not_detected": findings["call"] == "not_detected",
    }
    print_table(
        "Mismatch repair, by MSIsensor",
        pd.DataFrame({name: count_calls(row, groups) for name, row in rows.items()}).T,
    )


def measure_tobacco() -> None:
    result, labels = fit_clinical_calls()
    lung, findings = labels[labels["tissue"] == "lung"], get_findings(result, "tobacco")
    rows = {
        "detected": findings["call"] == "detected",
        "not_detected": findings["call"] == "not_detected",
        "a tobacco signature assigned": result.assignment.filter(["SBS4", "SBS92", "SBS100", "SBS109"]).any(
            axis=1
        ),
    }
    groups = lung.groupby("smoking").groups
    print_table(
        "Tobacco in lung cancers",
        pd.DataFrame({name: count_calls(row, groups) for name, row in rows.items()}).T,
    )


def measure_temozolomide() -> None:
    result, labels = fit_clinical_calls()
    is_hypermutated = result.samples.loc[labels.index, "mutations"] >= HYPERMUTATED_COUNT
    groups = {
        "Treated, hypermutated": labels.index[(labels["glioma_prior_alkylator"] == "Yes") & is_hypermutated],
        "Untreated": labels.index[labels["glioma_prior_alkylator"] == "No"],
    }
    is_detected = get_findings(result, "temozolomide")["call"] == "detected"
    print_table("Temozolomide in gliomas", pd.DataFrame({"detected": count_calls(is_detected, groups)}).T)


def measure_flags() -> None:
    result, labels = fit_clinical_calls()
    is_flagged = result.samples["flags"].str.contains("artefacts")
    groups = {"All": is_flagged.index, **labels.groupby("matched_normal").groups}
    print_table("Clinical panels flagged", pd.DataFrame({"artefacts": count_calls(is_flagged, groups)}).T)


def measure_genome_hrd() -> None:
    """PCAWG's test genomes, which neither the network nor the marker was fitted to."""
    sheet, indels = read_data("atlas/samples.tsv").query("split == 'test'"), read_data("atlas/ID83.tsv.gz")
    sample_ids = sheet.index.intersection(indels.columns)
    substitutions = read_data("atlas/SBS96.tsv.gz")[sample_ids]
    genes = read_data("atlas/repair-genes.tsv").query("in_driver_table == 1")
    truths = {
        "CHORD": read_data("atlas/hrd.tsv")["is_hrd"],
        "Biallelic BRCA1/2 loss": genes[["BRCA1", "BRCA2"]]
        .apply(lambda column: column.str.contains("biallelic", na=False))
        .any(axis=1),
    }
    rows = {}
    for name, inputs in (("SBS96", [substitutions]), ("SBS96 and ID83", [substitutions, indels[sample_ids]])):
        p_hrd = mutaprint.fit(inputs, samples=sheet, assay="genome").samples["p_hrd"].dropna()
        for truth_name, truth in truths.items():
            shared = p_hrd.index.intersection(truth.index)
            description = (
                f"{roc_auc_score(truth[shared], p_hrd[shared]):.4f} ({truth[shared].sum()} of {len(shared)})"
            )
            rows.setdefault(name, {})[truth_name] = description
    print_table("AUC of p_hrd (positives of all assessed)", pd.DataFrame(rows).T)


if __name__ == "__main__":
    run_parts(measure_mmrd, measure_tobacco, measure_temozolomide, measure_flags, measure_genome_hrd)
