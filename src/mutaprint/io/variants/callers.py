"""The table of callers and formats: how each states its verdict, genotypes and read counts.

Headers are often rewritten, so every row's `verdicts` and `read_counts` apply to any file that has
those fields. The other traits need the row's `header_pattern` to match.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import Literal, NamedTuple


class Verdict(NamedTuple):
    """A field that classifies a record. Each pattern must match a whole item of its value, in any case.

    A value that matches none says nothing. In a table, the column with the name of any `key` is the field.
    """

    location: Literal["INFO", "FORMAT", "column"]
    key: str
    somatic: str | None = None
    germline: str | None = None
    rejected: str | None = None
    # The columns in which `True` cancels this rejection.
    override_columns: tuple[str, ...] = ()
    # Whether `somatic` holds even if the normal's GT has the allele.
    overrides_normal: bool = False
    # What separates the items of an INFO field that has a verdict for each ALT allele.
    allele_separator: str | None = None


class ReadCounts(NamedTuple):
    """FORMAT fields whose sums are the reads with the allele, and the other reads at the site.

    `{}` in a key stands for a base: the ALT base in `alt`, and each of the other three in `other`.
    `total` replaces `other` where the caller gives the depth instead.
    """

    alt: tuple[str, ...]
    other: tuple[str, ...] = ()
    total: tuple[str, ...] = ()
    # Whether `alt` has one number for each ALT allele. Otherwise its first number is used.
    is_per_allele: bool = False


class GenotypePolicy(Enum):
    """What a tumour's GT of 0/0 means."""

    # No call, unless substantial read support contradicts it.
    DEFAULT = auto()
    # No call, whatever the reads: the caller lists every hotspot with its background errors.
    AUTHORITATIVE = auto()
    # Only that the allele fraction is under a germline threshold: any supporting read makes it a call.
    THRESHOLD = auto()
    # Nothing, if INFO is empty: the sites were chosen on columns that the file no longer has.
    SITE_LIST = auto()


