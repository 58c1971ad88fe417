"""What was sequenced, and the tables that turn an assay into per-channel model inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from mutaprint.schema.mutation_types import SBS96, TRINUCLEOTIDES, MutationType

GENOME_MEGABASES = 2859.0
EXOME_MEGABASES = 40.0
MAX_PANEL_MEGABASES = 15.0


class AssayType(IntEnum):
    """The values index a network's one-hot input, so they never change."""

    UNKNOWN = 0
    DOWNSAMPLED = 1
    GENOME = 2
    EXOME = 3
    PANEL = 4
    CLINICAL_REPORT = 5


class Preservation(IntEnum):
    """How the tissue was stored. The values index a network's one-hot input."""

    UNKNOWN = 0
    FFPE = 1
    FROZEN = 2


@dataclass(frozen=True)
class Assay:
    name: str
    kind: AssayType
    megabases: float | None = None
    contexts: tuple[float, ...] | None = None
    """Counts of TRINUCLEOTIDES in the regions, where known."""
    panel: str | None = None
    """The id of a named panel."""
    driver_genes: frozenset[str] | None = None
    """The genes whose hotspots the assay covers; None if not known, and then all are assumed."""


@dataclass(frozen=True)
class AssayTables:
    """Everything that defines opportunity and expected drivers. A model stores its own copy, as JSON."""

    genome_megabases: float
    exome_megabases: float
    genome_contexts: dict[str, float]
    """Occurrences of each trinucleotide and dinucleotide."""
    exome_contexts: dict[str, float]
    silent_fractions: dict[str, float]
    """By SBS96 channel, the fraction of coding mutations that are synonymous."""
    silent_omission: dict[str, float]
    """By name of `AssayType`, the probability that the calls omit synonymous mutations."""
    panel_megabases: dict[str, float]
    panel_contexts: dict[str, list[float]]
    """By panel, the counts of TRINUCLEOTIDES. A panel without them is typical coding sequence."""
    driver_rates: dict[str, dict[str, float]]
    """By tissue and SBS96 channel, the expected number of hotspot mutations in a tumour."""
    exclusive_driver_rates: dict[str, dict[str, float]]
    """The part of `driver_rates` that is mutually exclusive within a tumour."""
    hrd_driver_rates: dict[str, dict[str, float]]
    """The part of `driver_rates` that is evidence against homologous recombination deficiency."""
    drivers_unreported: float
    """The probability that a sample's calls hold no selected mutations."""
    drivers_by_position: bool
    """Whether hotspots are removed by position where the input has positions."""
    gene_driver_rates: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    """`driver_rates` by gene. Without it, every assay is taken to cover every hotspot."""

    def resolve(self, assay: Assay) -> Assay:
        """The assay with the size and contexts that these tables define for its name."""
        sizes = {"genome": self.genome_megabases, "exome": self.exome_megabases, **self.panel_megabases}
        assay = replace(assay, megabases=sizes.get(assay.name, assay.megabases))
        if assay.panel not in self.panel_megabases:
            return assay
        contexts = self.panel_contexts.get(assay.panel)
        return replace(assay, contexts=None if contexts is None else tuple(contexts))

    def compute_genome_fraction(self, assay: Assay) -> float:
        megabases = self.resolve(assay).megabases
        return np.nan if megabases is None else min(megabases / self.genome_megabases, 1.0)

    def compute_opportunity(self, assay: Assay, mutation_type: MutationType) -> np.ndarray:
        """The per-base rate at which the assay reports each channel, relative to the genome."""
        if assay.kind < AssayType.EXOME:
            return np.ones(len(mutation_type.channels))
        omitted = self.silent_omission.get(assay.kind.name, 0) * self.get_silent_fractions(mutation_type)
        return self.compute_context_enrichment(assay, mutation_type) * (1 - omitted)

    def compute_context_enrichment(self, assay: Assay, mutation_type: MutationType) -> np.ndarray:
        """The frequency of each channel's reference context in the assay, relative to the genome."""
        assay, contexts = self.resolve(assay), mutation_type.reference_contexts
        if contexts is None:
            return np.ones(len(mutation_type.channels))
        if assay.contexts is not None and contexts[0] in TRINUCLEOTIDES:
            # A pseudocount, as a tiny region may lack a context that a call at its edge has.
            counts = {name: count + 1 for name, count in zip(TRINUCLEOTIDES, assay.contexts, strict=True)}
            return self._compute_enrichment(counts, contexts)
        exome = {name: self.exome_contexts[name] for name in sorted(set(contexts))}
        # Regions larger than an exome can only be partly coding.
        coding_fraction = min(1.0, 1.5 * self.exome_megabases / (assay.megabases or self.exome_megabases))
        return 1 + coding_fraction * (self._compute_enrichment(exome, contexts) - 1)

    def compute_uncovered_driver_rates(self, assay: Assay, mutation_type: MutationType) -> np.ndarray:
        """(tissue, channel): the part of `driver_rates` in genes that the assay does not cover."""
        rates = np.zeros((len(self.driver_rates), len(mutation_type.channels)))
        for gene, table in self.gene_driver_rates.items():
            if assay.driver_genes is not None and gene not in assay.driver_genes:
                rates += [expand_driver_rates(table, tissue, mutation_type) for tissue in self.driver_rates]
        return rates

    def get_silent_fractions(self, mutation_type: MutationType) -> np.ndarray:
        return expand_sbs96_values(self.silent_fractions, mutation_type)

    def _compute_enrichment(self, counts: Mapping[str, float], contexts: Sequence[str]) -> np.ndarray:
        scale = sum(self.genome_contexts[name] for name in counts) / sum(counts.values())
        return np.array([counts[name] * scale / self.genome_contexts[name] for name in contexts])


def expand_sbs96_values(values: Mapping[str, float], mutation_type: MutationType) -> np.ndarray:
    """For each channel, the value of the SBS96 channel that it collapses to; 0 for other mutation types."""
    if not mutation_type.can_collapse_to(SBS96):
        return np.zeros(len(mutation_type.channels))
    by_sbs96 = np.array([values.get(channel, 0.0) for channel in SBS96.channels])
    return by_sbs96[mutation_type.map_channels_to(SBS96)]


def expand_driver_rates(
    rates: Mapping[str, Mapping[str, float]], tissue: str, mutation_type: MutationType
) -> np.ndarray:
    """A tissue's expected drivers in each channel. A tissue that `rates` lacks gets the mean of all."""
    selected = [rates[tissue]] if tissue in rates else list(rates.values()) or [{}]
    mean_rates = np.mean([expand_sbs96_values(table, mutation_type) for table in selected], axis=0)
    return mean_rates * len(SBS96.channels) / len(mutation_type.channels)
