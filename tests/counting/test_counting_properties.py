"""The vectorised code against the reference implementation, and its invariants."""

import gzip
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from counting import reference_implementation as reference
from counting.builders import (
    MAF_COLUMNS,
    encode_two_bit,
    format_fasta,
    format_rows,
    format_vcf,
    get_channel_counts,
    get_counts_by_class,
    get_status_counts,
)
from hypothesis import example, given, settings
from hypothesis import strategies as st

import mutaprint
from mutaprint.counting import external_sort, extraction
from mutaprint.schema.mutation_types import reverse_complement

units = st.text("ACGT", min_size=1, max_size=7)
repeats = st.builds(
    lambda unit, copies, extra: unit * copies + unit[:extra], units, st.integers(1, 9), st.integers(0, 6)
)
sequences = st.lists(st.one_of(units, repeats, repeats, st.just("N")), min_size=2, max_size=6).map(
    lambda parts: "GCA" + "".join(parts) + "TGC"
)


@st.composite
def draw_case(draw):
    """A sequence rich in repeats, and anchored records on it, of which at least one is counted."""
    sequence, records = "ATGCA" + draw(sequences), [(3, "G", "T")]
    for _ in range(draw(st.integers(1, 15))):
        index = draw(st.integers(0, len(sequence) - 1))
        span, other = sequence[index : index + draw(st.integers(1, 12))], draw(units)
        substitutions = [(span[: len(other)], other[: len(span)]), (span[0], other[0]), (span[:2], other[:2])]
        indels = [(span, other), (span, span[0]), (span[0], span), (span[0], span[0] + other)]
        ref, alt = draw(st.sampled_from(substitutions + indels))
        if "N" not in ref + alt:
            records.append((index + 1, ref, alt))
    return sequence, records


def draw_intervals(length, labels):
    bounds = st.lists(st.integers(0, length), min_size=2, max_size=2, unique=True).map(sorted)
    return st.lists(
        st.builds(lambda pair, label: (*pair, label), bounds, st.sampled_from(labels)), min_size=1, max_size=4
    )


def to_vcf(records):
    return format_vcf(*(f"{position} {ref} {alt}" for position, ref, alt in records)).encode()


def run_count(sequence, calls, use_two_bit=True, annotations=(), **options):
    with tempfile.TemporaryDirectory() as directory:
        genome, path = Path(directory, "genome"), Path(directory, "S")
        genome.write_bytes(
            encode_two_bit({"1": sequence}) if use_two_bit else format_fasta({"chr1": sequence}).encode()
        )
        path.write_bytes(calls)
        for name, intervals in dict(annotations).items():
            options[name] = Path(directory, name)
            options[name].write_text(
                format_rows(*(f"chr1 {start} {end} x 0 {label}" for start, end, label in intervals))
            )
        return mutaprint.count(path, genome=genome, mutations=True, jobs=1, **options)


@settings(max_examples=100)
@given(draw_case())
@example(("GCA" + "ACGTTG" * 9 + "TGC", [(39, "GACGTTG", "G"), (3, "A", "AACGTTG"), (4, "ACGTTGACG", "ACG")]))
@example(
    ("GCT" + "AAC" * 3 + "AAAAG" + "TGC", [(3, "TAACAA", "T"), (3, "T", "TAACAAC"), (12, "CAAAAGT", "C")])
)
def test_counts_equal_the_reference_implementation(case):
    sequence, records = case
    result = run_count(sequence, to_vcf(records), use_two_bit=False)
    assert get_counts_by_class(result) == reference.count_sample(sequence, records)
    assert sum(get_status_counts(result).values()) == len(records)
    assert result.mutations["channel"].astype(str).value_counts().to_dict() == get_channel_counts(result)


@given(draw_case(), st.data())
def test_strand_classes_equal_the_reference_implementation_in_matrices_and_per_mutation(case, data):
    sequence, records = case
    annotations = {
        "transcripts": data.draw(draw_intervals(len(sequence), "+-")),
        "replication": data.draw(draw_intervals(len(sequence), ["left", "right"])),
    }
    result = run_count(sequence, to_vcf(records), annotations=annotations, extra_classes="SBS6144")
    expected = reference.count_sample(sequence, records, **annotations)
    assert get_counts_by_class(result) == expected
    for name in result.matrices:
        assert result.cohort.variants[name].dropna().astype(str).value_counts().to_dict() == expected.get(
            name, {}
        )


@given(draw_case(), st.booleans())
def test_spilling_and_block_boundaries_do_not_change_the_result(case, exclude_doublets):
    sequence, records = case
    calls = to_vcf(records + records[::2])
    whole = run_count(sequence, calls, exclude_doublets=exclude_doublets)
    with (
        patch.multiple(external_sort, RUN_EVENTS=12, BLOCK_EVENTS=1, INDEX_STEP=1),
        patch.object(extraction, "CHUNK_CALLS", 4),
    ):
        split = run_count(sequence, calls, exclude_doublets=exclude_doublets)
    assert get_counts_by_class(split) == get_counts_by_class(whole)
    assert get_status_counts(split) == get_status_counts(whole)


@given(draw_case())
def test_reverse_complement_gives_the_same_counts(case):
    sequence, records = case
    flipped = [
        (len(sequence) - position - len(ref) + 2, reverse_complement(ref), reverse_complement(alt))
        for position, ref, alt in records
    ]
    assert get_channel_counts(run_count(reverse_complement(sequence), to_vcf(flipped))) == get_channel_counts(
        run_count(sequence, to_vcf(records))
    )


@given(draw_case(), st.randoms(use_true_random=False))
def test_record_order_does_not_change_the_result(case, random):
    sequence, records = case
    first, second = (
        run_count(sequence, to_vcf(rows)) for rows in (records, random.sample(records, len(records)))
    )
    assert get_counts_by_class(first) == get_counts_by_class(second)
    assert get_status_counts(first) == get_status_counts(second)


@given(draw_case(), st.integers(0, 4), st.integers(0, 4))
def test_allele_padding_does_not_change_the_counts(case, before, after):
    sequence, records = case
    padded = []
    for position, ref, alt in records:
        left = sequence[: position - 1][max(position - 1 - before, 0) :].rpartition("N")[2]
        right = sequence[position - 1 + len(ref) :][:after].partition("N")[0]
        padded.append((position - len(left), left + ref + right, left + alt + right))
    assert get_counts_by_class(run_count(sequence, to_vcf(padded))) == reference.count_sample(
        sequence, records
    )


@pytest.mark.parametrize("delimiter", ["\t", ","])
@given(case=draw_case())
def test_file_format_does_not_change_the_counts(case, delimiter):
    sequence, records = case
    rows = []
    for position, ref, alt in records:
        if len(ref) != len(alt) and ref[0] == alt[0]:
            position, ref, alt = position + (len(ref) > 1), ref[1:] or "-", alt[1:] or "-"
        rows.append(f"S chr1 {position} {ref} {alt}")
    maf = gzip.compress(format_rows(MAF_COLUMNS, *rows).replace("\t", delimiter).encode())
    assert get_counts_by_class(run_count(sequence, maf)) == reference.count_sample(sequence, records)
