"""The sample of each record in a batch."""

from itertools import compress

import numpy as np

from mutaprint.io.variants.options import VariantReadOptions
from mutaprint.io.variants.records import Records
from mutaprint.io.variants.sample_names import find_replaced_names, get_sample_name, is_named_by_file
from mutaprint.io.variants.summary import ReadSummary


def encode_samples(
    records: Records, options: VariantReadOptions, summary: ReadSummary
) -> tuple[np.ndarray, list[str]]:
    """Return sample codes of shape (tumours, records), and the ids that they index."""
    if "sample" in records.columns:
        return _encode_sample_column(records, options, summary)
    codes: dict[str, int] = {}
    chunk_codes = [[codes.setdefault(name, len(codes)) for name in chunk.tumours] for chunk in records.chunks]
    tumour_codes = np.array(chunk_codes).T[: records.shape[0]]
    return tumour_codes.take(records.chunk_of_row[records.rows], axis=1), list(codes)


def _encode_sample_column(
    records: Records, options: VariantReadOptions, summary: ReadSummary
) -> tuple[np.ndarray, list[str]]:
    labels, chunks = records.get_labels("sample"), records.chunks
    names, row_codes = labels.decode_values(records.source), labels.codes.copy()
    if "" in names:
        raise records.build_error(int(np.argmax(row_codes == names.index(""))), "the sample is missing")
    placeholders = find_replaced_names(names, options)
    chunk_starts = np.searchsorted(records.chunk_of_row, range(1, len(chunks)))
    for chunk, codes in zip(chunks, np.split(row_codes, chunk_starts), strict=True):
        chunk_names = set(names) if len(chunks) == 1 else {names[code] for code in set(codes.tolist())}
        summary.add_samples(chunk_names - placeholders, chunk.path)
        if chunk_names & placeholders:
            is_placeholder = np.array([name in placeholders for name in names])
            codes[is_placeholder[codes]] = len(names)
            names.append(get_sample_name(chunk.path, options))
            summary.add_samples(names[-1:], chunk.path, is_named_by_file(options))
    sample_ids = list(dict.fromkeys(compress(names, np.bincount(row_codes).tolist())))
    if len(sample_ids) < len(names):  # Some names were replaced, or differ only in their encoding.
        new_codes = {name: code for code, name in enumerate(sample_ids)}
        row_codes = np.array([new_codes.get(name, 0) for name in names]).take(row_codes)
    return row_codes[records.rows][None], sample_ids
