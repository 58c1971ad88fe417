"""Which mutation types `fit` fits, and with which catalogue, model and estimator."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from mutaprint.api.catalogues import (
    adapt_catalogue,
    list_catalogue_files,
    resolve_catalogues,
    select_signatures,
)
from mutaprint.api.fit_inputs import FitInputs
from mutaprint.api.models import ModelSource, find_bundled_model, is_bundled_model_name, resolve_model
from mutaprint.common.errors import InputError, UsageError
from mutaprint.common.progress import log
from mutaprint.fitting.estimators import BayesEstimator, Estimator, NetworkEstimator, get_estimator_type
from mutaprint.fitting.sample_metadata import SampleMetadata
from mutaprint.io.grids import TableSource, describe_source
from mutaprint.io.matrices import align_catalogue, align_counts, find_common_strand_type, find_common_type
from mutaprint.resources.annotations import annotate_catalogue, has_reference, load_catalogue
from mutaprint.resources.models import DEFAULT_MODEL
from mutaprint.schema.assay import AssayType
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.model import Model
from mutaprint.schema.mutation_types import MUTATION_TYPES, MutationType

_CATALOGUE_HINT = "give `signatures` or `model` (`signatures=cosmic-3.6` has CN48 and SV32)"


@dataclass(frozen=True)
class EstimatorOptions:
    method: str | None
    model: ModelSource | None
    signatures: list[TableSource]
    only: list[str]
    exclude: list[str]
    seed: int
    jobs: int | None

    def __post_init__(self) -> None:
        if self.method is not None:
            get_estimator_type(self.method)
        if not self.uses_default_model and self.signatures:
            raise UsageError("`model` brings its own signatures, so it does not go with `signatures`")

    @cached_property
    def user_model(self) -> Model | None:
        return None if self.model is None or is_bundled_model_name(self.model) else resolve_model(self.model)

    @cached_property
    def user_catalogues(self) -> list[Catalogue]:
        if self.user_model:
            return [annotate_catalogue(self.user_model.catalogue)]
        return list(resolve_catalogues(self.signatures).values())

    @property
    def mutation_types(self) -> list[MutationType]:
        return [catalogue.mutation_type for catalogue in self.user_catalogues]

    @property
    def uses_default_model(self) -> bool:
        return self.model in (None, DEFAULT_MODEL)

    def find_bundled_catalogue(self, mutation_type: MutationType) -> Catalogue | None:
        if self.uses_default_model:
            return load_catalogue(mutation_type)
        model = self.find_model(mutation_type)
        return None if model is None else annotate_catalogue(model.catalogue)

    def find_model(self, mutation_type: MutationType) -> Model | None:
        return self.user_model or find_bundled_model(mutation_type, str(self.model or DEFAULT_MODEL))

    @property
    def files(self) -> list[Any]:
        return [self.model, *list_catalogue_files(self.signatures)]

    @property
    def source(self) -> str:
        return describe_source(self.signatures[0], "signatures") if self.signatures else "the model"


def choose_estimators(
    data: FitInputs, options: EstimatorOptions, metadata: SampleMetadata
) -> list[tuple[CountMatrix, Estimator]]:
    """Each matrix to fit with its estimator. The first is the main one, whose tables are at the top level."""
    cohort = data.cohort
    pairs = _pair_user_catalogues(data, options)
    if not pairs and not cohort.is_human and data.requested_build is None:
        raise InputError(
            f"{data.source}: the genome ({cohort.genome_label or 'by its contigs'}) is not human, "
            "and the bundled signatures are; give `signatures` or `model`, or `genome_build` to rescale them"
        )
    if not options.user_model and (cohort.is_human or not pairs):
        pairs += _pair_bundled_catalogues(data, options, [matrix.mutation_type.root for matrix, _ in pairs])
    if not pairs:
        raise InputError(
            f"{data.source}: no catalogue is bundled for {' or '.join(cohort.matrices)} channels; "
            f"{_CATALOGUE_HINT}"
        )

    catalogues = {matrix.mutation_type.name: catalogue for matrix, catalogue in pairs}
    if not options.user_model:
        adapt = partial(
            adapt_catalogue,
            genome_build=data.requested_build,
            # A named model gives the same exposures whatever build the input states.
            input_build=cohort.genome_build if options.uses_default_model else None,
            has_coding_assay=any(assay.kind >= AssayType.EXOME for assay in metadata.assays),
        )
        catalogues = {name: adapt(catalogue) for name, catalogue in catalogues.items()}
    selected = select_signatures(catalogues, options.only, options.exclude)
    return [
        (matrix, _build_estimator(selected[name], catalogues[name], options, cohort.is_human))
        for name, (matrix, _) in zip(catalogues, pairs, strict=True)
    ]


def _pair_user_catalogues(data: FitInputs, options: EstimatorOptions) -> list[tuple[CountMatrix, Catalogue]]:
    """Each catalogue with the counts, in the finest channels that both have. A model's are not collapsed."""
    pairs = []
    for catalogue in options.user_catalogues:
        candidates = [
            find_common_strand_type(catalogue.mutation_type, item.mutation_type)
            or find_common_type(catalogue.mutation_type, item.mutation_type)
            for item in data.cohort.matrices.values()
        ]
        common_type = max(filter(None, candidates), key=lambda item: len(item.channels), default=None)
        if common_type is None or (options.user_model and common_type != catalogue.mutation_type):
            if len(options.signatures) > 1:
                log.warning(
                    f"The {catalogue.mutation_type.name} catalogue was not used: "
                    "the input has no such counts."
                )
            continue
        matrix = data.cohort.collect_matrix(common_type) or next(
            item
            for item in data.cohort.matrices.values()
            if item.mutation_type.is_custom
            or find_common_strand_type(item.mutation_type, common_type) == common_type
        )
        pairs.append(
            (
                align_counts(matrix, common_type, data.source, options.source),
                align_catalogue(catalogue, common_type, options.source, data.source),
            )
        )
    if options.user_catalogues and not pairs:
        # Raises the error that names the difference.
        matrix = next(iter(data.cohort.matrices.values()))
        align_counts(matrix, options.user_catalogues[0].mutation_type, data.source, options.source)
    return sorted(pairs, key=lambda pair: _get_sort_key(pair[0].mutation_type))


