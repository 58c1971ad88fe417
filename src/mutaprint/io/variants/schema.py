"""How to parse a file's records: everything that its header and first records decide."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mutaprint.io.variants.blocks import Block
from mutaprint.io.variants.callers import GenotypePolicy
from mutaprint.io.variants.layout import Dialect
from mutaprint.io.variants.rows import ColumnSelection


@dataclass(frozen=True)
class RecordSchema:
    """Files with equal schemas are parsed together.

    Besides those of `ROLE_NAMES`, the roles are `tumour N` and `normal N` for sample columns, `verdict NAME`,
    `population INDEX NAME` and `extra`.
    """

    dialect: Dialect
    selection: ColumnSelection
    genotype_policy: GenotypePolicy = GenotypePolicy.DEFAULT
    # Whether some sample's GT has an ALT allele.
    has_informative_genotypes: bool = True
    # Whether the file has several tumour columns, selected or not, so that a record may be another's.
    is_multi_tumour: bool = False
    requires_somatic_flag: bool = False
    # None if the file does not say, or says it row by row.
    has_normal: bool | None = None
    # Whether INFO's depth and allele fraction are the tumour's alone.
    is_info_per_sample: bool = False
    # Pairs of an INFO key with annotations, such as VEP's CSQ, and the names of its subfields.
    annotation_formats: tuple[tuple[bytes, tuple[str, ...]], ...] = ()
    # The bases on each side of the VCF record's REF in the context column, where the format fixes that.
    context_flank: int | None = None


class RecordChunk(NamedTuple):
    """Unparsed records of one file. `tumours` are the sample ids, unless a column holds them."""

    path: Path
    tumours: list[str]
    header_line: bytes
    block: Block
    # Whether to test these records, the file's first, for a germline call set.
    is_germline_candidate: bool
