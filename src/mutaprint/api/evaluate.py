"""`mutaprint.evaluate`: downsample labelled genomes, and score methods against the labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from mutaprint.api.labelled_cohort import (
    match_model_tissues,
    read_labelled_cohort,
    resolve_label_catalogue,
    select_split,
)
from mutaprint.api.models import ModelSource, is_bundled_model_name, load_bundled_model, resolve_model
from mutaprint.api.options import define_command, parse_names, to_list
from mutaprint.common.errors import InputError, UsageError, format_truncated_list
from mutaprint.common.parallel import run_tasks
from mutaprint.common.progress import log
from mutaprint.evaluation.methods import (
    CatalogueMethod,
    ConstantMethod,
    EvaluatedMethod,
    ExternalMethod,
    NetworkMethod,
    compute_leave_one_out_means,
)
from mutaprint.evaluation.protocol import EvaluationProtocol
from mutaprint.evaluation.scoring import ALL_TISSUES
from mutaprint.fitting.estimators import Estimator, get_estimator_type
from mutaprint.io.grids import TableSource, describe_source
from mutaprint.io.matrices import (
    align_counts,
    find_common_type,
    read_catalogue,
    read_count_matrix,
    read_exposures,
)
from mutaprint.io.output_directory import stage_output_directory
from mutaprint.io.provenance import Run, describe_run
from mutaprint.io.sample_sheets import SheetSource, list_sheet_files
from mutaprint.io.tsv import write_tsv
from mutaprint.resources.catalogues import PUBLISHED_CATALOGUE, load_profiles
from mutaprint.resources.models import DEFAULT_MODEL, PCAWG_MODEL
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.model import Model, hash_spectra
from mutaprint.training.downsampling import ALL_MUTATIONS, EVALUATION_DEPTHS, Depth
from mutaprint.training.labelled_cohort import LabelledCohort
lazy from mutaprint.report.evaluate import write_evaluation_report
lazy from mutaprint.report.notebook import render_evaluation_summary

BASELINE = "tissue-mean"
DEFAULT_METHODS = ("network", "nnls", BASELINE)


@dataclass(frozen=True, eq=False, repr=False)
class EvaluationResult:
    scores: pd.DataFrame
    """L1 error and Pearson correlation by method, tissue and depth."""
    bias: pd.DataFrame
    """Each signature's mean signed error by method and depth."""
    run: Run
    _protocol: EvaluationProtocol

    def __repr__(self) -> str:
        pooled = self.scores[self.scores["tissue"] == ALL_TISSUES]
        table = pooled.pivot_table("l1", "method", "mutations", sort=False)
        return (
            f"Mean L1 error on {len(self._protocol.cohort):,} samples:\n{table.round(3).to_string(na_rep='')}"
        )

    def _repr_html_(self) -> str:
        return render_evaluation_summary(self)

    def draws(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The downsampled counts as one matrix, and its sample sheet, for running another tool."""
        counts = self._protocol.build_replicate_matrix().to_frame().rename_axis(columns="sample")
        tissues = np.resize(self._protocol.cohort.tissues, counts.shape[1])
        return counts, pd.DataFrame({"tissue": tissues}, counts.columns)

    def save(
        self,
        output_directory: str | PathLike[str],
        *,
        report: bool = True,
        figures: str | None = None,
        draws: bool = False,
    ) -> None:
        """Write scores.tsv, bias.tsv and run.json.

        Args:
            draws: Also write the downsampled counts, to run another tool on.
        """
        with stage_output_directory(output_directory, self.run) as staging:
            write_tsv(self.scores, staging / "scores.tsv")
            write_tsv(self.bias, staging / "bias.tsv")
            if draws:
                for table, name in zip(self.draws(), ("draws.tsv", "draws.samples.tsv"), strict=True):
                    write_tsv(table, staging / name)
            if report or figures:
                write_evaluation_report(staging, self, report=report, figures=figures)


@define_command()
def evaluate(
    counts: TableSource,
    *,
    exposures: TableSource,
    samples: SheetSource | None = None,
    split: str | Sequence[str] | None = None,
    method: str | Sequence[str] | None = None,
    model: ModelSource | Sequence[ModelSource] | Mapping[str, ModelSource] | None = None,
    answers: TableSource | Sequence[TableSource] | Mapping[str, TableSource] | None = None,
    signatures: TableSource | None = None,
    candidates: Literal["tissue", "all"] = "tissue",
    depths: Sequence[int] = EVALUATION_DEPTHS,
    repeats: int | None = None,
    allow_trained: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> EvaluationResult:
    """Score methods on draws of each depth m, repeated ceil(300 / m) times, and on the whole genomes.

    Args:
        counts: The genomes' count matrix.
        exposures: Their labels, as counts or shares.
        samples: A sheet; the columns tissue, patient and split are used if present.
        split: Score these splits of the sheet alone.
        method: Any of network, bayes, nnls, mix and tissue-mean. By default network, nnls and tissue-mean.
        model: Models from `train`, or "pcawg", in place of the default network.
        answers: Other tools' exposures for the draws that `draws` wrote, or for some of them.
        signatures: The catalogue behind the labels, if it is not the bundled one.
        candidates: Give bayes, nnls and mix the signatures in each tissue's labels, or all of them.
        depths: Mutations to draw. By default 3, 6, 10, 30, 100 and 300.
        repeats: The maximum repetitions at a depth m, instead of ceil(300 / m).
        allow_trained: Score a model even on patients that it was trained on.
    """
    if candidates not in ("tissue", "all"):
        raise UsageError(f"`candidates` must be tissue or all, not {candidates!r}")
    if any(depth < 1 for depth in depths) or (repeats is not None and repeats < 1):
        raise UsageError("`depths` and `repeats` must be at least 1")
    method_names = list(dict.fromkeys(parse_names(method) or DEFAULT_METHODS))
    estimator_types = [get_estimator_type(name) for name in method_names if name != BASELINE]
    model_sources, answer_sources = _label_sources(model, "model"), _label_sources(answers, "answers")
    default_names = [item.name for item in estimator_types if item.needs_model and not model_sources]
    matrix, models = _read_counts_and_models(
        counts, model_sources | dict.fromkeys(default_names, DEFAULT_MODEL), signatures
    )
    labelled, names = read_labelled_cohort(matrix, exposures, samples)
    cohort = select_split(labelled, split)
    all_depths: tuple[Depth, ...] = (*sorted(set(depths)), ALL_MUTATIONS)
    protocol = EvaluationProtocol(cohort, matrix.mutation_type, names, all_depths, repeats, seed)

    methods: list[EvaluatedMethod] = []
    for name, network in models.items():
        _check_model(name, network, protocol, labelled, allow_trained)
        is_default = model_sources.get(name, DEFAULT_MODEL) == DEFAULT_MODEL
        tissues = match_model_tissues(cohort.tissues, network, name)
        methods.append(NetworkMethod(name, network, tissues, is_default))
        if name in default_names:
            _warn_about_label_conventions(network, names)
    methods += [
        _build_catalogue_method(estimator_type, protocol, labelled, signatures, candidates)
        for estimator_type in estimator_types
        if not estimator_type.needs_model
    ]
    if BASELINE in method_names:
        means = pd.DataFrame(compute_leave_one_out_means(cohort, labelled), columns=names)
        methods.append(ConstantMethod(BASELINE, means))
    methods += [_read_external_method(name, table, protocol) for name, table in answer_sources.items()]
    if len({item.name for item in methods}) < len(methods):
        raise UsageError("two of `method`, `model` and `answers` have the same name: rename one file")

    tasks = [(item, depth) for item in methods for depth in protocol.depths]
    results = run_tasks(
        partial(_run_task, protocol), tasks, label="Evaluating", jobs=jobs, scheduler=scheduler, threads=True
    )
    scores, bias = (
        pd.concat(tables, ignore_index=True).round(5)
        for tables in zip(*chain.from_iterable(results), strict=True)
    )
    run = describe_run(
        "evaluate",
        {"method": method_names, "depths": list(depths)},
        [
            counts,
            exposures,
            *list_sheet_files(samples),
            signatures,
            *model_sources.values(),
            *answer_sources.values(),
        ],
        models={name: network.fingerprint() for name, network in models.items()},
    )
    return EvaluationResult(scores, bias, run, protocol)


def _read_counts_and_models(
    counts: TableSource, model_sources: Mapping[str, ModelSource], signatures: TableSource | None
) -> tuple[CountMatrix, dict[str, Model]]:
    """The models, and the counts in their channels or, without models, in those of the catalogue."""
    own_models = {
        name: resolve_model(item) for name, item in model_sources.items() if not is_bundled_model_name(item)
    }
    matrix = read_count_matrix(counts, channels=next((item.channels for item in own_models.values()), ()))
    source, count_type = describe_source(counts, "counts"), matrix.mutation_type
    models = {
        name: own_models.get(name) or load_bundled_model(count_type, source, str(item))
        for name, item in model_sources.items()
    }
    if len({item.channels for item in models.values()}) > 1:
        raise UsageError("the models of `model` have different channels: evaluate them separately")
    for name, model in models.items():
        matrix = align_counts(matrix, model.mutation_type, source, f"the model {name!r}")
    if models:
        return matrix, models
    if signatures is None:
        return matrix.collapse_to(count_type.root), models
    catalogue_type = read_catalogue(signatures, channels=count_type.channels).mutation_type
    return matrix.collapse_to(find_common_type(count_type, catalogue_type) or count_type), models


def _warn_about_label_conventions(default_model: Model, label_signatures: tuple[str, ...]) -> None:
    published = load_profiles(default_model.mutation_type, PUBLISHED_CATALOGUE)
    if published and set(label_signatures) <= set(published.names) < set(default_model.signatures):
        log.warning(
            "The labels have only COSMIC v3's signatures, so the default model's later ones count as errors. "
            f"For labels that follow PCAWG's attributions, pass `model={PCAWG_MODEL}`."
        )


def _run_task(
    protocol: EvaluationProtocol, task: tuple[EvaluatedMethod, Depth]
) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    return protocol.score_method(*task)


def _label_sources(sources: Any, parameter: str) -> dict[str, Any]:
    """Sources by name: a mapping's keys, or else the files' stems if distinct, or else their paths."""
    if isinstance(sources, Mapping):
        return dict(sources)
    items = to_list(sources)
    paths = [
        Path(item) if isinstance(item, str | PathLike) else Path(f"{parameter} {number}")
        for number, item in enumerate(items, 1)
    ]
    has_distinct_stems = len({path.stem for path in paths}) == len(paths)
    return {
        path.stem if has_distinct_stems else str(path): item for path, item in zip(paths, items, strict=True)
    }


def _check_model(
    name: str, model: Model, protocol: EvaluationProtocol, labelled: LabelledCohort, allow_trained: bool
) -> None:
    if set(model.signatures).isdisjoint(protocol.signatures):
        raise InputError(
            f"the model {name!r} has none of the labels' signatures; give `model`, or choose `method`"
        )
    is_training_genome = np.isin(hash_spectra(labelled.counts), model.training_hashes)
    is_leaked = np.isin(protocol.cohort.patients, labelled.patients[is_training_genome])
    if is_leaked.any() and not allow_trained:
        examples = format_truncated_list(protocol.cohort.sample_ids[is_leaked][:2])
        raise InputError(
            f"the model {name!r} was trained on the patients of {is_leaked.sum():,} of these samples, "
            f"such as {examples}; choose others with `split`, or pass `allow_trained`"
        )


def _build_catalogue_method(
    estimator_type: type[Estimator],
    protocol: EvaluationProtocol,
    labelled: LabelledCohort,
    signatures: TableSource | None,
    candidates: str,
) -> CatalogueMethod:
    catalogue = resolve_label_catalogue(protocol.signatures, protocol.mutation_type, signatures)
    if missing := list(compress(catalogue.names, np.isnan(catalogue.profiles).any(axis=1))):
        raise InputError(
            f"the labels name signatures that are not bundled, {format_truncated_list(missing)}; "
            "give `signatures`"
        )
    tissues = protocol.cohort.tissues
    masks = {
        tissue: (labelled.shares[labelled.tissues == tissue] > 0).any(axis=0) | (candidates == "all")
        for tissue in set(tissues)
    }
    return CatalogueMethod(estimator_type, catalogue, tissues, masks, protocol.seed)


def _read_external_method(name: str, source: TableSource, protocol: EvaluationProtocol) -> ExternalMethod:
    replicate_ids = protocol.build_replicate_matrix().sample_ids
    table = read_exposures(source, samples=replicate_ids)
    if not table.index.isin(replicate_ids).any():
        raise InputError(
            f"{describe_source(source, name)}: names none of the samples or their draws, "
            f"such as {replicate_ids[0]!r}"
        )
    totals = table.sum(axis=1)
    return ExternalMethod(name, table.div(totals.where(totals > 0, 1), axis=0))
