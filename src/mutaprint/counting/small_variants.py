"""From the collected events of small variants to matrices, a sample table and a variant table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mutaprint.counting import validation
from mutaprint.counting.classifiers import Classifier
from mutaprint.counting.collection import EventCollection
from mutaprint.counting.counter import MutationCounter
from mutaprint.counting.events import EventKind, EventsByKind, concatenate_events, sort_events
from mutaprint.counting.external_sort import EventBlock
from mutaprint.counting.mutations import DOUBLET_MARGIN, resolve_mutations
from mutaprint.counting.options import CLUSTERING
from mutaprint.counting.settings import CountSettings
from mutaprint.counting.strands import assign_strands, build_strand_index
from mutaprint.counting.stratification import CLUSTER_STRATA, Strata, assign_cluster_strata, split_samples
from mutaprint.counting.summary import RecordSummary
from mutaprint.counting.tasks import map_in_threads
from mutaprint.io.variants.options import RecordStatus
from mutaprint.schema.cohort import OptionalTable
from mutaprint.schema.count_matrix import CountMatrix
lazy from mutaprint.counting.variant_table import build_variant_table


class SmallVariantCounts(NamedTuple):
    """The matrices and `indel_totals` are by part of `strata`, and the summary is by whole sample."""

    matrices: dict[str, CountMatrix]
    omitted_types: list[str]
    """For each kind of event, the first class that would be incomplete without a genome."""
    indel_totals: dict[str, np.ndarray]
    strata: Strata
    summary: RecordSummary
    variants: OptionalTable


def count_small_variants(
    collection: EventCollection, samples: Sequence[str], settings: CountSettings, thread_count: int
) -> SmallVariantCounts:
    """Check the records against the reference as a whole, then count each sample's distinct mutations."""
    contigs, status_counts = collection.get_reference_contig_names(), collection.get_status_counts(samples)
    validation.check_reference(samples, status_counts, collection.out_of_range, settings.genome)
    validation.check_contigs(contigs, status_counts, settings.genome)
    for annotation in settings.annotations.values():
        validation.check_annotation_contigs(annotation, contigs, collection.get_contig_record_counts())

    blocks = _iterate_mutations(collection, samples, status_counts, settings, thread_count)
    mutations, strata = None, Strata(list(samples), np.arange(len(samples)), [""] * len(samples))
    if settings.keep_details:
        mutations = _concatenate_blocks(list(blocks), collection.sorter.dtype)
        if settings.options.stratify_by == CLUSTERING:
            assign_cluster_strata(mutations, contigs, settings.regions)
            strata = split_samples(mutations, samples, CLUSTER_STRATA)
        elif settings.options.stratify_by:
            strata = split_samples(mutations, samples, list(collection.strata))
    counter = MutationCounter(settings.classifiers, strata.names)
    for block in [mutations] if mutations else blocks:
        counter.add_mutations(block)

    matrices = counter.build_matrices()
    classifiers = [item for item in settings.classifiers if _is_complete(item, matrices, collection)]
    complete = {item.mutation_type.name: matrices[item.mutation_type.name] for item in classifiers}
    omitted = {item.kinds[0]: item for item in reversed(settings.classifiers) if item not in classifiers}
    omitted_types = [omitted[kind].mutation_type.name for kind in sorted(omitted)]
    variants = None
    if mutations:
        table_strata = strata if settings.options.stratify_by else None
        variants = build_variant_table(
            mutations,
            classifiers,
            samples,
            collection.get_contig_names(),
            list(collection.alleles),
            table_strata,
        )
    summary = RecordSummary.from_status_counts(samples, status_counts)
    return SmallVariantCounts(complete, omitted_types, counter.indel_totals, strata, summary, variants)


def _iterate_mutations(
    collection: EventCollection,
    samples: Sequence[str],
    status_counts: np.ndarray,
    settings: CountSettings,
    thread_count: int,
) -> Iterator[EventsByKind]:
    """The mutations of each block of loci, with their strands, and with sample indices into `samples`."""
    contigs = collection.get_reference_contig_names()
    indices = {
        kind: build_strand_index(annotation, contigs) for kind, annotation in settings.annotations.items()
    }
    sample_indices = np.empty(len(samples), np.int32)
    sample_indices[[collection.samples[name] for name in samples]] = np.arange(len(samples))

    def resolve_block(block: EventBlock) -> tuple[EventsByKind, np.ndarray]:
        mutations, duplicate_samples = resolve_mutations(block, settings.options.exclude_doublets)
        for kind, events in mutations.items():
            events["sample"] = sample_indices.take(events["sample"])
            for strand_kind, index in indices.items():
                events[strand_kind.field] = assign_strands(events, kind, index)
        return mutations, sample_indices[duplicate_samples]

    for mutations, duplicate_samples in map_in_threads(
        resolve_block, collection.sorter.read_blocks(DOUBLET_MARGIN), thread_count
    ):
        np.add.at(status_counts[:, RecordStatus.COUNTED], duplicate_samples, -1)
        np.add.at(status_counts[:, RecordStatus.DUPLICATE], duplicate_samples, 1)
        yield mutations


def _concatenate_blocks(blocks: list[EventsByKind], dtype: np.dtype) -> EventsByKind:
    """The events of each kind, sorted by sample and locus. `blocks` is emptied to free its memory."""
    return {
        kind: sort_events(concatenate_events([block.pop(kind) for block in blocks], dtype), ["sample"])
        for kind in EventKind
    }


def _is_complete(
    classifier: Classifier, matrices: Mapping[str, CountMatrix], collection: EventCollection
) -> bool:
    """False if the class lacks mutations because there is no genome: all indels, or the outer flanks."""
    if EventKind.INDEL in classifier.kinds:
        return not collection.has_unclassified_indels
    needed = classifier.mutation_type
    while needed.is_stranded and needed.parent:
        needed = needed.parent
    return matrices[needed.name].counts.sum() == matrices[needed.root.name].counts.sum()
