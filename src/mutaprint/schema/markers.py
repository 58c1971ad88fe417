"""Markers: groups of indel or doublet channels whose count is evidence for a mutational process."""

from dataclasses import dataclass

from mutaprint.schema.mutation_types import DBS78, ID83, MutationType


@dataclass(frozen=True)
class Marker:
    process: str
    label: str
    mutation_type: MutationType
    channels: tuple[str, ...]
    assessed_column: str
    """The column of `Cohort.samples` that says whether the calls cover `mutation_type` at all."""
    sample_column: str | None = None
    """The column of `Cohort.samples` with the same count, for calls that had no reference genome."""
    is_relative_to_class: bool = False
    """The reference count is the total of `mutation_type`; otherwise it is the number of substitutions."""


@dataclass(frozen=True)
class MarkerComponent:
    """One component of the negative binomial mixture of a marker's count."""

    process: str
    scope: str
    """The assays that it describes: genome, targeted, or any."""
    is_present: bool
    weight: float
    intercept: float
    per_mutation: float
    """The mean is intercept + per_mutation * reference count."""
    nb_size: float


_SINGLE_BASE_INDELS = tuple(channel for channel in ID83.channels if channel.startswith("1:"))
_MICROHOMOLOGY_DELETIONS = tuple(channel for channel in ID83.channels if ":Del:M:" in channel)
MARKERS = (
    Marker("mmrd", "1-base indels", ID83, _SINGLE_BASE_INDELS, "indels_assessed", "single_base_indels"),
    Marker(
        "hrd",
        "microhomology deletions",
        ID83,
        _MICROHOMOLOGY_DELETIONS,
        "indels_assessed",
        is_relative_to_class=True,
    ),
    Marker("uv", "CC>TT doublets", DBS78, ("CC>TT",), "substitutions_assessed"),
    Marker("tobacco", "CC>AA doublets", DBS78, ("CC>AA",), "substitutions_assessed"),
    Marker("platinum", "CT>AA or CT>AC doublets", DBS78, ("CT>AA", "CT>AC"), "substitutions_assessed"),
)
