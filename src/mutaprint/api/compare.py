"""Match signatures to known ones, and split them into known parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

import pandas as pd

from mutaprint.api.catalogues import list_catalogue_files, resolve_catalogues
from mutaprint.api.options import define_command, to_list
from mutaprint.api.references import References
from mutaprint.common.errors import InputError, UsageError
from mutaprint.discovery.matching import KNOWN_COSINE, Matching, summarize_matches
from mutaprint.io.grids import TableSource, describe_source
from mutaprint.io.output_directory import stage_output_directory
from mutaprint.io.provenance import Run, describe_run
from mutaprint.io.tsv import write_tsv
lazy from mutaprint.report.compare import write_comparison_report
lazy from mutaprint.report.notebook import render_signature_summary


@dataclass(frozen=True, repr=False)
class ComparisonResult(Matching):
    """The result of `compare`."""

    signatures: pd.DataFrame
    """The signatures that were compared."""
    decomposed_signatures: pd.DataFrame
    """The known signatures that they split into, and those that are new: a catalogue for `fit`."""
    run: Run

    def __repr__(self) -> str:
        return f"Compared {summarize_matches(self.matches)}."

    def _repr_html_(self) -> str:
        return render_signature_summary(repr(self), self.run, self.signatures, self.matches)

    def save(
        self, output_directory: str | PathLike[str], *, report: bool = True, figures: str | None = None
    ) -> None:
        """Write the tables and run.json. signatures.tsv holds `decomposed_signatures`."""
        with stage_output_directory(output_directory, self.run) as staging:
            for name in ("similarity", "matches", "parts"):
                write_tsv(getattr(self, name), staging / f"{name}.tsv")
            write_tsv(self.decomposed_signatures, staging / "signatures.tsv")
            if report or figures:
                write_comparison_report(staging, self, report=report, figures=figures)


@define_command()
def compare(
    signatures: TableSource,
    *,
    reference: TableSource | Sequence[TableSource] | None = None,
    bundled: bool = True,
    threshold: float = KNOWN_COSINE,
) -> ComparisonResult:
    """Compare signatures with known ones by cosine similarity.

    Args:
        signatures: A table of signatures, or the output directory of `discover`.
        reference: More catalogues to compare with: files, directories, or names such as cosmic-3.6.
        bundled: Compare with the bundled catalogue.
        threshold: The cosine from which a signature counts as known.
    """
    if not 0 < threshold <= 1:
        raise UsageError(f"`threshold` must be above 0 and at most 1, not {threshold}")
    sources, input_name = to_list(reference), describe_source(signatures, "signatures")
    if not sources and not bundled:
        raise UsageError("`bundled=False` leaves nothing to compare with; give `reference`")
    catalogues = resolve_catalogues([signatures])
    if len(catalogues) > 1:
        raise InputError(f"{input_name}: has {', '.join(catalogues)} signatures; give the file of one type")
    (catalogue,) = catalogues.values()
    references = References.resolve(sources, bundled, catalogue.mutation_type, input_name)
    if not references:
        raise InputError(
            f"{input_name}: no catalogue is bundled for {catalogue.mutation_type.name} channels; "
            "give `reference`"
        )
    run = describe_run(
        "compare", {"reference": sources}, [*list_catalogue_files([signatures]), *references.files]
    )
    return ComparisonResult(
        **vars(references.match(catalogue, threshold)),
        signatures=catalogue.to_frame(),
        decomposed_signatures=references.decompose(catalogue, threshold),
        run=run,
    )
