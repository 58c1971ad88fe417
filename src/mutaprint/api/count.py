"""`mutaprint.count`: variant calls, segments and structural variants to count matrices."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

lazy import pandas as pd  # Takes as long to load as a million records take to count.

from mutaprint.api.options import build_options, define_command, parse_names, to_list
from mutaprint.common.errors import UsageError
from mutaprint.common.progress import log
from mutaprint.counting.options import CLUSTERING, CountOptions
from mutaprint.counting.pipeline import CountedInputs, count_inputs
from mutaprint.counting.settings import load_settings
from mutaprint.counting.strand_bias import (
    build_strand_bias_table,
    compute_type_strand_bias,
    write_strand_bias,
)
from mutaprint.io.output_directory import stage_output_directory
from mutaprint.io.provenance import Run, describe_run
from mutaprint.io.tsv import write_counts, write_tsv
from mutaprint.io.variants.options import VariantReadOptions
from mutaprint.io.variants.sources import VariantSource, find_sources, is_stream
from mutaprint.schema.cohort import Cohort
lazy from mutaprint.counting.variant_table import select_mutation_list
lazy from mutaprint.report.count import write_count_report
lazy from mutaprint.report.notebook import render_count_summary

type Variants = str | PathLike[str] | pd.DataFrame


@dataclass(eq=False, repr=False)
class CountResult:
    run: Run
    _counted: CountedInputs
    _options: CountOptions

    def __repr__(self) -> str:
        records, counted = self._counted.summary.to_array()[:, :2].sum(axis=0)
        sample_count = len(self._counted.summary.sample_ids)
        return f"{counted:,} of {records:,} records counted, in {sample_count:,} sample(s)."

    def _repr_html_(self) -> str:
        return render_count_summary(repr(self), self.run, self.matrices, self.summary)

    @property
    def samples(self) -> list[str]:
        """The samples of any matrix: with `stratify_by`, the parts."""
        return list(Cohort(self._counted.matrices).sample_ids)

    @property
    def human(self) -> bool:
        """False if the genome or the calls are clearly of another species."""
        return self._counted.is_human

    @property
    def inputs(self) -> list[Path]:
        """The files whose records were read."""
        return self._counted.files

    @cached_property
    def cohort(self) -> Cohort:
        """What `fit` receives. Its `variants` has each mutation's channel in every class."""
        return self._counted.to_cohort()

    @cached_property
    def matrices(self) -> dict[str, pd.DataFrame]:
        """Channels by samples, for each class. A class that needed a genome and had none is left out."""
        return {name: matrix.to_frame() for name, matrix in self._counted.matrices.items()}

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each sample, the records read, counted, and skipped for each reason."""
        summary = self._counted.summary
        return pd.DataFrame(
            summary.to_array(), pd.Index(summary.sample_ids, name="sample"), summary.column_names
        )

    @cached_property
    def mutations(self) -> pd.DataFrame | None:
        """Each count in SBS96, DBS78 and ID83, with `mutations` or `stratify_by`."""
        small_variants = self._counted.small_variants
        variants = small_variants.variants if small_variants else None
        return None if variants is None else select_mutation_list(variants)

    @cached_property
    def strand_bias(self) -> pd.DataFrame | None:
        """Each sample's strand-bias tests, with `transcripts` or `replication`."""
        return build_strand_bias_table(compute_type_strand_bias(self._counted.matrices))

    def save(
        self, output_directory: str | PathLike[str], *, report: bool | None = None, figures: str | None = None
    ) -> None:
        """Write the matrices, summary.tsv and run.json, and strand_bias.tsv and mutations.tsv if they apply.

        Args:
            report: Write count.html, with rainfall and strand-bias plots. By default, only with
                `stratify_by=clustering`.
            figures: Also write those plots as files in this format: png, svg or pdf.
        """
        is_clustered = self._options.stratify_by == CLUSTERING
        report = is_clustered if report is None else report
        tests = compute_type_strand_bias(self._counted.matrices)
        with stage_output_directory(output_directory, self.run) as staging:
            for name, matrix in self._counted.matrices.items():
                header = ["MutationType", *matrix.sample_ids]
                write_counts(header, matrix.mutation_type.channels, matrix.counts.T, staging / f"{name}.tsv")
            summary = self._counted.summary
            write_counts(
                ["sample", *summary.column_names],
                summary.sample_ids,
                summary.to_array(),
                staging / "summary.tsv",
            )
            if tests:
                write_strand_bias(tests, staging / "strand_bias.tsv")
            if self._options.stratify_by and self.mutations is not None:
                write_tsv(self.mutations, staging / "mutations.tsv")
            if (report or figures) and (is_clustered or tests):
                variants = self.mutations if is_clustered else None
                write_count_report(
                    staging, self.run, variants, self.strand_bias, report=report, figures=figures
                )
            elif report or figures:
                log.warning(
                    "Nothing is plotted without `transcripts`, `replication` or `stratify_by=clustering`"
                )


@define_command(CountOptions, VariantReadOptions)
def count(
    variants: Variants | Sequence[Variants],
    *,
    genome: str | PathLike[str] | None = None,
    mutations: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    **keywords: Any,
) -> CountResult:
    """Count substitutions, indels, copy-number segments and structural variants into matrices.

    Args:
        variants: VCFs, MAFs, tables of calls, segment files, BEDPE files, or directories of any of them.
        genome: The reference genome: FASTA, 2bit, or a build's name such as GRCh38, which is
            downloaded once. Calls with contexts need none for substitutions.
        mutations: Also list each counted mutation with its channel.
    """
    options, read_options = build_options(CountOptions, keywords), build_options(VariantReadOptions, keywords)
    inputs = to_list(variants)
    tables = [item for item in inputs if not isinstance(item, str | PathLike)]
    sources = _resolve_sources(inputs, use_absolute_paths=scheduler is not None)
    settings = load_settings(options, read_options, genome, parse_names(options.extra_classes), mutations)
    counted = count_inputs(sources, _describe_inputs(inputs), settings, jobs, scheduler)
    details = {kind.option: annotation.describe() for kind, annotation in settings.annotations.items()}
    hashed = [*tables, *counted.files, options.regions]
    run = describe_run(
        "count",
        asdict(read_options),
        hashed,
        counted.read_summary.file_hashes,
        genome=settings.genome and settings.genome.describe(),
        **details,
    )
    return CountResult(run, counted, options)


def _describe_inputs(inputs: list[Variants]) -> str:
    first = str(inputs[0]) if isinstance(inputs[0], str | PathLike) else "the table"
    return first if len(inputs) == 1 else f"{first} and {len(inputs) - 1:,} more"


def _resolve_sources(inputs: list[Variants], use_absolute_paths: bool) -> list[VariantSource]:
    if not inputs:
        raise UsageError("`variants` needs at least one file or directory")
    paths = [Path(item) for item in inputs if isinstance(item, str | PathLike)]
    sources = find_sources(
        path.absolute() if use_absolute_paths and not is_stream(path) else path for path in paths
    )
    for number, table in enumerate(inputs, 1):
        if not isinstance(table, str | PathLike):
            text = table.to_csv(sep="\t", index=any(table.index.names)).encode()
            sources.append(VariantSource(Path(f"table {number}"), len(text), content=text))
    return sources
