"""The events of all batches, with one index for each sample, contig, allele and stratum."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from mutaprint.counting.events import CONTIG_STRIDE, DETAILED_EVENT_DTYPE, EVENT_DTYPE, SHORT_ALLELES
from mutaprint.counting.external_sort import EventSorter
from mutaprint.counting.extraction import EventBatch
from mutaprint.io.genome import Genome, normalize_contig_name
from mutaprint.io.variants.options import RecordStatus


class EventCollection:
    """Indices are in order of first appearance."""

    def __init__(self, genome: Genome | None, keep_details: bool) -> None:
        self.sorter = EventSorter(DETAILED_EVENT_DTYPE if keep_details else EVENT_DTYPE)
        self.samples: dict[str, int] = {}
        self.alleles = {allele: index for index, allele in enumerate(SHORT_ALLELES)}
        self.strata: dict[str, int] = {}
        self.out_of_range: tuple[str, str] | None = None
        self.has_unclassified_indels = False
        self._identify_contig = genome.find_contig if genome else normalize_contig_name
        self._genome, self._keep_details = genome, keep_details
        self._contigs: dict[Hashable, int] = {}
        self._contig_record_counts: Counter[int] = Counter()
        self._contig_of_name: dict[str, int] = {}
        self._status_counts = np.zeros((0, len(RecordStatus)), np.int64)

    def close(self) -> None:
        self.sorter.close()

    def add_batch(self, batch: EventBatch) -> None:
        """Renumber the events of `batch` in place, and move them to the sorter."""
        sample_indices = self._index_samples(batch.samples)
        self._status_counts[sample_indices] += batch.status_counts
        contig_indices = self._index_contigs(batch.contigs)
        locus_shifts = (contig_indices - np.arange(len(batch.contigs))) * CONTIG_STRIDE
        for index, record_count in zip(
            contig_indices.tolist(), batch.contig_record_counts.tolist(), strict=True
        ):
            self._contig_record_counts[index] += record_count
        allele_indices = _index_keys(self.alleles, batch.alleles)
        stratum_indices = _index_keys(self.strata, batch.strata or [""])
        while batch.events:
            events = batch.events.pop(0)
            events["sample"] = sample_indices.take(events["sample"])
            if locus_shifts.any():
                events["locus"] += locus_shifts.take(events["locus"] // CONTIG_STRIDE)
            if self._keep_details:
                for field, indices in (
                    ("ref", allele_indices),
                    ("alt", allele_indices),
                    ("stratum", stratum_indices),
                ):
                    remapped = indices.take(events[field])
                    events[field] = remapped
            self.sorter.add_events(events)
        self.out_of_range = self.out_of_range or batch.out_of_range
        self.has_unclassified_indels |= batch.has_unclassified_indels

    def get_status_counts(self, samples: Sequence[str]) -> np.ndarray:
        """A copy of the record counts, as (sample, RecordStatus). A sample with no records has zeros."""
        indices = self._index_samples(samples)
        return self._status_counts[indices]

    def get_contig_names(self) -> list[str]:
        """One name for each contig index: of several aliases, the first in natural order."""
        names = sorted(self._contig_of_name, key=get_natural_sort_key, reverse=True)
        name_of_contig = {self._contig_of_name[name]: name for name in names}
        return [name_of_contig[index] for index in range(len(self._contigs))]

    def get_reference_contig_names(self) -> list[str]:
        """The genome's name for each contig, which annotations share: `X` where the calls say `23`."""
        names = self.get_contig_names()
        if self._genome is None:
            return names
        indices = map(self._genome.find_contig, names)
        return [
            self._genome.names[index] if index >= 0 else name
            for name, index in zip(names, indices, strict=True)
        ]

    def get_contig_record_counts(self) -> np.ndarray:
        """The number of counted records on each contig."""
        return np.array([self._contig_record_counts[index] for index in range(len(self._contigs))], np.int64)

    def _index_samples(self, names: Sequence[str]) -> np.ndarray:
        indices = _index_keys(self.samples, names)
        if len(self.samples) > len(self._status_counts):
            self._status_counts = np.pad(self._status_counts, ((0, len(self.samples)), (0, 0)))
        return indices

    def _index_contigs(self, names: Sequence[str]) -> np.ndarray:
        new_names = [name for name in names if name not in self._contig_of_name]
        indices = _index_keys(self._contigs, map(self._identify_contig, new_names))
        self._contig_of_name.update(zip(new_names, indices.tolist(), strict=True))
        return np.array([self._contig_of_name[name] for name in names], np.int64)


def get_natural_sort_key(contig: str) -> tuple[str, str]:
    """Sorts chr2 before chr10, and both before chrX."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), normalize_contig_name(contig)), contig


def _index_keys[Key](indices: dict[Key, int], keys: Iterable[Key]) -> np.ndarray:
    """The index of each key. A new key is added to `indices`."""
    return np.array([indices.setdefault(key, len(indices)) for key in keys], np.int32)