def _pair_bundled_catalogues(
    data: FitInputs, options: EstimatorOptions, fitted_types: list[MutationType]
) -> list[tuple[CountMatrix, Catalogue]]:
    cohort, pairs, unfitted_names = data.cohort, [], []
    root_types = {matrix.mutation_type.root for matrix in cohort.matrices.values()}.difference(fitted_types)
    for root_type in sorted(root_types, key=_get_sort_key):
        catalogue = options.find_bundled_catalogue(root_type)
        if catalogue and (matrix := cohort.collect_matrix(root_type)):
            pairs.append((matrix, catalogue))
        elif cohort.variants is None or root_type.name not in cohort.variants:
            unfitted_names.append(root_type.name)
    if unfitted_names and (pairs or fitted_types):
        log.warning(f"{' and '.join(unfitted_names)} not fitted: no catalogue is bundled; {_CATALOGUE_HINT}.")
    return pairs


def _get_sort_key(mutation_type: MutationType) -> int:
    return [*MUTATION_TYPES, mutation_type.name].index(mutation_type.root.name)


def _build_estimator(
    catalogue: Catalogue, unrestricted: Catalogue, options: EstimatorOptions, is_human: bool
) -> Estimator:
    has_model = options.user_model is not None or (is_human and has_reference(unrestricted))
    default_type = NetworkEstimator if has_model else BayesEstimator
    estimator_type = default_type if options.method is None else get_estimator_type(options.method)
    if estimator_type.needs_model and not has_model:
        raise UsageError(
            f"no reference genomes apply to this {catalogue.mutation_type.name} catalogue, so "
            f"`method={options.method}` cannot fit it; use `method=bayes`"
        )
    model = options.find_model(catalogue.mutation_type) if estimator_type.needs_model else None
    is_user_catalogue = any(
        item.mutation_type.root == catalogue.mutation_type.root for item in options.user_catalogues
    )
    return estimator_type(
        catalogue,
        model,
        options.seed,
        options.jobs,
        refines=options.uses_default_model,
        is_user_catalogue=is_user_catalogue and not options.user_model,
    )
