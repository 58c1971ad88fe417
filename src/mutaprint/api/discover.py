"""Find signatures de novo."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mutaprint.api import discover_inputs as inputs
from mutaprint.api.discover_result import DiscoveryResult
from mutaprint.api.options import define_command, to_list
from mutaprint.api.references import References
from mutaprint.api.sample_metadata import FilePath, resolve_assay
from mutaprint.common.errors import UsageError
from mutaprint.discovery import diagnostics
from mutaprint.discovery.matching import FIXED, KNOWN_COSINE, Matching
from mutaprint.discovery.methods import SearchOptions
from mutaprint.discovery.problem import DiscoveryProblem
from mutaprint.discovery.tabulate import SignatureTables, tabulate_experiment, tabulate_factorization
from mutaprint.discovery.tasks import TaskRunner
from mutaprint.io.checkpoints import Checkpoints
from mutaprint.io.grids import TableSource
from mutaprint.io.provenance import describe_run
from mutaprint.io.sample_sheets import get_text_column, list_sheet_files, read_sheet, select_sample_rows
from mutaprint.resources.assays import load_assay_tables
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.count_matrix import CountMatrix
lazy from mutaprint.api.fit import fit
lazy from mutaprint.api.fit_result import FitResult
lazy from mutaprint.experiments import analyze_experiment

_EMPTY_MATCH = {"match": "", "cosine": np.nan, "status": "", "cause": "", "parts": "", "parts_cosine": np.nan}


@define_command()
def discover(
    counts: TableSource | Sequence[TableSource],
    *,
    samples: TableSource | Sequence[TableSource] | None = None,
    reference: TableSource | Sequence[TableSource] | None = None,
    bundled: bool = True,
    group_by: str | None = None,
    control: str | None = None,
    method: str = "autoencoder",
    rank: int | str | range | None = None,
    fixed: TableSource | Sequence[TableSource] | None = None,
    assay: FilePath | None = None,
    megabases: float | None = None,
    genome: FilePath | None = None,
    restarts: int = 6,
    sweep: bool = False,
    epochs: int | Sequence[int] | None = None,
    batch_size: int | Sequence[int] | None = None,
    learning_rate: float | Sequence[float] | None = None,
    noise: float | Sequence[float] | None = None,
    l1: float | Sequence[float] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    checkpoints: FilePath | None = None,
) -> DiscoveryResult:
    """Find the signatures in count matrices, and how many there are.

    Args:
        counts: Count matrices of one mutation type, or of any other channels. Their samples are pooled.
        samples: Sheets whose cancer_type or tissue guides the search and groups the samples in the figures.
        reference: More catalogues to compare with and decompose into: files, directories, or names such as
            cosmic-3.6.
        bundled: Compare with the bundled catalogue.
        group_by: The sheet's column that holds the groups, in place of cancer_type or tissue.
        control: The level of `group_by` that is an experiment's control. Each other group gets one signature.
        method: autoencoder, nmf (the baseline) or deepms (the published recipe).
        rank: The number of new signatures, or a range such as 5-12; for deepms, of latents.
        fixed: Signatures to hold fixed, as catalogues or as names of bundled ones. Only others are sought.
        assay: What was sequenced, as in fit. Signatures are then written as they would look in a genome.
        megabases: The size of a panel.
        genome: The reference genome, for the exact contexts of a BED file.
        restarts: The number of independent searches.
        sweep: For deepms: choose latents, batch size, learning rate and noise by 10-fold cross-validation.
        epochs: For deepms. By default 50; 0 gives the untrained control.
        batch_size: For deepms. By default 32.
        learning_rate: For deepms. By default 0.001.
        noise: For deepms: standard deviation of the input noise. By default 0.01 for DBS78, and else 0.
        l1: For deepms: weight of the penalty on the latents. By default 1e-12.
        checkpoints: A directory in which to keep progress, so that the same call can resume.
    """
    values = {
        "epochs": epochs,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "noise": noise,
        "l1": l1,
    }
    recipe = {name: to_list(value) for name, value in values.items() if value is not None}
    options = SearchOptions(method, rank, restarts, sweep, recipe, has_fixed=fixed is not None)
    _check_grouping(samples is not None, group_by, control, options)

    matrix, input_name = inputs.read_pooled_counts(to_list(counts))
    mutation_type, sample_ids = matrix.mutation_type, matrix.sample_ids
    sheet = None if samples is None else select_sample_rows(read_sheet(samples, sample_ids), sample_ids)
    groups = inputs.resolve_groups(sheet, group_by, sample_ids)
    fixed_catalogue, fixed_files = inputs.read_fixed_signatures(to_list(fixed), mutation_type, input_name)
    references = References.resolve(to_list(reference), bundled, mutation_type, input_name)
    bed_paths: list[Path] = []
    resolved_assay = resolve_assay(assay, megabases, genome, bed_paths, Path())
    opportunity = load_assay_tables().compute_opportunity(resolved_assay, mutation_type)
    files = [*to_list(counts), *list_sheet_files(samples), *fixed_files, *references.files, *bed_paths]
    run = describe_run("discover", {"recipe": recipe}, files)

    diagnostics.warn_about_counts(matrix)
    if control is not None:
        assert groups is not None and sheet is not None
        tissues = get_text_column(sheet, "tissue")
        experiment = analyze_experiment(
            matrix, groups, control, None if tissues.name == group_by else tissues
        )
        tables, background = tabulate_experiment(
            experiment.signatures, experiment.background, experiment.mutations, opportunity
        )
        extra_tables = {"group_tests": experiment.groups, "background": background}
    else:
        problem = DiscoveryProblem.from_matrix(matrix, fixed_catalogue.profiles * opportunity, groups, seed)
        runner = TaskRunner(Checkpoints(checkpoints, *problem.identity, options), jobs, scheduler)
        result = options.run(problem, runner)
        tables, extra_tables = tabulate_factorization(result, fixed_catalogue, matrix, opportunity, groups)
        run.details.update(result.details, rank=len(result.signatures))
        diagnostics.warn_about_stability(tables.matches["stability"])

    signatures = Catalogue.from_frame(tables.signatures)
    comparison = references.match(signatures, KNOWN_COSINE) if references else None
    fit_options = {"assay": assay, "megabases": megabases, "genome": genome, "seed": seed, "jobs": jobs}
    fit_decomposition = partial(
        _fit_decomposition, matrix, signatures, references, len(fixed_catalogue.names), fit_options
    )
    return DiscoveryResult(
        **vars(_add_matches(tables, comparison, fixed_catalogue.names)),
        **extra_tables,
        counts=matrix.to_frame(),
        cancer_types=groups,
        comparison=comparison,
        run=run,
        fit_decomposition=fit_decomposition if references and control is None else None,
    )


def _check_grouping(
    has_sheet: bool, group_by: str | None, control: str | None, options: SearchOptions
) -> None:
    if group_by is not None and not has_sheet:
        raise UsageError("`group_by` names a column of a sheet; give `samples`")
    if control is not None and group_by is None:
        raise UsageError("`control` names a level of a column; give `group_by`")
    if control is not None and (
        options.rank is not None or options.has_fixed or not options.is_default_method
    ):
        raise UsageError(
            "`control` gives each group one signature, so `rank`, `fixed` and `method` do not apply"
        )


def _add_matches(
    tables: SignatureTables, comparison: Matching | None, fixed_names: Sequence[str]
) -> SignatureTables:
    """Without a catalogue to compare with, the columns are the same but empty."""
    index = tables.matches.index
    matches = pd.DataFrame(_EMPTY_MATCH, index) if comparison is None else comparison.matches
    matches = matches.assign(status=matches["status"].mask(index.isin(fixed_names), FIXED))
    columns = [matches[list(_EMPTY_MATCH)], tables.matches, matches.filter(regex="^(match|cosine) in ")]
    return replace(tables, matches=pd.concat(columns, axis=1))


def _fit_decomposition(
    matrix: CountMatrix,
    signatures: Catalogue,
    references: References,
    fixed_count: int,
    options: dict[str, Any],
) -> FitResult:
    decomposed = references.decompose(signatures, KNOWN_COSINE, fixed_count)
    return fit(matrix.to_frame(), signatures=decomposed, allow_assay_mismatch=True, **options)
