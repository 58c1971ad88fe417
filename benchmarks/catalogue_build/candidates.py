"""Candidate signatures: `discover` on each tissue of each cohort, and on its worst-fitted genomes.

candidate_tables/ has the candidates of the bundled catalogue, which the `discover` of release 0.1.0 found.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import mutaprint

MIN_GENOMES = 20
RESTARTS = 3


class Run(NamedTuple):
    cohort: str
    tissue: str
    """Empty for the run on a cohort's outliers."""


@dataclass(frozen=True)
class Candidates:
    profiles: np.ndarray
    runs: list[Run]
    stability: np.ndarray


def get_table_path(mutation_type):
    return Path(__file__).parent / "candidate_tables" / f"{mutation_type.name}.tsv.gz"


def read_candidates(mutation_type):
    table = pd.read_csv(get_table_path(mutation_type), sep="\t", keep_default_na=False)
    runs = list(map(Run, table["cohort"], table["tissue"], strict=True))
    return Candidates(
        table[list(mutation_type.channels)].to_numpy(float), runs, table["stability"].to_numpy(float)
    )


def discover_candidates(genomes, is_outlier, fixed):
    """Replace the stored table. `fixed` has the common signatures, for the runs on outliers."""
    sheet, tables = genomes.sheet, []
    for cohort in sorted(set(sheet["cohort"])):
        subsets = {tissue: sheet["group"] == tissue for tissue in sorted(set(sheet["group"]))}
        for tissue, is_member in (subsets | {"": is_outlier}).items():
            members = genomes.select((is_member & (sheet["cohort"] == cohort)).to_numpy())
            if len(members.sheet) >= MIN_GENOMES:
                found = run_discovery(members, None if tissue else fixed)
                tables.append(found.assign(cohort=cohort, tissue=tissue).set_index(["cohort", "tissue"]))
    pd.concat(tables).to_csv(get_table_path(genomes.mutation_type), sep="\t", float_format="%.5g")


def run_discovery(genomes, fixed):
    """One row for each new signature, with its channels and its `stability`."""
    result = mutaprint.discover(genomes.to_frame().astype(int), restarts=RESTARTS, fixed=fixed, bundled=False)
    found = result.signatures.drop(columns=[] if fixed is None else fixed.columns).T
    return found.assign(stability=result.matches["stability"])
