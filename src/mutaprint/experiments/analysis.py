"""Each group of an experiment against the controls, as labelled tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mutaprint.common.arrays import normalize_rows
from mutaprint.common.errors import InputError, UsageError, format_truncated_list
from mutaprint.common.multiple_testing import adjust_benjamini_hochberg
from mutaprint.common.progress import log, track
from mutaprint.experiments.burden import compare_burden, select_variance_pool
from mutaprint.experiments.design import ExperimentDesign
from mutaprint.experiments.spectrum import compare_spectra, estimate_signature
from mutaprint.fitting.em import update_activities
from mutaprint.schema.count_matrix import CountMatrix

BACKGROUND = "background"
_EM_ITERATIONS = 200


@dataclass(frozen=True, eq=False)
class ExperimentResult:
    groups: pd.DataFrame
    """By group, without the control: samples, excess_mutations, lower, upper, p, q, p_burden, p_spectrum."""
    signatures: pd.DataFrame
    """The spectrum of each group's excess mutations: channels in rows, groups in columns."""
    background: pd.DataFrame
    """The controls' spectrum: channels in rows, and one column."""
    mutations: pd.DataFrame
    """Each sample's mutations (rows), split between the background and its group's signature (columns)."""


def analyze_experiment(
    matrix: CountMatrix, groups: pd.Series, control: str, tissues: pd.Series | None = None
) -> ExperimentResult:
    """Estimate and test each group's excess over the group `control`.

    `groups` and `tissues` are text, indexed by sample. A sample is compared with the controls of its tissue.
    """
    labels = groups.reindex(matrix.sample_ids).fillna("").astype(str)
    has_group = (labels != "").to_numpy()
    if not has_group.all():
        log.warning(
            f"Excluded samples that have no group: {format_truncated_list(labels.index[~has_group])}."
        )
    labels, counts = labels[has_group], matrix.counts[has_group].astype(float)
    codes, names = pd.factorize(labels, sort=True)
    is_control = (labels == str(control)).to_numpy()
    _check_groups(names, str(control), counts[is_control])
    design = ExperimentDesign(codes, _encode_strata(tissues, labels.index, is_control), is_control)

    totals = counts.sum(axis=1)
    is_pooled = select_variance_pool(totals, design)
    treated = pd.Index(names.drop(str(control)), name="group")
    rows, signatures = [], []
    mutations = np.zeros((len(counts), 1 + len(treated)))
    mutations[is_control, 0] = totals[is_control]
    for column, name in enumerate(track(treated, "Comparing groups", len(treated)), start=1):
        is_member = codes == names.get_loc(name)
        burden = compare_burden(totals, design, is_member, is_pooled | is_member)
        rows.append((is_member.sum(), *burden, compare_spectra(counts, design, is_member, is_pooled)))
        background = -design.build_contrast(is_member, np.ones(len(counts)))[is_control] @ counts[is_control]
        signatures.append(estimate_signature(counts, design, is_member))
        mutations[np.ix_(is_member, [0, column])] = _split_mutations(
            counts[is_member], background, signatures[-1]
        )

    columns = ["samples", "excess_mutations", "lower", "upper", "p_burden", "p_spectrum"]
    channels = pd.Index(matrix.mutation_type.channels, name="MutationType")
    return ExperimentResult(
        groups=_add_combined_test(pd.DataFrame(rows, treated, columns)),
        signatures=pd.DataFrame(np.transpose(signatures), channels, list(treated)),
        background=pd.DataFrame({BACKGROUND: normalize_rows(counts[is_control].sum(axis=0))}, channels),
        mutations=pd.DataFrame(mutations, labels.index.rename("sample"), [BACKGROUND, *treated]),
    )


def _check_groups(names: pd.Index, control: str, control_counts: np.ndarray) -> None:
    if control not in names:
        known = format_truncated_list(names, 20)
        raise UsageError(f"`control={control}` matches no sample's group; the groups are {known}")
    if len(names) == 1:
        raise InputError(f"every sample is in the control group {control!r}: there is no group to compare")
    if BACKGROUND in names.drop(control):
        raise InputError(f"the group name {BACKGROUND!r} is reserved for the controls' signature; rename it")
    if not control_counts.any():
        raise InputError(f"the samples of `control={control}` have no mutations, so there is no background")


def _encode_strata(tissues: pd.Series | None, samples: pd.Index, is_control: np.ndarray) -> np.ndarray:
    if tissues is None:
        return np.zeros(len(samples), int)
    codes, names = pd.factorize(tissues.reindex(samples).fillna(""), sort=True)
    if len(unmatched := names.delete(codes[is_control])):
        log.warning(
            f"No control has the tissue {format_truncated_list(unmatched)}. Those samples are compared with "
            "all controls, so their excess includes any difference between tissues."
        )
    return codes


def _split_mutations(counts: np.ndarray, background: np.ndarray, signature: np.ndarray) -> np.ndarray:
    """Maximum-likelihood mutations (sample, 2) of the background and of the signature."""
    profiles = normalize_rows(np.array([background, signature]) + 1e-9)
    activities = np.ones((len(counts), 2))
    for _ in range(_EM_ITERATIONS):
        activities = update_activities(counts, activities, profiles, baseline=1e-30)
    return activities


def _add_combined_test(table: pd.DataFrame) -> pd.DataFrame:
    """`p` combines the tests of burden and of spectrum by Simes's method."""
    p_values = table[["p_burden", "p_spectrum"]].clip(lower=np.finfo(float).tiny)
    p = np.minimum(2 * p_values.min(axis=1), p_values.max(axis=1))
    if p.isna().any():
        untested = format_truncated_list(table.index[p.isna()])
        log.warning(f"No test for {untested}: a test needs replicates, in the group or in the controls.")
    q = adjust_benjamini_hochberg(p.to_numpy())
    return table.drop(columns=p_values.columns).assign(p=p, q=q).join(p_values)
