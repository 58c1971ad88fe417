"""`mutaprint.fit`: signature exposures from counts or variant calls."""

from collections.abc import Sequence
from typing import Any, Literal

from mutaprint.api.fit_estimators import EstimatorOptions, choose_estimators
from mutaprint.api.fit_inputs import read_fit_inputs, read_sample_rows
from mutaprint.api.fit_result import FitResult
from mutaprint.api.models import ModelSource
from mutaprint.api.options import define_command, parse_names, to_list
from mutaprint.api.sample_metadata import FilePath, resolve_sample_metadata
from mutaprint.counting.options import CountOptions
from mutaprint.fitting.assay_checks import check_assays
from mutaprint.fitting.pipeline import fit_mutation_type
from mutaprint.fitting.strand_bias import tabulate_strand_bias
from mutaprint.io.grids import TableSource
from mutaprint.io.provenance import describe_run
from mutaprint.io.variants.options import VariantReadOptions


@define_command(CountOptions, VariantReadOptions)
def fit(
    inputs: TableSource | Sequence[TableSource],
    *,
    tissue: str | None = None,
    samples: TableSource | Sequence[TableSource] | None = None,
    assay: FilePath | None = None,
    megabases: float | None = None,
    preservation: Literal["ffpe", "frozen"] | None = None,
    method: str | None = None,
    model: ModelSource | None = None,
    signatures: TableSource | Sequence[TableSource] | None = None,
    only: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    include_missing: bool = False,
    allow_assay_mismatch: bool = False,
    genome: FilePath | None = None,
    genome_build: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **variant_options: Any,
) -> FitResult:
    """Estimate each sample's share of each signature, from count matrices or variant calls.

    Args:
        inputs: Count matrices, of one mutation class or several; or variant calls, segments and structural
            variants, or directories of them; or a cBioPortal study's directory.
        tissue: One tissue for all samples: a plain name, or a TCGA, PCAWG or OncoTree one.
        samples: A sheet with the columns sample and tissue, and optionally assay, megabases and preservation.
            May be repeated.
        assay: What was sequenced: genome, exome, downsampled, a BED file, panel (with `megabases`), or a
            named panel such as msk-impact468 or tso500. Left out, the result allows for any.
        megabases: The size of the panel.
        preservation: How the tissue was stored. Left out, the result allows for either.
        method: network, bayes, nnls or mix. By default network, or bayes where no reference genomes apply.
        model: A model from `train`, or pcawg for the bundled network that follows PCAWG's attributions.
        signatures: Catalogues to fit to, one for each mutation class: files, a directory, or cosmic-3.6.
        only: Fit these signatures alone.
        exclude: Leave these signatures out.
        include_missing: Fit the samples that only the sheet has, as having no mutations.
        allow_assay_mismatch: Fit although the burden contradicts the assay.
        genome: The reference genome, for variant calls and for the exact contexts of a BED file: a FASTA or
            2bit file, or the name of a build to download once, such as GRCh38.
        genome_build: Rescale the catalogue to GRCh37, GRCh38, CHM13, mm10, mm39 or rn7. By default, the build
            that the input states.
    """
    options = EstimatorOptions(
        method, model, to_list(signatures), parse_names(only), parse_names(exclude), seed, jobs
    )
    data = read_fit_inputs(
        to_list(inputs), options.mutation_types, genome, genome_build, jobs, variant_options
    )
    data, sheet = read_sample_rows(data, samples, include_missing)
    metadata, bed_paths = resolve_sample_metadata(
        sheet.rows,
        tissue=tissue,
        assay=assay,
        megabases=megabases,
        preservation=preservation,
        genome=genome,
        sheet_directory=sheet.directory,
        is_stratified=data.cohort.is_stratified,
    )
    estimators = choose_estimators(data, options, metadata)
    if not allow_assay_mismatch:
        check_assays(data.cohort, metadata, data.source)
    classes = {
        matrix.mutation_type.name: fit_mutation_type(matrix, data.cohort, metadata, estimator)
        for matrix, estimator in estimators
    }

    main_fit = next(iter(classes.values()))
    # The substitutions' model makes the calls, even where a user's catalogue puts another class first.
    findings = max((item.findings for item in classes.values()), key=len)
    run = describe_run(
        "fit",
        {"method": main_fit.method, "only": options.only, "exclude": options.exclude},
        [*data.files, *sheet.files, *options.files, *bed_paths],
        models={
            matrix.mutation_type.name: item.model.fingerprint() for matrix, item in estimators if item.model
        },
        sheet_samples_left_out=sheet.excluded_count,
        **data.run_details,
    )
    return FitResult(
        **vars(main_fit) | {"findings": findings},
        classes=classes,
        run=run,
        summary=data.summary,
        cohort=data.cohort,
        strand_bias=tabulate_strand_bias(data.cohort, classes.values()),
    )
