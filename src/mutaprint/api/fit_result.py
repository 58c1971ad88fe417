"""What `mutaprint.fit` returns."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from mutaprint.fitting.results import ClassFit
from mutaprint.io.output_directory import stage_output_directory
from mutaprint.io.provenance import Run
from mutaprint.io.tsv import write_tsv
from mutaprint.schema.cohort import Cohort
lazy from mutaprint.io.sigprofiler import subtract_artefacts, write_assignment_solution
lazy from mutaprint.report.fit.files import write_fit_report
lazy from mutaprint.report.notebook import render_fit_summary


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FitResult(ClassFit):
    """The tables of the main mutation class. `classes` has every class that was fitted, by name."""

    classes: dict[str, ClassFit]
    run: Run
    cohort: Cohort
    summary: pd.DataFrame | None = None
    """For variant input: the records read, counted and skipped."""
    strand_bias: pd.DataFrame | None = None
    """With stranded counts: the test of each mutation type and of each assigned signature."""

    def __repr__(self) -> str:
        sample_count = len(set().union(*(fit.samples.index for fit in self.classes.values())))
        return f"Fitted {sample_count:,} sample(s) with {self.method}: {', '.join(self.classes)}."

    def _repr_html_(self) -> str:
        return render_fit_summary(repr(self), self)

    @property
    def variants(self) -> pd.DataFrame | None:
        """For variant input: every counted mutation, with its channel in each class."""
        return self.cohort.variants

    def save(
        self,
        output_directory: str | PathLike[str],
        *,
        report: bool = True,
        sample_reports: bool = False,
        sigprofiler: bool = False,
        figures: str | None = None,
    ) -> None:
        """Write the tables and run.json.

        Args:
            sample_reports: Also write reports/, with one page for each sample that holds no other's data.
            sigprofiler: Also write SigProfilerAssignment's files.
        """
        # Arrow formats the tables without the interpreter lock, so they are written beside the report.
        with stage_output_directory(output_directory, self.run) as staging, ThreadPoolExecutor(1) as pool:
            tables = pool.submit(copy_context().run, self._write_tables, staging, sigprofiler)
            if report or sample_reports or figures:
                write_fit_report(staging, self, report=report, sample_reports=sample_reports, figures=figures)
            tables.result()

    def _write_tables(self, directory: Path, sigprofiler: bool) -> None:
        for index, (name, fit) in enumerate(self.classes.items()):
            write_class_tables(fit, directory / name if index else directory, sigprofiler=sigprofiler)
        write_tsv(self.findings, directory / "findings.tsv")
        if self.strand_bias is not None:
            write_tsv(self.strand_bias, directory / "strand_bias.tsv")
        if self.summary is not None:
            # Not summary.tsv, so that `count` and `fit` can share a directory.
            write_tsv(self.summary, directory / "records.tsv")


def write_class_tables(fit: ClassFit, directory: Path, *, sigprofiler: bool = False) -> None:
    directory.mkdir(exist_ok=True)
    for name in ("exposures", "assignment", "estimates", "samples", "mutations"):
        if (table := getattr(fit, name)) is not None:
            write_tsv(table, directory / f"{name}.tsv")
    if sigprofiler:
        counts = subtract_artefacts(fit.counts, fit.artefact_counts)
        write_assignment_solution(
            directory, counts, fit.signatures, fit.assignment, fit.opportunity, fit.samples["assay"]
        )
