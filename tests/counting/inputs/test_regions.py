"""BED files."""

import gzip
from collections import Counter

import numpy as np
import pytest
from counting.builders import SEQUENCE, format_rows
from hypothesis import given
from hypothesis import strategies as st

from mutaprint import InputError
from mutaprint.counting import contexts
from mutaprint.io.genome import open_genome
from mutaprint.io.regions import read_bed
from mutaprint.schema.channels import TRINUCLEOTIDES, reverse_complement


@given(spans=st.lists(st.tuples(st.integers(0, 59), st.integers(1, 20)), min_size=1, max_size=6))
def test_regions_merge_and_their_contexts_match_a_plain_count(tmp_path_factory, genome, spans):
    spans = [(start, min(start + length, len(SEQUENCE))) for start, length in spans]
    path = tmp_path_factory.getbasetemp() / "spans.bed"
    path.write_text("track name=x\n" + format_rows(*(f"{'chr' * (a % 2)}1 {a} {b} gene" for a, b in spans)))
    regions, covered = read_bed(path), {index for span in spans for index in range(*span)}
    assert regions.megabases == len(covered) / 1e6
    starts = np.arange(len(SEQUENCE))
    assert set(starts[regions.find_overlaps("1", starts, starts + 1)]) == covered
    expected = Counter(SEQUENCE[index - 1 : index + 2] for index in covered)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(contexts, "_CHUNK_BASES", 7)
        counts = contexts.count_trinucleotides(regions, open_genome(genome))
    assert counts.tolist() == [expected[name] + expected[reverse_complement(name)] for name in TRINUCLEOTIDES]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (format_rows("1 5 9", "1 9 5"), "line 2"),
        (format_rows("1 -5 9", "1 5 9"), "line 1"),
        (format_rows("1 5 9", "1 x y"), "line 2"),
        (format_rows("chrom start end"), "no regions"),
        (format_rows("@HD VN:1.6", "1 5 9"), "interval list"),
        (format_rows("1 5 900"), "past the end"),
        (format_rows("7 5 9"), "none of its contigs"),
    ],
)
def test_a_faulty_bed_is_refused(write, genome, text, message):
    with pytest.raises(InputError, match=message):
        contexts.count_trinucleotides(read_bed(write("x.bed", text)), open_genome(genome))


@pytest.mark.parametrize(
    "content",
    [
        "1\t4\t9\n1 20 25\n1\t30\t31\n",
        "1 4 9 A,B\n1 20 25 C,D\n1 30 31 E,F\n",
        "1   4\t 9\tname with spaces; and more\r\n1\t20\t25\tx;y\r\n1\t\t30\t31\r\n",
        'browser position 1:1-9\ntrack name="a, b"\n#chrom\tstart\nchr1 4 9\nchr1 20 25\nchr1 30 31',
        "chrom,start,end,gene\n1,4,9,A B\n1,20,25,\n1,30,31,\n",
        '"chr";"start";"end"\n"1";4;9\n"1";20;25.0\n"1";30;31\n',
        "1\t4\t9\n1\t20\t25\n1\t30\t31\n".encode("utf-16"),
        gzip.compress(b"1 4 9\n1 20 25\n1 30 31\n1 40 40\n"),
    ],
)
def test_separators_do_not_change_the_regions(write, content):
    assert read_bed(write("x.bed", content)).intervals["1"].tolist() == [[4, 9], [20, 25], [30, 31]]
