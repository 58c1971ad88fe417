"""Test exposures against the columns of a sample sheet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Literal

import numpy as np
import pandas as pd

from mutaprint.api.associate_inputs import AssociationInputs, describes_cancer_type, read_association_inputs
from mutaprint.api.options import define_command
from mutaprint.association.embedding import compute_tsne_embedding
from mutaprint.association.measures import infer_measure, transform_exposures
from mutaprint.association.screen import Hypothesis, screen_associations
from mutaprint.association.variables import find_control_levels, parse_variables
from mutaprint.common.errors import InputError, UsageError
from mutaprint.common.progress import log, show_progress
from mutaprint.io.grids import TableSource
from mutaprint.io.output_directory import stage_output_directory
from mutaprint.io.provenance import Run, describe_run
from mutaprint.io.sample_sheets import find_column, get_text_column
from mutaprint.io.tsv import write_tsv
lazy from mutaprint.report.associate import write_association_report
lazy from mutaprint.report.notebook import render_association_summary

MAX_COVARIATE_LEVELS = 100


@dataclass(frozen=True, repr=False)
class AssociationResult:
    """The result of `associate`."""

    associations: pd.DataFrame
    """signature, variable, level, n, effect, lower, upper, p, q, n_level, note, test and covariates."""
    exposures: pd.DataFrame
    """The input table, with samples in rows."""
    tested_exposures: pd.DataFrame
    """The exposures on the scale of the tests: log(1 + count), shares or weights."""
    variables: pd.DataFrame
    """The tested columns of the sheet, as floats or text, with the rows of `tested_exposures`."""
    control_levels: dict[str, str]
    """The control level of each variable that has one."""
    mutations: pd.Series | None
    """Each sample's number of mutations, if the input has it."""
    groups: pd.Series | None
    """The cancer type, or the column `group_by`."""
    patient_count: int | None
    """The number of patients, if any has several samples."""
    measure: str
    run: Run

    def __repr__(self) -> str:
        test_count = self.associations["p"].count()
        return (
            f"{len(self.significant):,} of {test_count:,} tests have q at most {self.run.options['fdr']:g}."
        )

    def _repr_html_(self) -> str:
        return render_association_summary(repr(self), self.run, self.associations)

    @property
    def significant(self) -> pd.DataFrame:
        """The rows within the false discovery rate, by ascending p."""
        return self.associations[self.associations["q"] <= self.run.options["fdr"]].sort_values(
            "p", kind="stable"
        )

    @cached_property
    def embedding(self) -> pd.DataFrame | None:
        """The samples' t-SNE coordinates, computed on first use."""
        with show_progress("Mapping the cohort", None):
            return compute_tsne_embedding(self.exposures, seed=self.run.options["seed"])

    def save(
        self, output_directory: str | PathLike[str], *, report: bool = True, figures: str | None = None
    ) -> None:
        """Write associations.tsv, report.html and, if `figures` is "pdf", "svg" or "png", figures/."""
        with stage_output_directory(output_directory, self.run) as staging:
            write_tsv(self.associations, staging / "associations.tsv")
            if report or figures:
                write_association_report(staging, self, report=report, figures=figures)


