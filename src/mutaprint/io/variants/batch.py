"""A batch of unparsed records, and its conversion to calls."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mutaprint.io.variants.arrays import Labels, encode_labels, to_numpy
from mutaprint.io.variants.calls import EVIDENCE_FIELDS, Calls
from mutaprint.io.variants.contexts import get_contexts
from mutaprint.io.variants.options import FieldRequest, RecordStatus, VariantReadOptions
from mutaprint.io.variants.records import Records
from mutaprint.io.variants.sample_codes import encode_samples
from mutaprint.io.variants.schema import RecordChunk, RecordSchema
from mutaprint.io.variants.statuses import Evidence, assign_statuses
from mutaprint.io.variants.summary import ReadSummary
from mutaprint.resources.genome_builds import search_build

# "None" and "-" may be categories.
_NO_VALUE = (b".", b"NA", b"nan")


@dataclass(frozen=True)
class RecordBatch:
    """Chunks of files that have one schema. Batches are independent, so threads may parse them at once."""

    schema: RecordSchema
    chunks: list[RecordChunk]
    options: VariantReadOptions
    request: FieldRequest

    @property
    def path(self) -> Path:
        return self.chunks[-1].path

    @property
    def byte_count(self) -> int:
        return sum(len(chunk.block.text) for chunk in self.chunks)

    def parse(self) -> tuple[Calls, np.ndarray, ReadSummary]:
        """Return the calls to classify, the other records' counts by sample and status, and a summary."""
        records, summary = Records(self.schema, self.chunks), ReadSummary()
        alleles, evidence = records.alleles, Evidence(records)
        contig_codes, contig_names = records.contigs
        statuses = assign_statuses(records, evidence, self.options, summary)
        sample_codes, samples = encode_samples(records, self.options, summary)
        kept_cells, skipped_cells = np.flatnonzero(statuses == RecordStatus.COUNTED), np.flatnonzero(statuses)

        def take_kept(values: np.ndarray) -> np.ndarray:
            return np.broadcast_to(values, records.shape).take(kept_cells)

        skipped_keys = sample_codes.take(skipped_cells) * len(RecordStatus) + statuses.take(skipped_cells)
        status_counts = np.bincount(skipped_keys, minlength=len(samples) * len(RecordStatus))
        kept_records = take_kept(np.arange(records.shape[1]))
        rows = records.rows[kept_records]
        positions = to_numpy(records.columns["position"])[rows]
        contexts = get_contexts(records) if self.request.context and records.row_count else None
        extra = self._get_extra_labels(records, summary)
        calls = Calls(
            sample=take_kept(sample_codes),
            contig=contig_codes[rows],
            position=positions,
            start=positions - 1 + _find_insertions_after_position(records, kept_records),
            ref=alleles.ref[kept_records],
            alt=alleles.alt[kept_records],
            context=contexts and contexts.take(kept_records),
            samples=samples,
            contigs=contig_names,
            allele_texts=alleles.texts,
            alleles=alleles.sequences,
            evidence={
                name: take_kept(getattr(evidence, name)) for name in EVIDENCE_FIELDS if self.request.evidence
            },
            extra=extra and take_kept(extra.codes),
            extra_labels=extra.decode_values(records.source) if extra else [],
        )
        self._record_builds(records, summary)
        summary.record_count = max(len(rows), records.row_count)
        return calls, status_counts.reshape(len(samples), len(RecordStatus)), summary

    def _get_extra_labels(self, records: Records, summary: ReadSummary) -> Labels | None:
        """Return each record's value of the extra field: a column, else FORMAT's, else INFO's."""
        if (name := self.request.extra_field) is None:
            return None
        summary.requested_fields.add(name)
        location, _, key = name.encode().rpartition(b"/")
        rows = records.rows
        if "extra" in records.columns:
            labels = records.get_labels("extra")
        elif location != b"INFO" and records.tumours and key in records.tumours.keys:
            labels, rows = records.tumours.get_labels(key), records.tumours.get_cells(rows)
        elif records.info and (values := records.info.get_values(key)) is not None:
            labels = encode_labels(values)
            if labels.values == [b""]:  # A flag is its own value.
                labels = Labels(records.info.has_key(key).astype(np.intp), [b"", key])
        else:
            return Labels(np.zeros(len(rows), np.intp), [b""])
        summary.present_fields.add(name)
        return Labels(labels.codes[rows], [b"" if value in _NO_VALUE else value for value in labels.values])

    def _record_builds(self, records: Records, summary: ReadSummary) -> None:
        for role in records.columns.keys() & {"build", "species"}:
            labels = records.get_labels(role)
            for code, text in enumerate(labels.decode_values(records.source)):
                if build := search_build(text):
                    chunk_index = records.chunk_of_row[np.argmax(labels.codes == code)]
                    summary.builds.setdefault(build, self.chunks[chunk_index].path)


def _find_insertions_after_position(records: Records, kept_records: np.ndarray) -> np.ndarray:
    """A MAF's insertion lies after its position. ICGC's lies before, and has the same start and end."""
    alleles = records.alleles
    is_after = (alleles.sequences.lengths == 0)[alleles.ref[kept_records]]
    if "icgc_end" in records.columns:
        ends, positions = records.get_labels("icgc_end"), to_numpy(records.columns["position"])
        for index in np.flatnonzero(is_after):
            record = int(kept_records[index])
            row = int(records.rows[record])
            is_after[index] = ends.values[ends.codes[row]] != b"%d" % positions[row]
    return is_after
