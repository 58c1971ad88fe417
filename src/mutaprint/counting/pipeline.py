"""From input files of any kind to count matrices."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from mutaprint.common.errors import InputError, UsageError
from mutaprint.common.parallel import resolve_jobs
from mutaprint.common.progress import log
from mutaprint.counting import validation
from mutaprint.counting.collection import EventCollection
from mutaprint.counting.input_kinds import count_other_inputs
from mutaprint.counting.settings import CountSettings
from mutaprint.counting.small_variants import SmallVariantCounts, count_small_variants
from mutaprint.counting.summary import RecordSummary, merge_summaries
from mutaprint.counting.tasks import ReadSettings, read_events
from mutaprint.io.variants import FieldRequest, ReadSummary, VariantSource, check_read_summary, resolve_build
from mutaprint.resources.genome_builds import GenomeBuild
from mutaprint.schema.cohort import Cohort
from mutaprint.schema.count_matrix import CountMatrix
lazy from mutaprint.counting.sample_table import build_sample_table


@dataclass(frozen=True)
class CountedInputs:
    matrices: dict[str, CountMatrix]
    summary: RecordSummary
    files: list[Path]
    build: GenomeBuild | None
    is_human: bool
    small_variants: SmallVariantCounts | None
    read_summary: ReadSummary

    def to_cohort(self) -> Cohort:
        """This imports pandas, which counting itself does not."""
        samples = build_sample_table(self.matrices, self.small_variants, self.read_summary.origins)
        variants = self.small_variants.variants if self.small_variants else None
        name, label = (self.build.name, self.build.label) if self.build else (None, None)
        return Cohort(self.matrices, samples, variants, self.is_human, name, label)


def count_inputs(
    sources: Sequence[VariantSource],
    description: str,
    settings: CountSettings,
    jobs: int | None,
    scheduler: str | None,
) -> CountedInputs:
    """Read and count every source. `description` names them in errors."""
    with closing(EventCollection(settings.genome, settings.keep_details)) as collection:
        read_summary, input_kinds = read_events(
            sources, _build_read_settings(settings), collection, jobs, scheduler
        )
        check_read_summary(read_summary, settings.read_options)
        build = resolve_build(read_summary, settings.genome)
        for annotation in settings.annotations.values():
            validation.check_stated_build(annotation, build)
        has_small_variants = bool(read_summary.origins)
        if not (has_small_variants or input_kinds):
            raise InputError(f"no variant calls in {description}")
        other_matrices, summaries, other_files = count_other_inputs(
            read_summary.other_sources,
            input_kinds,
            settings.read_options,
            settings.options,
            has_small_variants,
        )
        small_variants = None
        if has_small_variants:
            samples = validation.resolve_samples(read_summary.origins, settings.read_options)
            small_variants = count_small_variants(collection, samples, settings, resolve_jobs(jobs))
            summaries.insert(0, small_variants.summary)
        elif unused := settings.list_small_variant_options():
            raise UsageError(f"`{unused[0]}` is for substitutions and indels, and {description} has none")
    if other_matrices and (unused := settings.list_small_variant_filters()):
        names = " and ".join(matrix.mutation_type.name for matrix in other_matrices)
        log.warning(f"`{unused[0]}` applies to substitutions and indels only, and not to {names}")
    summary = merge_summaries(summaries)
    validation.check_anything_counted(summary, description, read_summary.normal_column_count > 0)
    if small_variants:
        validation.warn_of_skipped_records(small_variants.summary, small_variants.omitted_types)
    matrices = dict(small_variants.matrices) if small_variants else {}
    matrices |= {matrix.mutation_type.name: matrix for matrix in other_matrices}
    is_human = build.is_human if build else settings.genome is None or settings.genome.is_human
    return CountedInputs(
        matrices, summary, [*read_summary.files, *other_files], build, is_human, small_variants, read_summary
    )


def _build_read_settings(settings: CountSettings) -> ReadSettings:
    genome = settings.genome
    fields = FieldRequest(
        context=genome is None, evidence=settings.keep_variants, extra_field=settings.options.stratum_column
    )
    genome_path = genome.path.absolute() if genome else None
    return ReadSettings(settings.read_options, fields, genome_path, settings.regions, settings.keep_details)
