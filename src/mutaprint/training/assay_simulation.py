"""Simulation of the calls that each type of assay reports for a whole genome."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.neural.batches import NetworkInputs
from mutaprint.resources.tissues import get_standard_tissue
from mutaprint.schema.assay import Assay, AssayType, Preservation, expand_driver_rates
from mutaprint.schema.model import Model

_ASSAY_PROBABILITIES = {
    AssayType.DOWNSAMPLED: 0.38,
    AssayType.GENOME: 0.18,
    AssayType.EXOME: 0.1,
    AssayType.PANEL: 0.14,
    AssayType.CLINICAL_REPORT: 0.2,
}
# The probability that the network is not told the assay.
_MASKING_PROBABILITIES = {
    AssayType.DOWNSAMPLED: 0.07,
    AssayType.GENOME: 0.25,
    AssayType.EXOME: 0.2,
    AssayType.PANEL: 0.15,
    AssayType.CLINICAL_REPORT: 0.15,
}
_MAX_DRAW_SIZE = 3000
# The probability that the input has positions, so that its hotspot mutations are removed before the network.
_HOTSPOT_REMOVAL_PROBABILITY = 0.5
# The Laplace scale of the log ratio of a laboratory's burden to the atlas's: 5% are more than twofold off.
_LOG_BURDEN_SCALE = 0.23
# Genes are repaired more efficiently than the genome's average.
_GENIC_MUTATION_RATE = 0.85
# The minimum exponent on the stated context enrichment. Introns and unmethylated CpG islands reduce it.
_MIN_ENRICHMENT_EXPONENTS = {AssayType.EXOME: 0.75, AssayType.PANEL: 0.35, AssayType.CLINICAL_REPORT: 0.35}
# Drivers outside hotspots follow the tumour's spectrum, and their number is independent of its burden.
_MAX_OTHER_DRIVERS = {AssayType.EXOME: 2.0, AssayType.PANEL: 1.0, AssayType.CLINICAL_REPORT: 2.5}


@dataclass(frozen=True)
class AssayDraws:
    """One assay for each example."""

    assay_types: np.ndarray
    genome_fractions: np.ndarray
    """NaN for a downsampled genome."""
    draw_sizes: np.ndarray
    """The mutations to draw from a downsampled genome."""

    @property
    def is_targeted(self) -> np.ndarray:
        return self.assay_types >= AssayType.EXOME

    def compute_expected_depths(self, burdens: np.ndarray) -> np.ndarray:
        """The expected mutation counts for genomes with `burdens` mutations."""
        is_downsampled = np.isnan(self.genome_fractions)
        return np.where(is_downsampled, np.minimum(self.draw_sizes, burdens), self.genome_fractions * burdens)


def get_values_by_assay_type(values: Mapping[AssayType, float], assay_types: np.ndarray) -> np.ndarray:
    """The value for each element of `assay_types`, and 0 for a type that `values` lacks."""
    return np.array([values.get(assay_type, 0.0) for assay_type in AssayType])[assay_types]


class AssaySimulator:
    def __init__(self, model: Model) -> None:
        self._model, self._tables, mutation_type = model, model.assay_tables, model.mutation_type
        enrichment = self._tables.compute_context_enrichment(Assay("exome", AssayType.EXOME), mutation_type)
        self.log_coding_enrichment = np.log(enrichment).astype(np.float32)
        self._silent_fractions = self._tables.get_silent_fractions(mutation_type).astype(np.float32)
        self._silent_omission = {AssayType[name]: rate for name, rate in self._tables.silent_omission.items()}
        tissues = [get_standard_tissue(name) or "" for name in (*model.tissues, "")]
        driver_rates, self._exclusive_rates = (
            np.array([expand_driver_rates(rates, tissue, mutation_type) for tissue in tissues])
            for rates in (self._tables.driver_rates, self._tables.exclusive_driver_rates)
        )
        self._driver_rates = driver_rates.astype(np.float32)
        contexts = mutation_type.reference_contexts or mutation_type.channels
        self._context_indices = np.unique(contexts, return_inverse=True)[1]

    def draw_assays(self, size: int, rng: np.random.Generator) -> AssayDraws:
        genome_megabases = self._tables.genome_megabases
        assay_types = rng.choice(list(_ASSAY_PROBABILITIES), size, p=list(_ASSAY_PROBABILITIES.values()))
        is_atypical = rng.random(size) < 0.2
        log_panel_megabases = np.where(
            is_atypical, rng.uniform(np.log(0.02), np.log(15), size), rng.normal(0.4, 0.45, size)
        )
        log_exome_megabases = np.where(
            is_atypical, rng.uniform(np.log(15), np.log(genome_megabases), size), rng.normal(3.7, 0.2, size)
        )
        genome_fractions = np.select(
            [assay_types == item for item in (AssayType.DOWNSAMPLED, AssayType.GENOME, AssayType.EXOME)],
            [np.nan, 1.0, np.exp(log_exome_megabases) / genome_megabases],
            np.exp(log_panel_megabases) / genome_megabases,
        )
        draw_sizes = np.floor(np.exp(rng.uniform(np.log(0.8), np.log(_MAX_DRAW_SIZE), size)))
        draw_sizes[rng.random(size) < 0.15] = np.inf
        return AssayDraws(assay_types, genome_fractions, draw_sizes)

    def simulate_inputs(
        self,
        assays: AssayDraws,
        spectra: np.ndarray,
        burdens: np.ndarray,
        tissue_indices: np.ndarray,
        stated_tissue_indices: np.ndarray,
        rng: np.random.Generator,
    ) -> NetworkInputs:
        """The counts that `assays` report for genomes of these `spectra`, and what the network is told."""
        counts = np.empty(spectra.shape, np.float32)
        opportunity, expected_drivers = np.ones_like(counts), np.zeros_like(counts)
        targeted = assays.is_targeted
        # Labels were fitted to a genome's own counts. Sampling with replacement adds noise that they do not
        # follow, as in a replicate of the genome.
        totals = np.ceil(assays.compute_expected_depths(burdens)[~targeted]).astype(np.int64)
        counts[~targeted] = rng.multinomial(totals, normalize_rows(spectra[~targeted].astype(float)))

        assay_types, fractions = assays.assay_types[targeted], assays.genome_fractions[targeted]
        opportunity[targeted], true_opportunity = self._draw_opportunities(assay_types, fractions, rng)
        removal_probability = _HOTSPOT_REMOVAL_PROBABILITY * self._tables.drivers_by_position
        has_hotspots = rng.random(len(assay_types)) >= removal_probability
        counts[targeted] = self._draw_targeted_counts(
            assay_types,
            spectra[targeted] * true_opportunity,
            fractions * burdens[targeted],
            tissue_indices[targeted],
            has_hotspots,
            rng,
        )
        expected_drivers[targeted] = (
            has_hotspots[:, None] * self._driver_rates[stated_tissue_indices[targeted]]
        )

        masked = rng.random(len(counts)) < get_values_by_assay_type(
            _MASKING_PROBABILITIES, assays.assay_types
        )
        opportunity[masked], expected_drivers[masked] = 1, 0
        stated_types = np.where(masked, AssayType.UNKNOWN, assays.assay_types)
        return NetworkInputs(
            counts=counts,
            tissue_indices=stated_tissue_indices,
            opportunity=opportunity,
            expected_drivers=expected_drivers,
            genome_fraction=np.where(masked, np.nan, assays.genome_fractions).astype(np.float32),
            assay_types=self._model.get_assay_type_indices(stated_types),
            preservation=np.full(len(counts), Preservation.UNKNOWN, np.int32),
        )

    def _draw_opportunities(
        self, assay_types: np.ndarray, genome_fractions: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The opportunity that the network is told, and the perturbed one that generates the counts."""
        size, context_count = len(assay_types), self._context_indices.max() + 1

        def draw_context_noise() -> np.ndarray:
            return rng.standard_normal((size, context_count), np.float32)[:, self._context_indices]

        has_own_contexts = rng.random((size, 1)) < np.where(genome_fractions[:, None] > 0.03, 1, 0.6)
        coding_exponent = np.where(has_own_contexts, rng.triangular(-0.3, 1, 1.5, (size, 1)), 1)
        log_stated = coding_exponent * self.log_coding_enrichment
        log_stated = log_stated + 0.12 * has_own_contexts * draw_context_noise()
        exponent = rng.uniform(get_values_by_assay_type(_MIN_ENRICHMENT_EXPONENTS, assay_types), 1.15)
        log_true = exponent[:, None] * log_stated + 0.05 * draw_context_noise()
        omission_probability = get_values_by_assay_type(self._silent_omission, assay_types)[:, None]
        omits_silent = rng.random((size, 1)) < omission_probability
        return (
            np.exp(log_stated) * (1 - omission_probability * self._silent_fractions),
            np.exp(log_true) * (1 - omits_silent * self._silent_fractions),
        )

    def _draw_targeted_counts(
        self,
        assay_types: np.ndarray,
        weighted_spectra: np.ndarray,
        depths: np.ndarray,
        tissue_indices: np.ndarray,
        has_hotspots: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Passengers, drivers outside hotspots, and hotspot drivers."""
        size = len(assay_types)
        passengers = depths * _GENIC_MUTATION_RATE * np.exp(rng.laplace(0, _LOG_BURDEN_SCALE, size))
        has_no_drivers = rng.random(size) < self._tables.drivers_unreported
        selection = np.where(has_no_drivers, 0, rng.uniform(0.5, 1.5, size))
        max_other_drivers = get_values_by_assay_type(_MAX_OTHER_DRIVERS, assay_types)
        other_drivers = selection * rng.random(size) * max_other_drivers * self._driver_rates.any()
        selection = selection * has_hotspots
        exclusive_rates = self._exclusive_rates[tissue_indices]
        independent_rates = selection[:, None] * (self._driver_rates[tissue_indices] - exclusive_rates)
        independent_hotspots = rng.random(weighted_spectra.shape, np.float32) < independent_rates
        # At most one exclusive hotspot, drawn by inverting its cumulative distribution.
        cumulative = exclusive_rates.cumsum(axis=1) * np.minimum(selection, 1)[:, None]
        exclusive_hotspots = np.diff(cumulative > rng.random((size, 1)), axis=1, prepend=False)
        spectrum_counts = rng.poisson(weighted_spectra * (passengers + other_drivers)[:, None])
        return spectrum_counts + independent_hotspots + exclusive_hotspots