@dataclass(frozen=True)
class Caller:
    name: str
    # Matches the start of a header line, after `##`, in any case.
    header_pattern: str | None = None
    kind: Literal["somatic", "germline", "structural", "other"] = "somatic"
    passing_filters: tuple[str, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    read_counts: tuple[ReadCounts, ...] = ()
    genotype_policy: GenotypePolicy = GenotypePolicy.DEFAULT
    # Whether a record without INFO's SOMATIC flag is germline. None leaves it to the records.
    requires_somatic_flag: bool | None = None
    # Whether the caller always compares with a matched normal.
    is_paired: bool = False


# PASS, or a missing value as VCF, R and pandas write it.
_NO_FILTER = r"PASS|\.|NA|nan|<NA>|"
# The TCGA VCF specification: 0 wild type, 1 germline, 2 somatic, 3 LOH, 4 post-transcriptional, 5 unknown.
_SOMATIC_STATUS = Verdict(
    "INFO",
    "SS",
    somatic="2|somatic",
    germline="1|3|germline|loh",
    rejected="0|4|5|wildtype|reference|unknown",
)

CALLERS = (
    Caller(
        "VCF specification",
        verdicts=(
            Verdict("FORMAT", "FT", rejected=rf"(?!({_NO_FILTER})$).*"),
            _SOMATIC_STATUS._replace(location="FORMAT"),
        ),
    ),
    Caller(
        "Mutect2",
        r"source=(Filter)?Mutect|Mutect ?Version|GATKCommandLine\S*=<ID=Mutect|INFO=<ID=TLOD,",
        verdicts=(
            Verdict("INFO", "AS_FilterStatus", rejected=rf"(?!(SITE|{_NO_FILTER})$).*", allele_separator="|"),
        ),
        requires_somatic_flag=False,
    ),
    Caller(
        "MuTect",
        r"MuTect",
        verdicts=tuple(Verdict("column", key, rejected="REJECT") for key in ("judgement", "ijudgement")),
        requires_somatic_flag=False,
    ),
    Caller(
        "Strelka2",
        r"content=strelka somatic",
        verdicts=(Verdict("INFO", "NT", germline="het|hom", rejected="conflict"),),
        read_counts=(ReadCounts(("TIR",), other=("TAR",)), ReadCounts(("{}U",), other=("{}U",))),
        is_paired=True,
    ),
    Caller(
        "VarScan",
        r"source=VarScan",
        verdicts=(
            _SOMATIC_STATUS,
            Verdict("column", "somaticstatus", germline="germline|loh", rejected="reference|unknown"),
        ),
        read_counts=(ReadCounts(("AD",), other=("RD",)),),
    ),
    Caller(
        "VarDict",
        r"source=VarDict",
        verdicts=(
            Verdict(
                "INFO",
                "STATUS",
                somatic="(Strong|Likely)?Somatic",
                germline="Germline|(Strong|Likely)?LOH|AFDiff",
                # The tumour, or the normal, has no coverage.
                rejected="Deletion|SampleSpecific",
                overrides_normal=True,
            ),
        ),
        read_counts=(ReadCounts(("VD",), total=("DP",)),),
    ),
    # Tier5 is the level of least confidence.
    Caller("MuSE", r"MuSE_", passing_filters=("Tier1", "Tier2", "Tier3", "Tier4"), is_paired=True),
    Caller(
        "Pindel",
        r"source=\W?Pindel|vcfProcessLog.*<Pindel>",
        read_counts=(ReadCounts(("PU", "NU"), total=("PR", "NR")),),
        genotype_policy=GenotypePolicy.THRESHOLD,
    ),
    Caller(
        "CaVEMan",
        r"cavemanVersion|vcfProcessLog.*<CaVEMan>",
        read_counts=(ReadCounts(("F{}Z", "R{}Z"), other=("F{}Z", "R{}Z")),),
        requires_somatic_flag=False,
        is_paired=True,
    ),
    Caller("SAGE", r"sageVersion|purpleVersion", requires_somatic_flag=False),
    Caller(
        "DRAGEN",
        r"source=DRAGEN_SNV|DRAGENCommandLine",
        kind="other",
        verdicts=(Verdict("INFO", "GermlineStatus", somatic="Somatic.*", germline="Germline.*"),),
    ),
    Caller(
        "TruSight Oncology 500",
        verdicts=tuple(
            Verdict("INFO", key, germline="True") for key in ("GermlineFilterDatabase", "GermlineFilterProxi")
        ),
    ),
    # Its header also has DeepVariant's version line.
    Caller("DeepSomatic", r"DeepSomatic|FILTER=<ID=(?-i:GERMLINE),", requires_somatic_flag=False),
    Caller("Octopus", r"octopus|source=octopus", kind="other", requires_somatic_flag=True),
    Caller(
        "Ion Torrent",
        r"source=.*(Torrent|\btvc )|FORMAT=<ID=FAO,",
        kind="other",
        read_counts=(
            ReadCounts(("FAO",), total=("FDP",), is_per_allele=True),
            ReadCounts(("AO",), total=("DP",), is_per_allele=True),
        ),
        genotype_policy=GenotypePolicy.AUTHORITATIVE,
    ),
    Caller("Platypus", read_counts=(ReadCounts(("NV",), total=("NR",), is_per_allele=True),)),
    Caller(
        "SelectVariants", r"source=SelectVariants", kind="other", genotype_policy=GenotypePolicy.SITE_LIST
    ),
    Caller(
        "MAF",
        verdicts=(
            Verdict(
                "column",
                "mutationstatus",
                germline=".*germline.*|LOH",
                rejected="None|Wild.?type|Uncalled|Post.?transcriptional.*",
            ),
            Verdict("column", "validationstatus", rejected="Invalid|Redacted|Wild.?type"),
        ),
    ),
    # GDC removes the first group always, and the others unless the call is validated or in MC3.
    Caller(
        "GDC",
        verdicts=(
            Verdict(
                "column",
                "gdcfilter",
                rejected="Gapfiller|ContEst|multiallelic|nonselectedaliquot|BCR_Duplicate|BadSeq",
            ),
            Verdict(
                "column",
                "gdcfilter",
                rejected=rf"(?!({_NO_FILTER}|\w*wga\w*)$).*",
                override_columns=("mc3overlap", "gdcvalidsomatic"),
            ),
        ),
    ),
    *(
        Caller(name, rf"(source=|GATKCommandLine\S*=<ID=){name}", kind="germline")
        for name in ("HaplotypeCaller", "GenotypeGVCFs", "UnifiedGenotyper", "Clair3")
    ),
    Caller("DeepVariant", r"DeepVariant_version", kind="germline"),
    Caller("Strelka2's germline workflow", r"content=strelka germline", kind="germline"),
    Caller("GVCF blocks", r"GVCFBlock", kind="germline"),
    Caller("Manta", r"source=(GenerateSVCandidates|DRAGEN_SV)", kind="structural"),
    Caller("GRIDSS", r"gridssVersion", kind="structural"),
    *(Caller(name, f"source={name}", kind="structural") for name in ("LUMPY", "Sniffles", "cuteSV", "SVIM")),
)

VERDICTS = tuple(verdict for caller in CALLERS for verdict in caller.verdicts)
READ_COUNTS = tuple(read_counts for caller in CALLERS for read_counts in caller.read_counts)
_PASSING_FILTERS = "|".join(name for caller in CALLERS for name in caller.passing_filters)
FAILING_FILTER = rf"(?!({_PASSING_FILTERS}|{_NO_FILTER})$).*"

_HEADER_PATTERNS = {
    caller: re.compile(f"\n##(?:{caller.header_pattern})".encode(), re.I)
    for caller in CALLERS
    if caller.header_pattern
}


@lru_cache(maxsize=16)
def detect_callers(metadata: bytes) -> tuple[Caller, ...]:
    """Return the callers that the header lines in `metadata`, each after a newline, name."""
    return tuple(caller for caller, pattern in _HEADER_PATTERNS.items() if pattern.search(metadata))
