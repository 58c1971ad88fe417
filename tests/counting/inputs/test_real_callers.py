"""The output of real callers."""

import gzip
import re

import pandas as pd
import pytest
from counting.builders import format_rows, get_status_counts

import mutaprint
from mutaprint import InputError

CONTIG_LENGTH = 250_000_000


def read_ref_alleles(path):
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        rows = [line.rstrip("\n").split("\t") for line in file if not line.startswith("#")]
    indices = [0, 1, 3]
    if ".vcf" not in path.name:
        names = [name.lower() for name in rows.pop(0)]
        patterns = ("chromosome", "start_position|chromosome_start", "reference(_genome)?_allele")
        indices = [
            next(n for n, name in enumerate(names) if re.fullmatch(pattern, name)) for pattern in patterns
        ]
    return [[row[index] for index in indices] for row in rows]


def write_sparse_genome(path, write):
    """Write a sparse FASTA with the file's REF alleles between synthetic flanks."""
    alleles = read_ref_alleles(path)
    offsets = {name: 3 + n * CONTIG_LENGTH for n, name in enumerate(dict.fromkeys(row[0] for row in alleles))}
    genome = write("sparse.fa", ">x\n")
    with genome.open("r+b") as file:
        file.truncate(3 + len(offsets) * CONTIG_LENGTH)
        for is_flank in (True, False):
            for contig, position, ref in alleles:
                file.seek(offsets[contig] + int(position) - 1 - 20 * is_flank)
                file.write(
                    (b"ACGGT" * (len(ref) + 20))[: len(ref) + 80] if is_flank else ref.strip("-").encode()
                )
    rows = (
        f"{name} {CONTIG_LENGTH} {offset} {CONTIG_LENGTH} {CONTIG_LENGTH}" for name, offset in offsets.items()
    )
    write("sparse.fa.fai", format_rows(*rows))
    return genome


@pytest.mark.parametrize(
    ("name", "options", "sample_count", "expected"),
    [
        ("Strelka-mult-alt.vcf", {}, 1, {"counted": 460, "not_carried": 1}),
        ("WES_EA_T_1_mutect2.vep.vcf", {"allow_unfiltered": True}, 1, {"counted": 98}),
        ("WES_EA_T_1_varscan_filter_snp.vep.vcf", {}, 1, {"counted": 14}),
        ("cbioportal_bcc_data_mutations.txt", {}, 10, {"counted": 317}),
        (
            "dragen_somatic.vcf.gz",
            {"tumour": "2"},
            1,
            {"counted": 27, "mitochondrial": 13, "filtered": 622, "not_carried": 1},
        ),
        ("gdc_TCGA_LUSC.GRCh38.maf.gz", {}, 3, {"counted": 574, "filtered": 28}),
        ("purple.somatic.vcf.gz", {}, 1, {"counted": 423}),
        ("simple_somatic_mutation.open.ESCA-CN.sample.tsv.gz", {}, 3, {"counted": 72, "duplicate": 427}),
        ("tcga_laml.maf.gz", {}, 193, {"counted": 2205, "duplicate": 1, "complex": 1}),
        ("umccr_sage2-multitumor.vcf.gz", {}, 3, {"counted": 2, "not_carried": 1}),
        ("umccr_strelka2.vcf.gz", {}, 1, {"counted": 1, "filtered": 36}),
        ("umccr_tso500-tumoronly.vcf.gz", {}, 1, {"counted": 31, "no_change": 4}),
    ],
)
def test_status_counts_of_each_caller(shared_data, write, name, options, sample_count, expected):
    path = shared_data / "variants" / "callers" / name
    genome = write_sparse_genome(path, write)
    if options:
        with pytest.raises(InputError, match=f"`{next(iter(options))}`"):
            mutaprint.count(path, genome=genome)
    result = mutaprint.count(path, genome=genome, **options)
    totals = pd.DataFrame([get_status_counts(result, sample) for sample in result.samples]).sum().to_dict()
    assert (len(result.samples), totals, result.human) == (sample_count, expected, True)


@pytest.mark.parametrize(
    ("name", "substitutions"),
    [
        ("cbioportal_bcc_data_mutations.txt", 323),
        ("gdc_TCGA_LUSC.GRCh38.maf.gz", 555),
        ("purple.somatic.vcf.gz", 401),
    ],
)
def test_real_files_with_contexts_need_no_genome(shared_data, name, substitutions):
    result = mutaprint.count(shared_data / "variants" / "callers" / name)
    assert result.matrices["SBS96"].to_numpy().sum() == substitutions
    assert result.summary["skipped_ref_mismatch"].sum() == 0


def test_naming_the_tumour_keeps_the_normal_in_use(shared_data, write):
    path = shared_data / "variants" / "callers" / "WES_EA_T_1_varscan_filter_snp.vep.vcf"
    text = re.sub(r"SOMATIC;SS=2;(.*\t)0/0", r"\g<1>0/1", path.read_text(), count=5).replace("SOMATIC;", "")
    result = mutaprint.count(write("S.vcf", text), genome=write_sparse_genome(path, write), tumour="TUMOR")
    assert get_status_counts(result) == {"counted": 9, "germline": 5}