@define_command()
def associate(
    exposures: TableSource,
    *,
    samples: TableSource | Sequence[TableSource],
    variables: Sequence[str] | None = None,
    covariates: Sequence[str] | None = None,
    adjust: bool = True,
    categorical: Sequence[str] | None = None,
    control: str | None = None,
    measure: Literal["shares", "counts"] | None = None,
    group_by: str | None = None,
    fdr: float = 0.05,
    seed: int = 0,
) -> AssociationResult:
    """Test each signature against each variable of the sheet `samples`.

    Args:
        exposures: A table of shares, counts or encoder weights, or the directory of `fit` or `discover`.
        samples: A sheet with the column `sample` and the variables. Its column `patient`, if any, marks
            the samples that are not independent.
        variables: The columns to test. By default, all but the covariates and the patient.
        covariates: The columns to adjust for. By default, the cancer type and, for counts, the assay.
        adjust: Use the default covariates when `covariates` names none.
        categorical: Columns whose numbers are codes for levels.
        control: Test each level against this one, not against the rest. Small groups get exact tests.
        measure: Test each signature's share of the mutations, or their number. By default, the number
            wherever the input has it.
        group_by: The column that colours the cohort's figures. By default, the cancer type or tissue.
        fdr: The false discovery rate at which the report draws an association.
    """
    if not 0 < fdr < 1:
        raise UsageError(f"`fdr` must lie between 0 and 1, not {fdr}")
    inputs = read_association_inputs(exposures, samples)
    sheet, mutations = inputs.sheet, inputs.count_mutations()
    use_default_covariates = adjust and covariates is None
    covariates, categorical = inputs.select_columns(covariates), inputs.select_columns(categorical)
    patient_column = find_column(sheet.columns, "patient")
    untested = [*covariates, patient_column]
    variables = inputs.select_columns(variables) or [name for name in sheet if name not in untested]
    if not variables:
        raise InputError(f"{sheet.attrs['source']}: has no column to test")
    group_columns = inputs.select_columns(group_by)
    groups = (
        parse_variables(sheet[group_columns], group_columns)[group_by]
        if group_by
        else inputs.find_cancer_types()
    )

    tested_measure = measure or ("counts" if mutations is not None else infer_measure(inputs.exposures))
    tested = transform_exposures(inputs.exposures, mutations, tested_measure)
    control_levels = (
        {} if control is None else find_control_levels(sheet[variables], str(control), categorical)
    )
    columns = list(dict.fromkeys([*variables, *covariates]))
    table = parse_variables(sheet[columns], [*categorical, *control_levels]).loc[tested.index]
    _check_covariates(table[covariates])
    adjustment = _find_confounders(inputs, tested_measure) if use_default_covariates else table[covariates]
    adjustment, patient_ids = (
        adjustment.loc[tested.index],
        inputs.encode_patients()[sheet.index.isin(tested.index)],
    )
    hypotheses = {
        name: Hypothesis(
            table[name],
            adjustment[_list_covariates(name, adjustment.columns, are_defaults=use_default_covariates)],
            # A test that has the patient as a term of its model needs no random effect.
            np.arange(len(tested)) if patient_column in (name, *covariates) else patient_ids,
            use_default_covariates,
            control_levels.get(name),
        )
        for name in variables
    }
    associations = screen_associations(tested, hypotheses)

    _warn_of_limits(inputs, variables, is_default_shares=measure is None and tested_measure == "shares")
    applied = {name for names in associations["covariates"].unique() for name in names.split(";")}
    options = {
        "variables": variables,
        "covariates": covariates or [name for name in adjustment if name in applied],
        "categorical": categorical,
        "measure": tested_measure,
    }
    patient_count = len(set(patient_ids.tolist()))
    return AssociationResult(
        associations=associations,
        exposures=inputs.exposures,
        tested_exposures=tested,
        variables=table[variables],
        control_levels=control_levels,
        mutations=mutations,
        groups=groups,
        patient_count=patient_count if patient_count < len(tested) else None,
        measure=tested_measure,
        run=describe_run("associate", options, inputs.sources),
    )


def _find_confounders(inputs: AssociationInputs, measure: str) -> pd.DataFrame:
    """The cancer type, and for counts the assay. A missing value is a level, so that no sample is lost."""
    columns = [inputs.find_levels("assay") if measure == "counts" else None, inputs.find_cancer_types()]
    confounders = {column.name: column.fillna("") for column in columns if column is not None}
    return pd.DataFrame(confounders, inputs.sheet.index)


def _list_covariates(variable: str, names: pd.Index, *, are_defaults: bool) -> list[str]:
    """No variable is adjusted for itself, nor by default one form of the cancer type for another."""
    skip_cancer_type = are_defaults and describes_cancer_type(variable)
    return [
        name for name in names if name != variable and not (skip_cancer_type and describes_cancer_type(name))
    ]


def _check_covariates(covariates: pd.DataFrame) -> None:
    level_counts = covariates.select_dtypes(exclude="number").nunique()
    if level_counts.sum() > MAX_COVARIATE_LEVELS:
        raise UsageError(
            f"`covariates` have {level_counts.sum():,} levels, most of them in {level_counts.idxmax()!r}; "
            f"the limit is {MAX_COVARIATE_LEVELS}"
        )


def _warn_of_limits(inputs: AssociationInputs, variables: Sequence[str], *, is_default_shares: bool) -> None:
    if get_text_column(inputs.result_samples, "tissue").nunique() > 1 and any(
        map(describes_cancer_type, variables)
    ):
        log.warning(
            "The fit used each sample's tissue, so an association with cancer type partly reflects its prior."
        )
    if is_default_shares:
        log.warning(
            "The input has only shares, and one falls whenever another rises. To test each process by "
            "itself, give a table of counts or the directory of the fit."
        )
