"""The opening of a cohort's page: which samples have which process, signature or flag."""

from dataclasses import dataclass

import numpy as np

from mutaprint.report.fit.findings import (
    DETECTED,
    RANKS_BY_CALL,
    FindingRank,
    get_process_abbreviation,
    get_process_title,
)
from mutaprint.report.fit.views import ClassView, FitView
from mutaprint.report.formatting import build_fragment
from mutaprint.report.table import MAX_FILTER_OPTIONS, TableFilter

MAX_EXAMPLES = 5
MAX_OVERVIEW_SIGNATURES = 20


@dataclass(frozen=True, eq=False)
class Subset:
    """The samples that one option of one of the sample table's filters selects."""

    filter_name: str
    option: str
    mask: np.ndarray

    @property
    def count(self) -> int:
        return int(self.mask.sum())

    @property
    def link(self) -> str:
        return build_fragment({f"samples.{self.filter_name}": self.option})


@dataclass(frozen=True, eq=False)
class OverviewRow:
    title: str
    subsets: dict[str, Subset]
    """By call for a process; otherwise the single entry `DETECTED`."""
    examples: list[str]
    """The first of the detected samples, in descending order of share."""
    description: str
    """A process's abbreviation, or a signature's aetiology."""


class Overview:
    def __init__(self, view: FitView) -> None:
        self._samples = view.samples.index
        self.processes = self._list_processes(view)
        self.signatures = [self._list_signatures(class_view) for class_view in view.classes]
        self.flags = [
            self._list_flags(class_view, is_main=class_view is view.main) for class_view in view.classes
        ]
        self.filters = [
            TableFilter.from_column("tissue", view.samples["tissue"]),
            _build_filter("finding", [subset for row in self.processes for subset in row.subsets.values()]),
            _build_filter("signature", [row.subsets[DETECTED] for rows in self.signatures for row in rows]),
            _build_filter("flag", [subset for flags in self.flags for subset in flags.values()]),
        ]
        if flag_masks := self.filters[-1].masks:
            is_unflagged = ~np.any(list(flag_masks.values()), axis=0)
            self.filters[-1] = TableFilter("flag", {**flag_masks, "no flag": is_unflagged})

    def _list_processes(self, view: FitView) -> list[OverviewRow]:
        ranks, findings = view.findings.get_ranks(self._samples), view.findings.table
        detections = findings[findings["rank"] == FindingRank.DETECTED]
        rows = []
        for process, process_ranks in zip(view.findings.processes, ranks.T, strict=True):
            label = get_process_abbreviation(process)
            subsets = {
                call: Subset(
                    "finding", f"{label} {call.replace('_', ' ')}", np.isin(process_ranks, call_ranks)
                )
                for call, call_ranks in RANKS_BY_CALL.items()
            }
            found = detections[detections["process"] == process]
            examples = self._select_examples(found["sample_index"].to_numpy(), found["share"].to_numpy())
            rows.append(OverviewRow(get_process_title(process), subsets, examples, label))
        return sorted(rows, key=lambda row: -row.subsets[DETECTED].count)

    def _list_signatures(self, view: ClassView) -> list[OverviewRow]:
        """The assigned signatures, most frequent first."""
        shares = view.fit.assignment[view.has_mutations].reindex(self._samples, fill_value=0)
        carrier_counts = (shares > 0).sum()
        rows = []
        for name in carrier_counts[carrier_counts > 0].nlargest(MAX_FILTER_OPTIONS).index:
            values = shares[name].to_numpy()
            subset = Subset("signature", name, values > 0)
            examples = self._select_examples(np.flatnonzero(subset.mask), values[subset.mask])
            rows.append(OverviewRow(name, {DETECTED: subset}, examples, view.aetiologies[name]))
        return rows

    def _select_examples(self, sample_indices: np.ndarray, shares: np.ndarray) -> list[str]:
        return [self._samples[index] for index in sample_indices[np.argsort(-shares)[:MAX_EXAMPLES]]]

    def _list_flags(self, view: ClassView, *, is_main: bool) -> dict[str, Subset]:
        return {
            flag: Subset(
                "flag",
                flag.replace("_", " ") + ("" if is_main else f" ({view.name})"),
                mask.reindex(self._samples, fill_value=False).to_numpy(),
            )
            for flag, mask in view.flag_masks.items()
        }


def _build_filter(name: str, subsets: list[Subset]) -> TableFilter:
    return TableFilter(name, {subset.option: subset.mask for subset in subsets if subset.count})
