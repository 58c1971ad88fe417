"""The options of a count, with the files that they name read and checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from mutaprint.counting.classifiers import Classifier, select_classifiers
from mutaprint.counting.options import CountOptions
from mutaprint.counting.strands import REPLICATION, TRANSCRIPTION, StrandKind
from mutaprint.counting.validation import check_annotation_lengths
from mutaprint.io.genome import Genome, open_genome
from mutaprint.io.regions import Regions, read_bed
from mutaprint.io.strand_annotation import StrandAnnotation
from mutaprint.io.variants.options import VariantReadOptions
lazy from mutaprint.io.replication import read_replication
lazy from mutaprint.io.transcripts import read_transcripts


@dataclass(frozen=True)
class CountSettings:
    options: CountOptions
    read_options: VariantReadOptions
    classifiers: Sequence[Classifier]
    genome: Genome | None
    regions: Regions | None
    annotations: dict[StrandKind, StrandAnnotation]
    keep_variants: bool

    @property
    def keep_details(self) -> bool:
        """Whether all mutations are held in memory, with their alleles."""
        return self.keep_variants or bool(self.options.stratify_by)

    def list_small_variant_options(self) -> list[str]:
        """The options in use that apply to nothing but substitutions and indels."""
        return self.list_small_variant_filters() + [kind.option for kind in self.annotations]

    def list_small_variant_filters(self) -> list[str]:
        """The options in use that select or split substitutions and indels, and no other records."""
        values = vars(self.options) | vars(self.read_options)
        names = ("regions", "stratify_by", "min_vaf", "min_depth", "max_population_af")
        return [name for name in names if values[name] is not None]


def load_settings(
    options: CountOptions,
    read_options: VariantReadOptions,
    genome_source: str | PathLike[str] | None,
    extra_classes: Sequence[str],
    keep_variants: bool,
) -> CountSettings:
    strand_kinds = [kind for kind in (TRANSCRIPTION, REPLICATION) if getattr(options, kind.option)]
    classifiers = select_classifiers(strand_kinds, extra_classes)
    genome = open_genome(genome_source) if genome_source else None
    regions = read_bed(options.regions) if options.regions else None
    annotations = {}
    if options.transcripts:
        annotations[TRANSCRIPTION] = read_transcripts(options.transcripts)
    if options.replication:
        annotations[REPLICATION] = read_replication(options.replication)
    if genome:
        if regions:
            regions.map_to_genome(genome)
        for annotation in annotations.values():
            check_annotation_lengths(annotation, genome)
    return CountSettings(options, read_options, classifiers, genome, regions, annotations, keep_variants)
