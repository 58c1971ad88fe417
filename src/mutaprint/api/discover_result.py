"""What `discover` returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike

import pandas as pd

from mutaprint.common.progress import show_progress
from mutaprint.discovery.matching import Matching, summarize_matches
from mutaprint.discovery.tabulate import SignatureTables
from mutaprint.io.output_directory import stage_output_directory
from mutaprint.io.provenance import Run
from mutaprint.io.tsv import write_tsv
lazy from mutaprint.api.fit_result import FitResult
lazy from mutaprint.association.embedding import compute_tsne_embedding
lazy from mutaprint.report.discover import write_discovery
lazy from mutaprint.report.notebook import render_signature_summary

_TABLE_NAMES = (
    *("signatures", "exposures", "ranks", "matches", "samples", "intervals", "prevalence", "background"),
    *("latents", "encoder_weights", "decoder_weights", "latent_contributions", "losses"),
)


@dataclass(frozen=True, kw_only=True, repr=False)
class DiscoveryResult(SignatureTables):
    """A table that the method does not give is None. Those from `latents` on come from "deepms" alone."""

    counts: pd.DataFrame
    cancer_types: pd.Series | None
    """In an experiment, the groups."""
    comparison: Matching | None
    """With the bundled and supplied catalogues, if there are any of this mutation type."""
    run: Run
    fit_decomposition: Callable[[], FitResult] | None = None
    group_tests: pd.DataFrame | None = None
    """In an experiment: each group's excess mutations over the controls, and its test."""
    background: pd.DataFrame | None = None
    """In an experiment: the controls' spectrum."""
    latents: pd.DataFrame | None = None
    """Each latent's activation for each channel, before merging."""
    encoder_weights: pd.DataFrame | None = None
    """Samples in rows and latents in columns: what the paper tests for associations."""
    decoder_weights: pd.DataFrame | None = None
    latent_contributions: pd.DataFrame | None = None
    """Each latent's signature, and the rise in reconstruction error when it is set to zero."""
    losses: pd.DataFrame | None = None
    """Training and test loss after each epoch; epoch 0 is the untrained network."""

    def __repr__(self) -> str:
        if self.group_tests is not None:
            differing = f"{(self.group_tests['q'] <= 0.05).sum()} of {len(self.group_tests)}"
            return f"{differing} groups differ from the control at q <= 0.05."
        dropped_count = 0 if self.dropped is None else len(self.dropped)
        dropped = f" Dropped {dropped_count} candidate(s)." if dropped_count else ""
        return f"Found {summarize_matches(self.matches)}.{dropped}"

    def _repr_html_(self) -> str:
        return render_signature_summary(repr(self), self.run, self.signatures, self.matches)

    @cached_property
    def decomposed(self) -> FitResult | None:
        """The fit to the known signatures that these split into and the new ones, computed on first use."""
        return self.fit_decomposition() if self.fit_decomposition else None

    @cached_property
    def embedding(self) -> pd.DataFrame | None:
        """The t-SNE coordinates of the samples' spectra, computed on first use."""
        with show_progress("Computing the t-SNE embedding", None):
            return compute_tsne_embedding(self.counts.T, seed=self.run.options["seed"])

    @property
    def samples(self) -> pd.DataFrame:
        """Each sample's number of mutations."""
        return self.counts.sum()[self.exposures.index].to_frame("mutations").rename_axis("sample")

    @property
    def intervals(self) -> pd.DataFrame | None:
        """`signatures`, `lower` and `upper` in long format."""
        if self.lower is None or self.upper is None:
            return None
        tables = {"weight": self.signatures, "lower": self.lower, "upper": self.upper}
        long_table = pd.DataFrame({name: table.T.stack() for name, table in tables.items()})
        return long_table.rename_axis(["signature", "channel"]).reset_index("channel")

    def save(
        self,
        output_directory: str | PathLike[str],
        *,
        report: bool = True,
        decomposed: bool = True,
        figures: str | None = None,
    ) -> None:
        """Write the tables and run.json.

        Args:
            decomposed: Write decomposed/, which takes as long as `fit`.
        """
        result = self if decomposed else replace(self, fit_decomposition=None)
        tables = {name: getattr(self, name) for name in _TABLE_NAMES}
        tables |= {"groups": self.group_tests, "dropped": self.dropped}
        if self.dropped is not None and len(self.dropped):
            tables["dropped_signatures"] = self.dropped_signatures
        with stage_output_directory(output_directory, self.run) as staging:
            for name, table in tables.items():
                if table is not None:
                    write_tsv(table, staging / f"{name}.tsv")
            if result.decomposed is not None:
                result.decomposed.save(staging / "decomposed", report=report)
            if report or figures:
                write_discovery(staging, result, report=report, figures=figures)
