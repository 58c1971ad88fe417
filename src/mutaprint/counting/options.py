"""The options of `count` and `fit` that decide what is counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from mutaprint.io.structural_variants.junctions import StrandConvention

CLUSTERING = "clustering"


@dataclass(frozen=True, kw_only=True)
class CountOptions:
    """Each field is a keyword of `mutaprint.count` and of `mutaprint.fit`.

    Args:
        regions: A BED file. Only substitutions and indels within it are counted.
        exclude_doublets: Leave the two bases of a doublet out of the SBS counts.
        transcripts: A GTF, GFF3 or BED file. Adds SBS288, SBS384, DBS186, ID415 and strand-bias tests.
        replication: A BED file of `left` and `right` replication directions. Adds SBS288R and
            strand-bias tests.
        extra_classes: Also count these, with `transcripts`: SBS6144, SBS4608 or SBS192.
        stratify_by: Split each sample's mutations, and treat the parts as samples. `clustering` separates
            kataegis and small clusters from dispersed mutations. Any other name is a table's column, or
            a VCF's INFO or FORMAT key.
        strand_convention: How to read the strands of a BEDPE file without svclass: brass (++ is a deletion)
            or pcawg (+- is a deletion).
    """

    regions: str | PathLike[str] | None = None
    exclude_doublets: bool = False
    transcripts: str | PathLike[str] | None = None
    replication: str | PathLike[str] | None = None
    extra_classes: str | Sequence[str] | None = None
    stratify_by: str | None = None
    strand_convention: StrandConvention | None = None

    @property
    def stratum_column(self) -> str | None:
        """The column that `stratify_by` names, if it names one."""
        return None if self.stratify_by == CLUSTERING else self.stratify_by
