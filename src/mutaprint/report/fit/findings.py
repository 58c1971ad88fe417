"""The findings table, arranged by sample and by process."""

from enum import IntEnum

import numpy as np
import pandas as pd

DETECTED, INCONCLUSIVE, NOT_DETECTED = "detected", "inconclusive", "not_detected"

MIN_NOTABLE_PROBABILITY = 0.05


class FindingRank(IntEnum):
    """The order in which findings are presented. The first two get a table row, with their evidence."""

    DETECTED = 0
    INCONCLUSIVE = 1
    INCONCLUSIVE_IMPROBABLE = 2
    """Under `MIN_NOTABLE_PROBABILITY`, or with no probability."""
    NOT_DETECTED = 3
    ABSENT = 4
    """The table has no row for this sample and process."""


RANKS_BY_CALL = {
    DETECTED: (FindingRank.DETECTED,),
    INCONCLUSIVE: (FindingRank.INCONCLUSIVE, FindingRank.INCONCLUSIVE_IMPROBABLE),
    NOT_DETECTED: (FindingRank.NOT_DETECTED,),
}
# The abbreviation and the name, as it reads inside a sentence, of each process.
_PROCESS_LABELS = {
    "hrd": ("HRD", "homologous recombination deficiency"),
    "mmrd": ("MMRd", "mismatch repair deficiency"),
    "pole": ("POLE", "POLE proofreading deficiency"),
    "pold1": ("POLD1", "POLD1 proofreading deficiency"),
    "apobec": ("APOBEC", "APOBEC activity"),
    "uv": ("UV", "ultraviolet damage"),
    "tobacco": ("tobacco", "tobacco smoke damage"),
    "temozolomide": ("temozolomide", "temozolomide exposure"),
    "platinum": ("platinum", "platinum exposure"),
    "aristolochic_acid": ("aristolochic acid", "aristolochic acid exposure"),
    "colibactin": ("colibactin", "colibactin exposure"),
    "aflatoxin": ("aflatoxin", "aflatoxin exposure"),
    "mutyh": ("MUTYH", "MUTYH deficiency"),
    "nthl1": ("NTHL1", "NTHL1 deficiency"),
}


def get_process_abbreviation(process: str) -> str:
    return _PROCESS_LABELS[process][0] if process in _PROCESS_LABELS else process.replace("_", " ")


def get_process_name(process: str) -> str:
    return _PROCESS_LABELS[process][1] if process in _PROCESS_LABELS else process.replace("_", " ")


def get_process_title(process: str) -> str:
    name = get_process_name(process)
    return name[:1].upper() + name[1:]


def find_indices(index: pd.Index, labels: pd.Series) -> np.ndarray:
    """`index.get_indexer(labels)`, faster where labels repeat."""
    codes, distinct_labels = pd.factorize(labels)
    return index.get_indexer(distinct_labels)[codes]


class FindingsView:
    """The findings of `samples`, sorted by sample, `FindingRank` and descending probability."""

    def __init__(self, table: pd.DataFrame, samples: pd.Index) -> None:
        sample_indices = find_indices(samples, table["sample"])
        process_indices, processes = pd.factorize(table["process"])
        probabilities = table["probability"].to_numpy(float)
        ranks = np.select(
            [
                table["call"] == DETECTED,
                table["call"] == NOT_DETECTED,
                probabilities >= MIN_NOTABLE_PROBABILITY,
            ],
            [FindingRank.DETECTED, FindingRank.NOT_DETECTED, FindingRank.INCONCLUSIVE],
            FindingRank.INCONCLUSIVE_IMPROBABLE,
        )
        # Minor findings keep the table's order, which has the clinically important processes first.
        order = np.lexsort(
            (np.where(ranks <= FindingRank.INCONCLUSIVE, -probabilities, 0), ranks, sample_indices)
        )

        self._samples = samples
        self._rank_matrix = np.full((len(samples), len(processes)), FindingRank.ABSENT, dtype=np.int8)
        self._rank_matrix[sample_indices, process_indices] = ranks
        self.processes: list[str] = processes.tolist()
        self.table = table.assign(sample_index=sample_indices, rank=ranks).iloc[order]

    def select_rows(self, samples: pd.Index) -> pd.DataFrame:
        """`samples` is a subset, in the original order. `sample_index` refers to that subset."""
        sample_indices = samples.get_indexer(self._samples)[self.table["sample_index"]]
        return self.table.assign(sample_index=sample_indices)[sample_indices >= 0]

    def get_ranks(self, samples: pd.Index) -> np.ndarray:
        """The `FindingRank` of each (sample, process)."""
        return self._rank_matrix[self._samples.get_indexer(samples)]
