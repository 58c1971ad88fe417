"""Simulate the demo's panel calls, on a random reference sequence: python benchmarks/build_demo.py"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from harness import read_data

from mutaprint.resources.assays import ASSAYS, load_assay_tables
from mutaprint.resources.catalogues import load_bundled_signatures
from mutaprint.resources.demo_data import DEMO_CALLS, DEMO_GENOME, DEMO_SAMPLES
from mutaprint.schema.mutation_types import SBS96

GENOME_LENGTH, DEPTH = 40_000, 500
ASSAY = "msk-impact468"


class Tumour(NamedTuple):
    tissue: str
    substitutions: dict[str, int]
    """The number of mutations from each signature."""
    single_base_deletions: int = 0
    doublets: tuple[str, int] = ("CC>TT", 0)
    formalin_artefacts: int = 0


TUMOURS = {
    "colon-msi": Tumour("colorectal", {"SBS1": 10, "SBS5": 8, "SBS15": 16, "SBS44": 20}, 18),
    "colon-stable": Tumour("colorectal", {"SBS1": 3, "SBS5": 2, "SBS18": 1}, 1),
    "colon-old-block": Tumour("colorectal", {"SBS1": 3, "SBS5": 3}, formalin_artefacts=35),
    "lung-smoker": Tumour("lung", {"SBS4": 22, "SBS5": 5}, 1, ("CC>AA", 1)),
    "lung-never-smoker": Tumour("lung", {"SBS1": 1, "SBS5": 2}),
    "melanoma": Tumour("skin", {"SBS7a": 35, "SBS7b": 18, "SBS5": 3}, 0, ("CC>TT", 2)),
    "uterus-pole": Tumour("uterus", {"SBS10a": 70, "SBS10b": 80, "SBS28": 20, "SBS5": 15}, 2),
    "glioma-treated": Tumour("brain", {"SBS11": 75, "SBS1": 2, "SBS5": 3}, 1),
    "bladder": Tumour("bladder", {"SBS2": 11, "SBS13": 12, "SBS5": 4}),
    "breast": Tumour("breast", {"SBS1": 1, "SBS5": 2}),
}


def simulate_calls(
    tumour: Tumour, sequence: str, rng: np.random.Generator
) -> list[tuple[int, str, str, int]]:
    """Position, REF, ALT and the number of ALT reads of each call."""
    opportunity = load_assay_tables().compute_opportunity(ASSAYS[ASSAY], SBS96)
    spectra = load_bundled_signatures("SBS96").assign(
        formalin=read_data("artefacts/formalin.signatures.tsv")["FFPE_repaired"]
    )
    spectra = spectra.mul(opportunity, axis=0)
    # Every tenth position at most, so that no two calls are adjacent.
    free_indices = list(rng.permutation(np.arange(10, GENOME_LENGTH - 10, 10)))
    calls = []

    def add_call(context: str, offset: int, ref: str, alt: str, fraction: float) -> None:
        index = next(index for index in free_indices if sequence.startswith(context, index))
        free_indices.remove(index)
        calls.append((index + offset + 1, ref, alt, max(rng.binomial(DEPTH, fraction), 8)))

    for name, count in (tumour.substitutions | {"formalin": tumour.formalin_artefacts}).items():
        for channel in rng.choice(spectra.index, count, p=spectra[name] / spectra[name].sum()):
            context = channel[0] + channel[2] + channel[6]
            add_call(context, 1, channel[2], channel[4], 0.04 if name == "formalin" else 0.28)
    for _ in range(tumour.single_base_deletions):
        add_call("TTTTTT", 0, "T", "-", 0.28)
    for _ in range(tumour.doublets[1]):
        ref, alt = tumour.doublets[0].split(">")
        add_call(ref, 0, ref, alt, 0.28)
    return sorted(calls)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    sequence = "".join(
        "TTTTTTTACG" if rng.random() < 0.02 else "".join(rng.choice(list("ACGT"), 10))
        for _ in range(GENOME_LENGTH // 10)
    )
    DEMO_GENOME.write_text(
        ">1\n" + "".join(sequence[start : start + 100] + "\n" for start in range(0, GENOME_LENGTH, 100))
    )
    rows = [
        (name, "1", position, ref, alt, DEPTH - reads, reads)
        for name, tumour in TUMOURS.items()
        for position, ref, alt, reads in simulate_calls(tumour, sequence, rng)
    ]
    columns = [
        "Tumor_Sample_Barcode",
        "Chromosome",
        "Start_Position",
        "Reference_Allele",
        "Tumor_Seq_Allele2",
        "t_ref_count",
        "t_alt_count",
    ]
    pd.DataFrame(rows, columns=columns).to_csv(DEMO_CALLS, sep="\t", index=False)
    sheet = {
        "sample": list(TUMOURS),
        "tissue": [tumour.tissue for tumour in TUMOURS.values()],
        "assay": ASSAY,
    }
    pd.DataFrame(sheet).to_csv(DEMO_SAMPLES, sep="\t", index=False)
