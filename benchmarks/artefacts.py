"""Formalin, oxidative and germline artefacts: python benchmarks/artefacts.py [PART...]

No genome or profile here was trained on. The real profiles are not held out: see docs/model-card.md.
"""

import numpy as np
import pandas as pd
from harness import print_table, read_data, run_parts

import mutaprint
from mutaprint.common.arrays import compute_row_cosines
from mutaprint.resources.catalogues import load_bundled_signatures

MODELS = ("default", "pcawg")
GERMLINE_CALLS, OXIDATIVE_CALLS = 5000, 5000
MAX_STABLE_MSISENSOR_SCORE = 3


def draw_counts(spectra: pd.DataFrame, total: int, samples: pd.Index, seed: int = 0) -> pd.DataFrame:
    """For each sample, `total` calls from a random column of `spectra`."""
    rng, probabilities = np.random.default_rng(seed), (spectra / spectra.sum()).to_numpy().T
    chosen = probabilities[rng.integers(len(probabilities), size=len(samples))]
    return pd.DataFrame(rng.multinomial(total, chosen).T, spectra.index, samples)


def is_flagged(result) -> pd.Series:
    return result.samples["flags"].str.contains("artefacts")


def read_real_profiles() -> tuple[pd.DataFrame, pd.DataFrame]:
    return read_data("artefacts/formalin.real.SBS96.tsv"), read_data("artefacts/formalin.real.samples.tsv")


def measure_panels() -> None:
    """Stable colorectal MSK-IMPACT panels, with formalin calls added."""
    counts, clinical = (
        read_data("panels/msk-impact/SBS96.tsv.gz"),
        read_data("panels/msk-impact/clinical.tsv"),
    )
    is_stable = (clinical["msisensor"] < MAX_STABLE_MSISENSOR_SCORE) & (
        clinical["matched_normal"] == "Matched"
    )
    panels = counts[
        counts.columns.intersection(clinical.index[is_stable & (clinical["tissue"] == "colorectal")])
    ]
    signatures, (profiles, sheet) = read_data("artefacts/formalin.signatures.tsv"), read_real_profiles()
    real = sheet[sheet["group"].str.startswith("study1")]
    spectra = {
        **{
            f"{name}, published spectrum": signatures[[f"FFPE_{name}"]] for name in ("repaired", "unrepaired")
        },
        **{f"{name}, real profiles": profiles[rows] for name, rows in real.groupby("udg").groups.items()},
        "other studies' real profiles": profiles[sheet.index[sheet["group"].isin(["study2", "study3"])]],
    }
    cases = {"none": panels} | {
        f"{total} {name}": panels + draw_counts(spectrum, total, panels.columns)
        for name, spectrum in spectra.items()
        for total in (10, 30)
    }
    rows = {}
    for name, contaminated in cases.items():
        default, pcawg = (
            mutaprint.fit(contaminated, tissue="colorectal", assay="msk-impact", model=model)
            for model in MODELS
        )
        ffpe = mutaprint.fit(contaminated, tissue="colorectal", assay="msk-impact", preservation="ffpe")
        rows[name] = {
            "Called MMRd": (default.samples["p_mmrd"] > 0.5).mean(),
            "Called MMRd by pcawg": (pcawg.samples["p_mmrd"] > 0.5).mean(),
            "Flagged": is_flagged(default).mean(),
            "Flagged, given ffpe": is_flagged(ffpe).mean(),
        }
    print_table(
        f"{panels.shape[1]} stable colorectal panels", pd.DataFrame(rows).T.rename_axis("Calls added")
    )
    fitted = mutaprint.fit(counts, samples=read_data("panels/msk-impact/samples.tsv"), assay="msk-impact")
    print(f"\nOf all {counts.shape[1]:,} MSK-IMPACT panels, {is_flagged(fitted).mean():.3f} are flagged.")


def measure_genomes() -> None:
    """The atlas's test genomes, with simulated artefacts."""
    cases = {
        name: read_data(f"artefacts/simulated.{name}.SBS96.tsv.gz") for name in ("repaired", "unrepaired")
    }
    clean = read_data("atlas/SBS96.tsv.gz").loc[cases["repaired"].index, cases["repaired"].columns]
    germline, sheet = (
        read_data("artefacts/germline.SBS96.tsv"),
        read_data("atlas/samples.tsv").loc[clean.columns, ["tissue"]],
    )
    for name in germline:
        cases[f"germline, {name}"] = clean + draw_counts(germline[[name]], GERMLINE_CALLS, clean.columns)
    cases["oxidative"] = clean + draw_counts(
        load_bundled_signatures("SBS96")[["SBS45"]], OXIDATIVE_CALLS, clean.columns
    )
    ffpesig, c_to_t = (
        read_data("artefacts/simulated.ffpesig_cosine.tsv"),
        clean.index[clean.index.str.contains("C>T")],
    )

    def fit(counts: pd.DataFrame, model: str):
        return mutaprint.fit(counts, samples=sheet, assay="genome", model=model)

    baselines, rows = {model: fit(clean, model) for model in MODELS}, {}
    for name, counts in cases.items():
        results = {model: fit(counts, model) for model in MODELS}
        default, true_fraction = results["default"], 1 - clean.sum() / counts.sum()
        shifts = {
            model: (results[model].exposures - baselines[model].exposures).abs().sum(axis=1)
            for model in MODELS
        }
        corrected = (default.exposures @ default.signatures.T)[c_to_t]
        cosines = compute_row_cosines(corrected.to_numpy(), clean.loc[c_to_t].T.to_numpy(float))
        rows[name] = {
            "True fraction": true_fraction.mean(),
            "Its mean absolute error": (default.samples["artefact_fraction"] - true_fraction).abs().mean(),
            "Flagged, of a third or more": is_flagged(default)[true_fraction >= 1 / 3].mean(),
            "L1 shift": shifts["default"].mean(),
            "L1 shift, pcawg": shifts["pcawg"].mean(),
            "C>T cosine distance": 1 - cosines.mean(),
            "FFPEsig's": 1 - ffpesig[name].mean() if name in ffpesig else np.nan,
        }
    print_table(f"{clean.shape[1]} genomes", pd.DataFrame(rows).T.rename_axis("Artefacts"))
    print(f"\nOf the clean genomes, {is_flagged(baselines['default']).mean():.3f} are flagged.")


def measure_real_profiles() -> None:
    """Guo et al.'s real calls, with no tissue or assay given. The groups of study1 are artefacts only."""
    profiles, sheet = read_real_profiles()
    fitted = mutaprint.fit(profiles)
    groups = sheet["group"] + " " + sheet["udg"].fillna("")
    table = {
        "Samples": groups.value_counts(),
        "Flagged": is_flagged(fitted).groupby(groups).mean(),
        "Median artefact fraction": fitted.samples["artefact_fraction"].groupby(groups).median(),
        "Called MMRd": (fitted.samples["p_mmrd"] > 0.5).groupby(groups).mean(),
        "Assigned SBS30": (fitted.assignment["SBS30"] > 0).groupby(groups).mean(),
    }
    print_table("Real formalin profiles", pd.DataFrame(table).rename_axis("Group"), 2)


if __name__ == "__main__":
    run_parts(measure_panels, measure_genomes, measure_real_profiles)
