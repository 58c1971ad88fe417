"""Reading structural variants from BEDPE and VCF files."""

from mutaprint.io.records import RecordSource, SampleNamer, read_source
from mutaprint.io.structural_variants.bedpe import is_bedpe, parse_bedpe
from mutaprint.io.structural_variants.junctions import JunctionOptions, Junctions
from mutaprint.io.structural_variants.vcf import is_structural_vcf, is_vcf, parse_structural_vcf


def is_structural_variant_file(head: bytes) -> bool:
    """Whether a file that starts with `head` is a BEDPE file or a VCF of structural variants."""
    return is_structural_vcf(head) if is_vcf(head) else is_bedpe(head)


def read_junctions(source: RecordSource, name_sample: SampleNamer, options: JunctionOptions) -> Junctions:
    path, content = read_source(source)
    return (parse_structural_vcf if is_vcf(content) else parse_bedpe)(path, content, name_sample, options)
