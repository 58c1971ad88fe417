"""The options for reading variants, and the reasons for which a record is skipped."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from mutaprint.common.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class VariantReadOptions:
    """Each field is a keyword of `mutaprint.count` and of `mutaprint.fit`.

    Args:
        tumour: A VCF's tumour column, by name, wildcard or number. May be repeated.
        normal: A VCF's normal column, in the same way.
        sample_name: One name for all single-tumour files, which joins them.
        sample_pattern: A regular expression whose first group picks the sample from a file's path.
        sample_column: The column of a table that names the sample.
        include_filtered: Count records that the caller rejected, in FILTER or elsewhere.
        allow_unfiltered: Read a VCF whose header says that it is unfiltered.
        allow_germline: Read germline VCFs, and count records that are germline.
        min_vaf: Skip calls whose allele fraction is below this, from 0 to 1.
        min_depth: Skip calls that fewer of the tumour's reads cover.
        max_population_af: Skip calls whose population frequency is above this, from 0 to 1.
            By default those above 0.01 are germline, unless there is a matched normal.
    """

    tumour: Sequence[str] = ()
    normal: Sequence[str] = ()
    sample_name: str | None = None
    sample_pattern: str | None = None
    sample_column: str | None = None
    include_filtered: bool = False
    allow_unfiltered: bool = False
    allow_germline: bool = False
    min_vaf: float | None = None
    min_depth: int | None = None
    max_population_af: float | None = None

    def __post_init__(self) -> None:
        for name in ("tumour", "normal"):
            value = getattr(self, name)
            patterns = [value] if isinstance(value, str | int) else value or ()
            object.__setattr__(self, name, tuple(map(str, patterns)))
        if shared := set(self.tumour) & set(self.normal):
            raise UsageError(f"`tumour` and `normal` both name {min(shared)!r}")
        if self.sample_name is not None and (self.sample_pattern is not None or not self.sample_name.strip()):
            raise UsageError("`sample_name` takes a name, and does not go with `sample_pattern`")
        try:
            re.compile(self.sample_pattern or "")
        except re.error as error:
            raise UsageError(f"`sample_pattern` is not a regular expression: {error}") from None
        for name in ("min_vaf", "max_population_af"):
            if (value := getattr(self, name)) is not None and not 0 <= value <= 1:
                raise UsageError(f"`{name}={value}` is invalid: expected a fraction from 0 to 1")
        if self.min_depth is not None and not self.min_depth >= 0:
            raise UsageError(f"`min_depth={self.min_depth}` is invalid: expected 0 or more")


@dataclass(frozen=True)
class FieldRequest:
    """The optional fields of `Calls` to parse."""

    context: bool = False
    evidence: bool = False
    # The name of a table's column, or of a VCF's INFO or FORMAT field.
    extra_field: str | None = None


class RecordStatus(IntEnum):
    """What became of a record. The values are the order of the columns of summary.tsv."""

    COUNTED = 0
    NOT_CARRIED = 1
    FILTERED = 2
    GERMLINE = 3
    UNSUPPORTED_ALLELE = 4
    NO_CHANGE = 5
    MITOCHONDRIAL = 6
    UNKNOWN_CONTIG = 7
    REF_MISMATCH = 8
    COMPLEX = 9
    OUTSIDE_REGIONS = 10
    NO_GENOME = 11
    N_CONTEXT = 12
    DUPLICATE = 13
    LOW_VAF = 14
    LOW_DEPTH = 15
    POPULATION_AF = 16
    NO_POSITION = 17
