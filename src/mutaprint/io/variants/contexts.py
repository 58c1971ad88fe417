"""The sequence contexts that calls carry, for counting without a genome."""

import numpy as np
lazy import pyarrow.compute as pc

from mutaprint.io.variants.arrays import Sequences, encode_sequences, expand_counts, to_numpy
from mutaprint.io.variants.records import Records

# SAGE's and PURPLE's, and Mutect2's. Both are centred on REF's first base.
INFO_CONTEXT_KEYS = (b"TNC", b"REF_BASES")


def get_contexts(records: Records) -> Sequences | None:
    """Return each record's context, with equal flanks around REF or around its first base."""
    if "context" in records.columns:
        contexts = encode_sequences(pc.replace_substring(records.columns["context"], " ", "")).take(
            records.rows
        )
        if "verdict judgement" in records.columns:
            return _insert_ref_base(records, contexts)
        return (
            _trim_padding(records, contexts, flank) if (flank := records.schema.context_flank) else contexts
        )
    if not records.info:
        return None
    for key in INFO_CONTEXT_KEYS:
        if (values := records.info.get_values(key)) is not None:
            return encode_sequences(values).take(records.rows)
    return Sequences(np.zeros(1, np.uint8), *np.zeros((2, len(records.rows)), np.int64))


def _insert_ref_base(records: Records, contexts: Sequences) -> Sequences:
    """MuTect writes `x` for the reference base, as in ACGxTCA."""
    codes, rows = contexts.codes.copy(), np.flatnonzero(contexts.lengths % 2)
    centres = contexts.starts[rows] + contexts.lengths[rows] // 2
    ref_bases = records.alleles.sequences.get_bases(records.alleles.ref[rows], 0)
    codes[centres] = np.where(codes[centres] > 3, ref_bases, codes[centres])
    return contexts._replace(codes=codes)


def _trim_padding(records: Records, contexts: Sequences, flank: int) -> Sequences:
    """Trim the contexts that surround a VCF record's longer REF, of which the MAF's is a part.

    The offset comes from `vcf_pos`, or else from the only match of REF. With neither, the context is dropped.
    """
    alleles = records.alleles
    refs = alleles.sequences.take(alleles.ref)
    padding = contexts.lengths - refs.lengths - 2 * flank
    is_padded = (padding > 0) & (alleles.length_changes == 0)
    offsets = np.full(len(padding), -1)
    if (padding == 0).any():
        rows, candidates = expand_counts(np.where(is_padded, padding + 1, 0))
        pairs, base_offsets = expand_counts(refs.lengths[rows])
        context_bases = contexts.get_bases(rows[pairs], flank + candidates[pairs] + base_offsets)
        is_mismatch = context_bases != refs.get_bases(rows[pairs], base_offsets)
        is_match = np.bincount(pairs[is_mismatch], minlength=len(rows)) == 0
        offsets[rows[is_match]] = candidates[is_match]
        offsets[np.bincount(rows[is_match], minlength=len(offsets)) != 1] = -1
    elif "vcf_position" not in records.columns:
        return contexts  # No row has the format's flanks, so these are wider ones.
    if "vcf_position" in records.columns:
        positions = to_numpy(records.columns["position"])[records.rows]
        vcf_positions = records.get_labels("vcf_position").apply(_parse_integer, np.int64)[records.rows]
        shifts = positions - vcf_positions
        offsets = np.where((shifts >= 0) & (shifts <= padding), shifts, offsets)
    lengths = np.where(offsets >= 0, refs.lengths + 2 * flank, 0)
    starts = contexts.starts + np.where(is_padded, offsets, 0)
    return Sequences(contexts.codes, starts, np.where(is_padded, lengths, contexts.lengths))


def _parse_integer(text: bytes) -> int:
    return int(text) if text.isdigit() and len(text) < 18 else -1
