"""Small variant files and genomes, and what was counted in them."""

import re
import struct
import zlib

#           1        10        20        30        40        50        60
SEQUENCE = "GATTACAGCCCTGACACACATGGATCGATTGCAAAAAACTGNCATGCTAGCATCGGATCA"
COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"
MAF_COLUMNS = "Tumor_Sample_Barcode Chromosome Start_Position Reference_Allele Tumor_Seq_Allele2"


def format_rows(*rows):
    """Rows whose cells are separated by single spaces, as tab-separated text."""
    return "".join(row.replace(" ", "\t") + "\n" for row in rows)


def format_vcf(*records, samples="", header=""):
    """Records are `POS REF ALT`, then optionally FILTER, INFO, FORMAT and samples."""
    rows = []
    for record in records:
        locus, ref, alt, *rest = record.split(" ")
        contig, _, position = locus.rpartition(":")
        rest += ["PASS", "."][len(rest) :]
        rows.append(" ".join([contig or "1", position, ".", ref, alt, ".", *rest]))
    names = f"{COLUMNS} FORMAT {samples}" if samples else COLUMNS
    return "##fileformat=VCFv4.2\n" + (header and header + "\n") + format_rows(names, *rows)


def format_fasta(contigs, width=7, newline="\n"):
    return "".join(
        f">{name} a description{newline}"
        + "".join(bases[start : start + width] + newline for start in range(0, len(bases), width))
        for name, bases in contigs.items()
    )


def encode_two_bit(contigs, order="<", version=0):
    offset_format = order + "IQ"[version]
    offset = 16 + sum(1 + len(name) + struct.calcsize(offset_format) for name in contigs)
    index, records = b"", b""
    for name, bases in contigs.items():
        index += bytes([len(name)]) + name.encode() + struct.pack(offset_format, offset + len(records))
        numbers = [len(bases)]
        for pattern in ("[Nn]+", "[a-z]+"):
            runs = list(re.finditer(pattern, bases))
            numbers += [len(runs), *(run.start() for run in runs), *(len(run[0]) for run in runs)]
        records += struct.pack(f"{order}{len(numbers) + 1}I", *numbers, 0)
        digits = bases.upper().translate(str.maketrans("TCAGN", "01230")) + "000"
        records += bytes(int(digits[start : start + 4], 4) for start in range(0, len(bases), 4))
    return struct.pack(order + "4I", 0x1A412743, version, len(contigs), 0) + index + records


def compress_bgzf(content, size=100):
    """The members of a bgzip file; the last is the empty one that marks the end."""
    blocks = []
    for chunk in [*(content[start : start + size] for start in range(0, len(content), size)), b""]:
        packed = zlib.compress(chunk, wbits=-15)
        head = bytes.fromhex("1f8b08040000000000ff060042430200") + struct.pack("<H", len(packed) + 25)
        blocks.append(head + packed + struct.pack("<II", zlib.crc32(chunk), len(chunk)))
    return blocks


def get_channel_counts(result, sample=None, classes=("SBS96", "DBS78", "ID83")):
    """The non-zero counts of one sample."""
    if sample is None:
        (sample,) = result.samples
    columns = [matrix[sample] for name, matrix in result.matrices.items() if name in classes]
    return {channel: n for column in columns for channel, n in column[column > 0].items()}


def get_status_counts(result, sample=None):
    """The non-zero columns of one sample's summary, which must add up."""
    row = result.summary.loc[sample] if sample else result.summary.squeeze(axis=0)
    assert row["records"] == row.drop("records").sum()
    return {name.removeprefix("skipped_"): n for name, n in row.drop("records").items() if n}


def get_counts_by_class(result, sample=None):
    """The non-zero counts of one sample, by class and channel."""
    counts = {name: get_channel_counts(result, sample, [name]) for name in result.matrices}
    return {name: by_channel for name, by_channel in counts.items() if by_channel}
