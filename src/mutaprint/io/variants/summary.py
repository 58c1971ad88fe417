"""What reading found besides the calls, merged over batches and workers, and checked once at the end."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import NamedTuple

from mutaprint.common.errors import InputError, UsageError, format_truncated_list
from mutaprint.common.progress import log
from mutaprint.io.genome import Genome
from mutaprint.io.variants.options import VariantReadOptions
from mutaprint.io.variants.sources import VariantSource
from mutaprint.resources.genome_builds import GenomeBuild

_MAX_FILE_WARNINGS = 10
# For each filter: the field that it needs, and its description.
_FILTER_FIELDS = {
    "min_vaf": ("vaf", "allele fraction"),
    "min_depth": ("depth", "depth"),
    "max_population_af": ("population_af", "population frequency"),
}


class SampleOrigin(NamedTuple):
    """A sample's id, a file that it occurs in, and whether only the file's name gave the id."""

    sample: str
    path: Path
    is_named_by_file: bool


@dataclass
class ReadSummary:
    # The sample ids of each pair of a path and whether only that path gave them.
    samples_by_file: dict[tuple[Path, bool], set[str]] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    # The SHA-256 of each file that was read to its end.
    file_hashes: dict[Path, str] = field(default_factory=dict)
    ignored_files: list[Path] = field(default_factory=list)
    other_sources: list[VariantSource] = field(default_factory=list)
    record_count: int = 0
    # Each build that a file states, and one such file.
    builds: dict[GenomeBuild, Path] = field(default_factory=dict)
    # The sample columns' names, and the pairs of option and value that matched one.
    column_names: set[str] = field(default_factory=set)
    matched_patterns: set[tuple[str, str]] = field(default_factory=set)
    normal_column_count: int = 0
    # Pairs of a message and the file that it concerns.
    file_warnings: list[tuple[str, Path]] = field(default_factory=list)
    # For each field that a filter tested: the number of calls with a value, and without.
    known_counts: Counter[str] = field(default_factory=Counter)
    unknown_counts: Counter[str] = field(default_factory=Counter)
    # The extra fields that were requested, and those that some record has.
    requested_fields: set[str] = field(default_factory=set)
    present_fields: set[str] = field(default_factory=set)
    # Calls that were counted although the tumour's GT is 0/0 and no read supports them.
    unsupported_call_count: int = 0
    # Calls that are germline only because they lack the SOMATIC flag.
    unflagged_call_count: int = 0

    @property
    def origins(self) -> list[SampleOrigin]:
        return [SampleOrigin(name, *key) for key, names in self.samples_by_file.items() for name in names]

    def add_samples(self, names: Iterable[str], path: Path, is_named_by_file: bool = False) -> None:
        self.samples_by_file.setdefault((path, is_named_by_file), set()).update(names)

    def update(self, other: ReadSummary) -> None:
        for key, sample_ids in other.samples_by_file.items():
            self.add_samples(sample_ids, *key)
        for name in (item.name for item in fields(self) if item.name != "samples_by_file"):
            value = getattr(self, name)
            if isinstance(value, int):
                setattr(self, name, value + getattr(other, name))
            else:
                (value.extend if isinstance(value, list) else value.update)(getattr(other, name))


def check_read_summary(summary: ReadSummary, options: VariantReadOptions) -> None:
    """Raise for an option that applied to no file, and log the warnings of all files."""
    if summary.ignored_files:
        names = format_truncated_list((path.name for path in summary.ignored_files), 3)
        log.info(f"Ignored, as they hold no variant calls: {names}")
    if not summary.samples_by_file:
        return
    for option in ("tumour", "normal"):
        if unmatched := [
            name for name in getattr(options, option) if (option, name) not in summary.matched_patterns
        ]:
            names = format_truncated_list(sorted(summary.column_names)) or "none: only VCFs have them"
            raise InputError(
                f"`{option}`: no sample column is {format_truncated_list(unmatched)}; the input has {names}"
            )
    if summary.record_count and (absent := summary.requested_fields - summary.present_fields):
        raise UsageError(
            f"no input has a column, or an INFO or FORMAT field, named {format_truncated_list(absent)}"
        )
    _check_filters(summary, options)
    paths_by_message: dict[str, list[Path]] = {}
    for message, path in summary.file_warnings:
        paths_by_message.setdefault(message, []).append(path)
    for message, (path, *others) in list(paths_by_message.items())[:_MAX_FILE_WARNINGS]:
        log.warning(f"{path}{f' and {len(others):,} more' * bool(others)}: {message}")
    if len(paths_by_message) > _MAX_FILE_WARNINGS:
        log.warning(f"{len(paths_by_message) - _MAX_FILE_WARNINGS:,} more such warnings are not shown")
    if summary.unflagged_call_count:
        log.warning(
            f"Skipped {summary.unflagged_call_count:,} records as germline: they lack the SOMATIC flag "
            "that their VCF uses; `allow_germline` counts them"
        )
    if summary.unsupported_call_count:
        log.warning(
            f"Counted {summary.unsupported_call_count:,} records with genotype 0/0, "
            "from VCFs whose genotypes do not describe their calls"
        )


def _check_filters(summary: ReadSummary, options: VariantReadOptions) -> None:
    for option, (name, description) in _FILTER_FIELDS.items():
        known_count, unknown_count = summary.known_counts[name], summary.unknown_counts[name]
        if getattr(options, option) is None or not unknown_count:
            continue
        if name == "population_af":
            # Annotators write no frequency for a variant that is absent from the population.
            if not known_count:
                log.warning(f"`{option}` skipped nothing: no call has a {description}")
        elif not known_count:
            raise InputError(f"`{option}` cannot be applied: no call has a known {description}")
        else:
            log.warning(f"`{option}` kept {unknown_count:,} calls whose {description} is unknown")


def resolve_build(summary: ReadSummary, genome: Genome | None) -> GenomeBuild | None:
    """Return the genome's build if that is known, or else the one that the files state."""
    if genome and genome.build:
        return genome.build
    builds = sorted(summary.builds, key=lambda build: (build.is_human, build.name))
    if len(builds) > 1:
        statements = ", ".join(f"{build.label} ({summary.builds[build]})" for build in builds[:3])
        log.warning(f"The input states several genome builds: {statements}")
        return None if builds[0].is_human else builds[0]
    return builds[0] if builds else None
